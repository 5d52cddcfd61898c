"""Counts, reserves and records searches, over the store, the pending files, and memory when all fail."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from functools import partial

from ask_google.config.settings import Settings
from ask_google.store.budget.daily_usage import DailyUsage, add_day, merged_by_day, read_days
from ask_google.store.budget.limits import Budget, tightest_budget
from ask_google.store.budget.pending import FileTotals, OpenSearches, PendingDatabase, TemporaryPendingDatabase
from ask_google.store.database import Database, Store, StoreError


class SearchCounter:
    """For one thread at a time. A file that fails raises nothing, and is told by `take_warning`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store, self._pending = Store(settings), [PendingDatabase(settings)]
        with suppress(FileNotFoundError):  # no temporary folder can be written
            self._pending.append(TemporaryPendingDatabase(settings))
        self._last_seen: dict[Database, FileTotals] = {file: FileTotals([]) for file in (*self._pending, self._store)}
        self._unsaved: list[DailyUsage] = []
        self._failures: dict[Database, StoreError] = {}

    def days(self, first: date) -> list[DailyUsage]:
        """Raises if a file cannot be read."""
        self.expire_history()
        return merged_by_day([day for file in self._last_seen for day in self._read(file, first).days])

    def budget(self, own: OpenSearches) -> Budget | None:
        today = date.today()
        # Searches move from a pending file to the store, so reading in that order misses none.
        for file in self._last_seen:
            with self._noting_failure(file):
                self._last_seen[file] = self._read(file, today.replace(day=1))
        days = [day for totals in self._last_seen.values() for day in totals.days]
        days += [*self._unsaved, DailyUsage.assumed(today.isoformat(), own.spent)]
        reserved = sum(totals.reserved for totals in self._last_seen.values()) + own.reserved
        return tightest_budget(self._settings, days, reserved, today)

    def reserve(self, own: OpenSearches, more: int, *, needed: int) -> Budget | None:
        """Publish this process's searches, with `more` if `needed` are left. Returns the budget without `more`."""

        def reserve_if_left(file: PendingDatabase, connection: sqlite3.Connection) -> Budget | None:
            budget = self.budget(own)
            granted = 0 if budget and budget.left < needed else more
            file.write_row(connection, OpenSearches(own.spent, own.reserved + granted))
            return budget

        for file in self._pending:
            with self._noting_failure(file):
                return file.write(partial(reserve_if_left, file))
        return self.budget(own)

    def publish(self, own: OpenSearches) -> None:
        for file in self._pending:
            if file.has_row:
                with self._noting_failure(file):
                    file.write(partial(file.write_row, searches=own))
                    if not any(own):
                        file.release_lock()

    def record(self, days: list[DailyUsage]) -> None:
        """Also tries again to save what no file would take before."""
        self._unsaved = merged_by_day([*self._unsaved, *(day for day in days if day != DailyUsage(day.day))])
        for file in (self._store, *self._pending):
            if self._unsaved:
                with self._noting_failure(file):
                    file.write(self._add_unsaved)
                    self._last_seen[file].days.extend(self._unsaved)
                    self._unsaved = []

    def take_warning(self) -> str | None:
        """About what has failed since the last call."""
        error = self._failures.get(self._store) or self._failures.get(self._pending[0])
        self._failures.clear()
        return error.message + (" Spending may go unrecorded." if self._unsaved else "") if error else None

    def expire_history(self) -> None:
        with suppress(StoreError), self._store.connection():
            pass

    def close(self) -> None:
        self.record([])
        if not self._unsaved:  # otherwise the row counts in their place
            self.publish(OpenSearches())
        for file in self._pending:
            file.release_lock()
            file.close()
        self._store.close()

    def _add_unsaved(self, connection: sqlite3.Connection) -> None:
        for day in self._unsaved:
            add_day(connection, day)

    def _read(self, file: Database, first: date) -> FileTotals:
        if isinstance(file, PendingDatabase):
            return file.read(lambda connection: file.totals(connection, first)) or FileTotals([])
        return FileTotals(file.read(lambda connection: read_days(connection, first)) or [])

    @contextmanager
    def _noting_failure(self, file: Database) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self._failures[file] = error


def days_since(settings: Settings, first: date) -> list[DailyUsage]:
    with closing(SearchCounter(settings)) as counter:
        return counter.days(first)


def search_budget(settings: Settings) -> Budget | None:
    """The limit that has the fewest searches left, or None if no limit is on."""
    with closing(SearchCounter(settings)) as counter:
        return counter.budget(OpenSearches())


@contextmanager
def reserving(settings: Settings, searches: int) -> Iterator[Budget | None]:
    """Keeps the searches from others while the caller records them. Yields the budget if they do not fit it."""
    with closing(SearchCounter(settings)) as counter:
        budget = counter.reserve(OpenSearches(), searches, needed=searches)
        yield budget if budget and budget.left < searches else None
