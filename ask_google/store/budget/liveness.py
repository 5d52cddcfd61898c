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
    """An exclusive lock on a new, empty file with a random name. It is held until `release` or the process's end."""

    def __init__(self, folder: Path) -> None:
        self.name = f"{os.urandom(8).hex()}.lock"
        self._path = folder / self.name
        self._path.touch(mode=0o600)
        self._connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        # Nothing is ever written, so a journal would only be one more file to leave behind.
        self._connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")

    def release(self) -> None:
        """Drop the lock and remove its file."""
        self._connection.close()
        _try_to_remove(self._path)


def is_held(path: Path) -> bool:
    """Return whether a living process holds the lock on this file. If the file is left over, also remove it."""
    try:
        with closing(connect_to_existing(path, "mode=ro")) as connection:
            # Any read fails as busy while the lock is held.
            connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    _try_to_remove(path)
    return False


def _try_to_remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
