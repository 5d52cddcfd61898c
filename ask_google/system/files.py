"""Replacing a user's file so that a crash leaves either the old one or the new, and telling files apart."""

import errno
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

_IS_WINDOWS = sys.platform == "win32"
# With a colon, Windows would write to a hidden stream of another file; the names are those of devices.
_NOT_A_WINDOWS_NAME = re.compile(r'[<>:"|?*\0-\x1f]|^(?:CON|PRN|AUX|NUL|COM[1-9]|LPT[1-9]) *(?:\.|$)', re.IGNORECASE)
_WAITS_FOR_A_READER_S = (0.02, 0.08, 0.4)  # virus scanners and indexers open a file for a moment


def replace_file(path: Path, content: Iterable[bytes], *, private: bool = False) -> None:
    """Keeps a symlink to the file, and its mode unless `private`. A new file is always private."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    file = _create_beside(target)
    temporary = Path(file.name)
    try:
        with file:
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists() and not private:
            shutil.copymode(target, temporary)
        _move(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def check_replaceable(path: Path) -> None:
    """Raises the OSError that `replace_file` would, as far as can be told now. The folder must exist."""
    file = _create_beside(path.resolve())
    file.close()
    Path(file.name).unlink()


def unused_path(path: Path, label: str = "") -> Path:
    """With the label `.more`, `out.more.csv` and then `out.more-2.csv`."""
    names = (path.with_stem(f"{path.stem}{label}{f'-{number}' if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not name.exists())


def file_identity(path: Path) -> Hashable:
    """Equal for every spelling of one file, whether or not its file system ignores case."""
    with suppress(OSError):
        status = path.stat()
        if stat.S_ISREG(status.st_mode) and status.st_ino:  # some network drives number no files
            return status.st_dev, status.st_ino
    return path.absolute()


def _create_beside(target: Path) -> BinaryIO:
    """On Windows before Python 3.13, `tempfile` tries an unwritable folder two billion times."""
    if _IS_WINDOWS and _NOT_A_WINDOWS_NAME.search(target.name):
        raise OSError(errno.EINVAL, 'Windows allows neither < > : " | ? * nor a device such as NUL as a name')
    if _IS_WINDOWS and target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        return open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))
    except OSError as error:
        if _IS_WINDOWS and error.errno in (errno.ENOENT, errno.EINVAL) and target.parent.is_dir():
            raise OSError(errno.ENAMETOOLONG, "its name or path is too long") from error
        raise


def _move(temporary: Path, target: Path) -> None:
    for wait_s in (*_WAITS_FOR_A_READER_S, None):
        try:
            temporary.replace(target)
            return
        except PermissionError as error:
            if not _IS_WINDOWS or target.is_dir():
                raise
            if wait_s is None:
                raise PermissionError(errno.EACCES, "another program has it open; close that one first") from error
            time.sleep(wait_s)
