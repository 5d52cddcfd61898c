"""The database of the searches that are not in the store: those of open questions, and those that it could not take.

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
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TypeVar

from ask_google.config.settings import LIKELY_SEARCHES, Settings
from ask_google.store.budget.daily_usage import DailyUsage, read_days
from ask_google.store.budget.limits import SEARCHES_PER_REQUEST
from ask_google.store.budget.liveness import LivenessLock, is_held
from ask_google.store.database import Database, has_table, sqlite_error_code

T = TypeVar("T")

# `open_searches` has one row for each process with open questions, under the name of that process's lock file.
_SCHEMA = """
CREATE TABLE open_searches (lock TEXT PRIMARY KEY, day TEXT, spent INTEGER, reserved INTEGER) WITHOUT ROWID;
CREATE TABLE spending ( -- this table and the next are as in the store
    day TEXT PRIMARY KEY, questions, searches, input_tokens, output_tokens, cost_usd, unpriced_questions
);
CREATE TABLE reservations (id INTEGER PRIMARY KEY, day TEXT, spent, reserved, pid, expires_at)
"""
# This looks back one more day, because a question that began before midnight may still be open.
_SELECT_OTHER_PROCESSES = """
SELECT lock, day, spent, reserved FROM open_searches WHERE day >= date(?, '-1 day') AND lock IS NOT ?
"""
_DAMAGED_FILE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@dataclass(frozen=True)
class OpenSearches:
    """The searches of one or more questions that have not ended yet."""

    spent: int = 0  # Their requests have made these so far.
    reserved: int = 0  # Their open requests may make these as well.
    assumed: int = 0  # This is the part of `spent` that Google has not reported. It is not written to the file.

    @property
    def total(self) -> int:
        return self.spent + self.reserved

    def plus_reserved(self, searches: int) -> "OpenSearches":
        """Return a copy that reserves this many more searches."""
        return replace(self, reserved=self.reserved + searches)


@dataclass
class FileTotals:
    """What one database file counts against the limits."""

    days: list[DailyUsage] = field(default_factory=list)
    reserved: int = 0  # Other living processes have reserved these.


class PendingDatabase(Database):
    """The file in which each process tells the others about the searches of its open questions."""

    file_name = "pending.sqlite3"
    migrations = (_SCHEMA,)
    pragmas = "PRAGMA synchronous = OFF"
    _lock: LivenessLock | None = None  # It is held for as long as this process may have a row.

    @property
    def may_have_row(self) -> bool:
        """Whether this process has written a row since it last released its lock."""
        return self._lock is not None

    def totals(self, connection: sqlite3.Connection, first_day: date) -> FileTotals:
        """Return all that this file counts from `first_day` on, except the open searches of this process."""
        totals = FileTotals(days=read_days(connection, first_day))
        if not has_table(connection, "open_searches"):
            return totals

        our_lock_name = self._lock.name if self._lock else None
        rows = connection.execute(_SELECT_OTHER_PROCESSES, [first_day.isoformat(), our_lock_name]).fetchall()
        for lock_name, day, spent, reserved in rows:
            is_alive = is_held(self.path.with_name(lock_name))
            if is_alive:
                totals.reserved += reserved
                if spent:
                    # The process will record these today, even if its questions began yesterday.
                    totals.days.append(DailyUsage.so_far_today(spent))
            elif day >= first_day.isoformat():
                # The process was killed, so each of its open requests counts as the likely number of searches.
                killed_requests = math.ceil(reserved / SEARCHES_PER_REQUEST)
                totals.days.append(DailyUsage.assumed(day, spent + killed_requests * LIKELY_SEARCHES))
        return totals

    def write_row(self, connection: sqlite3.Connection, searches: OpenSearches) -> None:
        """Set the row of this process to these searches, or delete the row if there are none."""
        if searches.total:
            if self._lock is None:
                self._lock = LivenessLock(self.path.parent)
            connection.execute(
                "REPLACE INTO open_searches (lock, day, spent, reserved) VALUES (?, ?, ?, ?)",
                [self._lock.name, date.today().isoformat(), searches.spent, searches.reserved],
            )
        elif self._lock:
            connection.execute("DELETE FROM open_searches WHERE lock = ?", [self._lock.name])

    def release_lock(self) -> None:
        """Release this process's lock. If its row is still there, it counts as a killed process's from now on."""
        if self._lock:
            self._lock.release()
            self._lock = None

    def _open(self, wait_ms: int) -> sqlite3.Connection:
        try:
            return super()._open(wait_ms)
        except sqlite3.DatabaseError as error:
            if sqlite_error_code(error) not in _DAMAGED_FILE_CODES:
                raise
            # Without fsync a power cut can damage the file, so it is started afresh.
            self.path.unlink(missing_ok=True)
            return super()._open(wait_ms)


class TemporaryPendingDatabase(PendingDatabase):
    """A pending database in the temporary folder, for when the state folder cannot be written, as in a sandbox."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        # Processes that share a state folder arrive at the same temporary one.
        usual_path = os.fsencode(self.path.absolute())
        digest = hashlib.sha256(usual_path).hexdigest()[:16]
        self.path = Path(tempfile.gettempdir(), f"ask-google-{digest}", self.file_name)

    def read(self, query: Callable[[sqlite3.Connection], T]) -> T | None:
        if not _belongs_to_this_user(self.path.parent):
            return None
        return super().read(query)

    def _open(self, wait_ms: int) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        if not _belongs_to_this_user(self.path.parent):
            raise PermissionError("another user owns its folder")
        return super()._open(wait_ms)


def _belongs_to_this_user(folder: Path) -> bool:
    # Windows gives each user a temporary folder. Elsewhere all share one, so another user may have made this folder.
    if sys.platform == "win32":
        return True
    try:
        return folder.lstat().st_uid == os.getuid()
    except OSError:
        return False
