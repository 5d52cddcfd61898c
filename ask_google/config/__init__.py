"""Defines the settings, and reads them from the environment and from .env files.

Start with `settings.py`, which is the table of every setting. `loader.py` fills it in from the sources that
`layers.py` finds, in the order that `assignments.py` gives. A project's .env may have come with a stranger's
repository, and `tracking.py` and `gemini_cli.py` exist so that such a file is not trusted as the user's own.
"""
