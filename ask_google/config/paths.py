"""Paths as users type them."""

import os
from pathlib import Path


def expand_home(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises for a user with no home)
