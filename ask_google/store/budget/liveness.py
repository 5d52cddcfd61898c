"""Tells whether a process is alive by a lock that it holds, which the system drops the moment that it dies.

A process id cannot tell that on Windows, for a zombie, or across hosts. The lock is SQLite's, so it works wherever the
store does, and testing it needs no write access.
"""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ask_google.store.database import connect_to_existing


class LivenessLock:
    def __init__(self, folder: Path) -> None:
        self.name = f"{os.urandom(8).hex()}.lock"
        self._path = folder / self.name
        self._path.touch(mode=0o600)
        self._connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        self._connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")

    def release(self) -> None:
        self._connection.close()
        _remove(self._path)


def is_held(path: Path) -> bool:
    """A lock file that nobody holds is removed."""
    try:
        with closing(connect_to_existing(path, "mode=ro")) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    _remove(path)
    return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
