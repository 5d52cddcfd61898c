"""Counts, reserves and records searches across the store and the pending databases, any of which may fail."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from functools import partial

from ask_google.config.settings import Settings
from ask_google.store.budget.daily_usage import DailyUsage, add_usage, merged_by_day, read_days
from ask_google.store.budget.limits import Budget, tightest_budget
from ask_google.store.budget.pending import FileTotals, OpenSearches, PendingDatabase, TemporaryPendingDatabase
from ask_google.store.database import Database, Store, StoreError


class SearchCounter:
    """Presents the database files as one count of searches. Only one thread at a time may use an instance.

    What one file cannot take goes to the next, and what none can take is counted in memory. Except in `days_since`,
    a failing file raises nothing, and `take_warning` reports it.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = Store(settings)
        self._pending_files = [PendingDatabase(settings)]
        # `tempfile` raises this error if no temporary folder can be written.
        with suppress(FileNotFoundError):
            self._pending_files.append(TemporaryPendingDatabase(settings))
        # Searches move from a pending file to the store, so reading in this order misses none.
        self._files_in_reading_order: list[Database] = [*self._pending_files, self._store]
        # A file that can no longer be read still counts with its last totals.
        self._last_totals = {file: FileTotals() for file in self._files_in_reading_order}
        self._unsaved: list[DailyUsage] = []  # No file has taken this usage yet.
        self._failures: dict[Database, StoreError] = {}

    def days_since(self, first_day: date) -> list[DailyUsage]:
        """Return each day's totals from `first_day` on. Raise a `StoreError` if a file cannot be read."""
        self.expire_history()
        days = []
        for file in self._files_in_reading_order:
            days += _read_totals(file, first_day).days
        return merged_by_day(days)

    def budget(self, open_searches: OpenSearches) -> Budget | None:
        """Return the tightest limit, given the open searches of this process, or None if no limit is on."""
        today = date.today()
        first_of_month = today.replace(day=1)
        open_usage = DailyUsage.so_far_today(open_searches.spent, assumed_searches=open_searches.assumed)
        days = [*self._unsaved, open_usage]
        reserved = open_searches.reserved
        for file in self._files_in_reading_order:
            with self._noting_failure(file):
                self._last_totals[file] = _read_totals(file, first_of_month)
            days += self._last_totals[file].days
            reserved += self._last_totals[file].reserved
        return tightest_budget(self._settings, days, reserved, today)

    def reserve(self, open_searches: OpenSearches, extra: int, *, if_left: int) -> Budget | None:
        """Publish the open searches of this process, and reserve `extra` more if at least `if_left` are left.

        Return the budget as it was without the extra searches, from which the caller can tell whether they fitted.
        """

        # This runs under the file's write lock, so two processes cannot both take the last searches.
        def check_and_write(file: PendingDatabase, connection: sqlite3.Connection) -> Budget | None:
            budget = self.budget(open_searches)
            if has_room(budget, if_left):
                file.write_row(connection, open_searches.plus_reserved(extra))
            else:
                file.write_row(connection, open_searches)
            return budget

        for file in self._pending_files:
            # This write replaces a damaged file, so an earlier failure to read it need not be reported.
            self._failures.pop(file, None)
            with self._noting_failure(file):
                return file.write(partial(check_and_write, file))
        # No file could be written, so other processes will not see this reservation.
        return self.budget(open_searches)

    def publish(self, open_searches: OpenSearches) -> None:
        """Update the row of this process in each pending file in which it has reserved searches."""
        for file in self._pending_files:
            if not file.may_have_row:
                continue
            with self._noting_failure(file):
                file.write(partial(file.write_row, searches=open_searches))
                if not open_searches.total:
                    file.release_lock()

    def record(self, usages: list[DailyUsage]) -> None:
        """Add the usage of ended questions to the totals, along with any that no file would take before."""
        nonempty_usages = [usage for usage in usages if not usage.is_empty]
        self._unsaved = merged_by_day(self._unsaved + nonempty_usages)
        self._try_to_save()

    def take_warning(self) -> str | None:
        """Return a warning about the files that have failed since the last call, or None if there is no need."""
        # The temporary file is tried only after these two, and their failure is the one that the user can mend.
        error = self._failures.get(self._store) or self._failures.get(self._pending_files[0])
        self._failures.clear()
        if error is None:
            return None
        if self._unsaved:
            return f"{error.message} Spending may go unrecorded."
        return error.message

    def expire_history(self) -> None:
        """Let the store erase the text that has expired, which it does whenever its connection is used."""
        with suppress(StoreError), self._store.connection():
            pass

    def close(self) -> None:
        """Make a last attempt to save the usage, and close the files."""
        self._try_to_save()
        # If some usage is still unsaved, the row of this process stays, and counts in its place.
        if not self._unsaved:
            self.publish(OpenSearches())
        for file in self._pending_files:
            file.release_lock()
            file.close()
        self._store.close()

    def _try_to_save(self) -> None:
        """Write the unsaved usage to the first file that takes it."""
        for file in (self._store, *self._pending_files):
            if not self._unsaved:
                return
            with self._noting_failure(file):
                file.write(self._write_unsaved)
                # The usage must go on counting even if the file cannot be read again.
                self._last_totals[file].days.extend(self._unsaved)
                self._unsaved = []

    def _write_unsaved(self, connection: sqlite3.Connection) -> None:
        for usage in self._unsaved:
            add_usage(connection, usage)

    @contextmanager
    def _noting_failure(self, file: Database) -> Iterator[None]:
        """Suppress a `StoreError` from the block, and keep it for `take_warning`."""
        try:
            yield
        except StoreError as error:
            self._failures[file] = error


def _read_totals(file: Database, first_day: date) -> FileTotals:
    def query(connection: sqlite3.Connection) -> FileTotals:
        if isinstance(file, PendingDatabase):
            return file.totals(connection, first_day)
        return FileTotals(days=read_days(connection, first_day))

    return file.read(query) or FileTotals()


def has_room(budget: Budget | None, searches: int) -> bool:
    """Return whether this many searches are left. With no budget, no limit is on, and there is always room."""
    return budget is None or budget.left >= searches


def days_since(settings: Settings, first_day: date) -> list[DailyUsage]:
    """Return each day's totals from `first_day` on. Raise a `StoreError` if a file cannot be read."""
    with closing(SearchCounter(settings)) as counter:
        return counter.days_since(first_day)


def search_budget(settings: Settings) -> Budget | None:
    """Return the limit that has the fewest searches left, or None if no limit is on."""
    with closing(SearchCounter(settings)) as counter:
        return counter.budget(OpenSearches())


@contextmanager
def reserving(settings: Settings, searches: int) -> Iterator[Budget | None]:
    """Reserve searches for the length of a block, so that no other process takes them before the block stores them.

    Yield the budget as it was before. If it has no room for all of the searches, none of them is reserved.
    """
    with closing(SearchCounter(settings)) as counter:
        yield counter.reserve(OpenSearches(), searches, if_left=searches)
