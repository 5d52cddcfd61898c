"""Asks git whether a file came with a repository, without letting the repository run anything."""

import glob
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from ask_google.system.programs import find_git

TRACKED = "git tracks it"
_WAIT_S = 3


def why_distrusted(path: Path) -> str | None:
    """None for a file of the user's own. In a repository that git cannot answer for, no file counts as one."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolving would follow a link)
    if not (root := repository_of(path)):
        return None
    target = path.resolve()
    # A link into another repository, such as the user's dotfiles, is the user's own choice.
    files = dict.fromkeys([path, target] if target.is_relative_to(root) else [path])
    if not (git := find_git()):
        return "git is not installed to say whether it came with the repository"
    try:
        return TRACKED if any(_is_tracked(git, file) for file in files) else None
    except subprocess.TimeoutExpired:
        return f"git did not say within {_WAIT_S:g} s whether it came with the repository"
    except (OSError, subprocess.CalledProcessError):
        return "git cannot say whether it came with the repository (see `git status`)"


def repository_of(path: Path) -> Path | None:
    """The nearest one that holds this file."""
    # Git's own search would also stop at a bare repository, and a clone can hold one of those.
    return next((folder for folder in path.parents if os.path.lexists(folder / ".git")), None)


def _is_tracked(git: Path, file: Path) -> bool:
    root = repository_of(file) or file.parent
    # Inside a hook, GIT_DIR and its kin describe some other repository or index.
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    listing = subprocess.run(
        [git, "-c", "core.fsmonitor=", "ls-files", "-z", "--", f":(icase)*{glob.escape(file.name)}"],
        cwd=root,
        env=environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_WAIT_S,
        check=True,
    ).stdout
    # Only the file system knows which spellings name the same file.
    identity = file.lstat()
    for name in os.fsdecode(listing).split("\0")[:-1]:
        with suppress(OSError):
            if os.path.samestat((root / name).lstat(), identity):
                return True
    return False
