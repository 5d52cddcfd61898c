"""One module for each command. Read route.py first, which is the shortest that uses the pipeline.

Each module has a Typer `app` of its own, which cli/app.py imports only when that command is typed.
"""
