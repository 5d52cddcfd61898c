"""Replaces a user's file so that a crash leaves either the old one or the new, and tells files apart."""

import errno
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

_IS_WINDOWS = sys.platform == "win32"
# Matches a name that Windows cannot use, such as `at 10:30.csv` or `NUL.txt`.
_NOT_A_WINDOWS_NAME = re.compile(
    r"""
      [<>:"|?*\0-\x1f]                                    # with a colon, it would write a hidden stream of another file
    | ^(?:CON|PRN|AUX|NUL|COM[1-9]|LPT[1-9])[ ]*(?:\.|$)  # the name of a device
    """,
    re.IGNORECASE | re.VERBOSE,
)
# On Windows, virus scanners and indexers hold a file open for a moment, and it cannot be replaced meanwhile.
_WAITS_FOR_A_READER_S = (0.02, 0.08, 0.4)
_OWNER_ONLY = 0o600
_RANDOM_BYTES_IN_NAME = 4


def replace_file(path: Path, content: Iterable[bytes], *, private: bool = False) -> None:
    """Write the content to a temporary file, and then move that over `path`.

    A symlink to the file keeps working. An existing file keeps its mode, unless `private` is set. A new file is
    always private, which means that only its owner can read it. The temporary files of earlier writers that were killed
    are removed.
    """
    target = real_path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_leftovers(target)
    file = _create_locked_beside(target)
    temporary = Path(file.name)
    try:
        with file:
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())
            if target.exists() and not private:
                # A drive without modes, such as a FAT stick or a Windows share, may refuse to set one.
                with suppress(OSError):
                    shutil.copymode(target, temporary)
            if _IS_WINDOWS:
                file.close()  # Windows cannot move an open file. Elsewhere it stays open, and so locked.
            _move(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def remove_leftovers(path: Path) -> None:
    """Remove the temporary files that `replace_file` left beside `path` when its process was killed.

    The file of a writer that is still running stays, and so does any that cannot be removed. No error is raised.
    """
    with suppress(OSError):
        target = real_path(path)
        temporary_name = re.compile(re.escape(_temporary_prefix(target)) + "[0-9a-f]+")
        for sibling in target.parent.iterdir():
            if temporary_name.fullmatch(sibling.name):
                with suppress(OSError):
                    _remove_unless_in_use(sibling)


def check_replaceable(path: Path) -> None:
    """Raise the OSError that `replace_file` would, as far as that can be told now. The folder must exist."""
    file = _create_beside(real_path(path))
    file.close()
    Path(file.name).unlink(missing_ok=True)


def real_path(path: Path) -> Path:
    """Return the file that a path leads to, which need not exist. Raise OSError if it is a loop of symlinks."""
    # For a loop, `Path.resolve` raises a RuntimeError before Python 3.13, and nothing from then on.
    target = Path(os.path.realpath(path))
    if os.path.islink(target):  # noqa: PTH114 (pathlib raises for a long name)
        raise OSError(errno.ELOOP, "it is a loop of symbolic links")
    return target


def unused_path(path: Path, label: str = "") -> Path:
    """Return a path like this one that no file has. The label `.new` gives `out.new.csv`, then `out.new-2.csv`."""
    candidate = path.with_stem(f"{path.stem}{label}")
    number = 1
    while candidate.exists():
        number += 1
        candidate = path.with_stem(f"{path.stem}{label}-{number}")
    return candidate


def file_identity(path: Path) -> Hashable:
    """Return a value that is equal for every spelling of one file, whether or not its file system ignores case."""
    with suppress(OSError):
        status = path.stat()
        # Some network drives give every file the number 0.
        if stat.S_ISREG(status.st_mode) and status.st_ino:
            return status.st_dev, status.st_ino
    return path.absolute()


def _temporary_prefix(target: Path) -> str:
    # Our own name is in it, so that a user's backup such as `.out.csv.20260101` is never taken for a leftover.
    return f".{target.name}.ask-google-"


def _create_beside(target: Path) -> BinaryIO:
    """Create and open a private temporary file in the target's folder."""
    if _IS_WINDOWS and _NOT_A_WINDOWS_NAME.search(target.name):
        raise OSError(errno.EINVAL, 'Windows allows neither < > : " | ? * nor a device such as NUL as a name')
    if _IS_WINDOWS and target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    # `tempfile` would try an unwritable folder two billion times, on Windows before Python 3.13.
    temporary = target.with_name(_temporary_prefix(target) + os.urandom(_RANDOM_BYTES_IN_NAME).hex())
    try:
        return open(temporary, "xb", opener=_open_privately)
    except OSError as error:
        # For a name that is too long, Windows reports a missing file or an invalid argument.
        if _IS_WINDOWS and error.errno in (errno.ENOENT, errno.EINVAL) and target.parent.is_dir():
            raise OSError(errno.ENAMETOOLONG, "its name or path is too long") from error
        raise


def _open_privately(name: str, flags: int) -> int:
    return os.open(name, flags, _OWNER_ONLY)


def _create_locked_beside(target: Path) -> BinaryIO:
    """Create a temporary file that `remove_leftovers` leaves alone for as long as it is open."""
    while True:
        file = _create_beside(target)
        if sys.platform != "win32":
            # Where the file system has no locks, `remove_leftovers` gets none either, and removes nothing.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
        if Path(file.name).exists():
            return file
        # Another writer removed it in the moment before it was locked.
        file.close()


def _remove_unless_in_use(temporary: Path) -> None:
    """Remove a temporary file, or raise OSError if its writer still has it open."""
    if not stat.S_ISREG(temporary.lstat().st_mode):
        return
    if sys.platform == "win32":
        temporary.unlink()  # Windows refuses this while the file is open.
    else:
        with temporary.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            temporary.unlink()


def _move(temporary: Path, target: Path) -> None:
    """Move the temporary file over the target. On Windows, wait a little for a program that has the target open."""
    waits_s = list(_WAITS_FOR_A_READER_S)
    while True:
        try:
            temporary.replace(target)
            return
        except PermissionError as error:
            if not _IS_WINDOWS or target.is_dir():
                raise
            if not waits_s:
                raise PermissionError(errno.EACCES, "another program has it open; close that one first") from error
            time.sleep(waits_s.pop(0))
