"""The searches that are not in the store: those of open questions, and those that the store could not take.

They have a file of their own so that reserving waits for no fsync, and so that the limits hold across processes while
the store is locked, read-only or damaged.
"""

import hashlib
import math
import os
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import NamedTuple, TypeVar

from ask_google.config.settings import LIKELY_SEARCHES, Settings
from ask_google.store.budget.daily_usage import DailyUsage, read_days
from ask_google.store.budget.limits import SEARCHES_PER_REQUEST
from ask_google.store.budget.liveness import LivenessLock, is_held
from ask_google.store.database import Database, has_table

T = TypeVar("T")
_SCHEMA = """
CREATE TABLE open_searches (lock TEXT PRIMARY KEY, day TEXT, spent INTEGER, reserved INTEGER) WITHOUT ROWID;
CREATE TABLE spending ( -- this table and the next are as in the store
    day TEXT PRIMARY KEY, questions, searches, input_tokens, output_tokens, cost_usd, unpriced_questions
);
CREATE TABLE reservations (id INTEGER PRIMARY KEY, day TEXT, spent, reserved, pid, expires_at)
"""


class OpenSearches(NamedTuple):
    """Those of one process's open questions."""

    spent: int = 0  # by their finished requests
    reserved: int = 0  # for their open ones


class FileTotals(NamedTuple):
    days: list[DailyUsage]
    reserved: int = 0


class PendingDatabase(Database):
    file_name = "pending.sqlite3"
    migrations = (_SCHEMA,)
    pragmas = "PRAGMA synchronous = OFF"
    _lock: LivenessLock | None = None  # held for as long as this process may have a row

    @property
    def has_row(self) -> bool:
        return self._lock is not None

    def totals(self, connection: sqlite3.Connection, first: date) -> FileTotals:
        """Return the searches of other processes. Each open request of a killed one counts as the likely number."""
        days, all_reserved = read_days(connection, first), 0
        if not has_table(connection, "open_searches"):
            return FileTotals(days)
        query = "SELECT * FROM open_searches WHERE day >= date(?, '-1 day') AND lock IS NOT ?"
        values = [first.isoformat(), self._lock and self._lock.name]
        for lock, day, spent, reserved in connection.execute(query, values).fetchall():
            if is_held(self.path.with_name(lock)):  # it will record them today, even if it began yesterday
                days += [DailyUsage.assumed(date.today().isoformat(), spent)] if spent else []
                all_reserved += reserved
            elif day >= first.isoformat():
                killed_requests = math.ceil(reserved / SEARCHES_PER_REQUEST)
                days.append(DailyUsage.assumed(day, spent + killed_requests * LIKELY_SEARCHES))
        return FileTotals(days, all_reserved)

    def write_row(self, connection: sqlite3.Connection, searches: OpenSearches) -> None:
        if any(searches):
            self._lock = self._lock or LivenessLock(self.path.parent)
            row = [self._lock.name, date.today().isoformat(), *searches]
            connection.execute("REPLACE INTO open_searches VALUES (?, ?, ?, ?)", row)
        elif self._lock:
            connection.execute("DELETE FROM open_searches WHERE lock = ?", [self._lock.name])

    def release_lock(self) -> None:
        """If this process still has a row, its searches count as spent from now on."""
        if self._lock:
            self._lock.release()
            self._lock = None

    def _open(self, wait_ms: int) -> sqlite3.Connection:
        try:
            return super()._open(wait_ms)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            self.path.unlink(missing_ok=True)  # without fsync, a power cut can do this
            return super()._open(wait_ms)


class TemporaryPendingDatabase(PendingDatabase):
    """The same in the temporary folder, for when the state folder cannot be written, as in an agent's sandbox."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        name = hashlib.sha256(os.fsencode(self.path.absolute())).hexdigest()[:16]
        self.path = Path(tempfile.gettempdir(), f"ask-google-{name}", self.file_name)

    def read(self, query: Callable[[sqlite3.Connection], T]) -> T | None:
        return super().read(query) if _is_own(self.path.parent) else None

    def _open(self, wait_ms: int) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        if not _is_own(self.path.parent):
            raise PermissionError("another user owns its folder")
        return super()._open(wait_ms)


def _is_own(folder: Path) -> bool:
    """Except on Windows, all users share the temporary folder."""
    try:
        return sys.platform == "win32" or folder.lstat().st_uid == os.getuid()
    except OSError:
        return False
