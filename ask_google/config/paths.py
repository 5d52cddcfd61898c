"""Reads paths as users type them."""

import os
from pathlib import Path


def expand_home(text: str) -> Path:
    """Return the path with a leading `~` expanded, or unchanged if that user has no home folder."""
    # `Path.expanduser` would raise for a user with no home folder.
    return Path(os.path.expanduser(text))  # noqa: PTH111
