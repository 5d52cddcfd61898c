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
    """Return why a file may have come with a repository, or None if it is the user's own.

    In a repository that git cannot answer for, no file counts as the user's own.
    """
    # `Path.resolve` would follow a link, and the link itself may be what git tracks.
    path = Path(os.path.abspath(path))  # noqa: PTH100
    root = repository_of(path)
    if root is None:
        return None

    files = [path]
    target = path.resolve()
    # A link into another repository, such as the user's dotfiles, is the user's own choice.
    if target != path and target.is_relative_to(root):
        files.append(target)

    git = find_git()
    if git is None:
        return "git is not installed to say whether it came with the repository"
    try:
        is_tracked = any(_is_tracked(git, file) for file in files)
    except subprocess.TimeoutExpired:
        return f"git did not say within {_WAIT_S:g} s whether it came with the repository"
    except (OSError, subprocess.CalledProcessError):
        return "git cannot say whether it came with the repository (see `git status`)"
    return TRACKED if is_tracked else None


def repository_of(path: Path) -> Path | None:
    """Return the root of the nearest git repository that holds this file, or None if there is none."""
    # Git's own search would also stop at a bare repository, and a clone can hold one of those.
    for folder in path.parents:
        if os.path.lexists(folder / ".git"):
            return folder
    return None


def _is_tracked(git: Path, file: Path) -> bool:
    root = repository_of(file) or file.parent
    tracked_files = _tracked_files_named_like(git, root, file.name)
    # Only the file system knows which spellings name the same file.
    file_status = file.lstat()
    for tracked_file in tracked_files:
        with suppress(OSError):
            if os.path.samestat(tracked_file.lstat(), file_status):
                return True
    return False


def _tracked_files_named_like(git: Path, root: Path, name: str) -> list[Path]:
    """Return the repository's tracked files whose paths end in this name, in upper or lower case."""
    # Inside a git hook, variables such as GIT_DIR describe some other repository or index.
    environ = {variable: value for variable, value in os.environ.items() if not variable.startswith("GIT_")}
    # A repository's configuration could run a program as its file system monitor, or to fetch a missing object.
    without_monitor = ["-c", "core.fsmonitor="]
    without_fetching = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    result = subprocess.run(
        [git, *without_monitor, "ls-files", "-z", "--", f":(icase)*{glob.escape(name)}"],
        cwd=root,
        env=environ | without_fetching,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_WAIT_S,
        check=True,
    )
    return [root / relative_path for relative_path in os.fsdecode(result.stdout).split("\0") if relative_path]
