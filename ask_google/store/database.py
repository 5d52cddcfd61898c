"""Opens, reads and writes the SQLite files in the state folder, which many processes share.

The files use a rollback journal, because write-ahead logging (WAL) is unsafe if several hosts share that folder.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import ClassVar, TypeVar
from urllib.parse import quote

from ask_google.config.settings import Settings
from ask_google.errors import ConfigError
from ask_google.store.schema import MIGRATIONS

T = TypeVar("T")

HISTORY_DAYS = 30
RUN_DAYS = 55  # Google keeps a research run for this long.
EXPIRE_EVERY_S = 600
SECONDS_PER_DAY = 86_400
_LOCK_WAIT_MS = 2000
_READ_WAIT_MS = 250  # This is enough for another process's commit to end.
_CHECKPOINT_WAIT_MS = 100
_NO_WAIT_AFTER_FAILURE_S = 30
# These tables hold the user's text. Each has the columns `id` and `asked_at`.
_TEXT_TABLES = ("exchanges", "run_questions")


class StoreError(ConfigError):
    """A database file cannot be used. While a question is being answered, this becomes a warning."""


class _BusyTimeout:
    """Decides how long to wait for a lock on a file.

    For a while after a failure there is no wait, so that a queue of callers does not each wait out the same lock.
    """

    def __init__(self, wait_ms: int) -> None:
        self._wait_ms = wait_ms
        self._no_wait_until = 0.0

    @contextmanager
    def attempt(self) -> Iterator[int]:
        """Yield the milliseconds that one use of the file may wait, and note whether that use fails."""
        has_failed_lately = time.monotonic() < self._no_wait_until
        try:
            yield 0 if has_failed_lately else self._wait_ms
        except sqlite3.Error:
            self._no_wait_until = time.monotonic() + _NO_WAIT_AFTER_FAILURE_S
            raise
        self.reset()

    def reset(self) -> None:
        """Let the next use of the file wait for the full time again."""
        self._no_wait_until = 0


class Database:
    """A SQLite file that is created and migrated on first use. Only one thread at a time may use an instance.

    Every failure of SQLite or of the file system is raised as a `StoreError`.
    """

    file_name: ClassVar[str]
    migrations: ClassVar[tuple[str, ...]]
    pragmas: ClassVar[str]

    def __init__(self, settings: Settings) -> None:
        self.path: Path = settings.state_folder / self.file_name
        self._connection: sqlite3.Connection | None = None
        self._write_timeout = _BusyTimeout(_LOCK_WAIT_MS)
        self._read_timeout = _BusyTimeout(_READ_WAIT_MS)
        # This is the file's modification time before `write` last waited for a lock. It is kept after a failure, so
        # that the next write notices if the file has changed meanwhile, and waits for the lock again.
        self._modified_before_wait: int | None = None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """Yield the connection to the file. Outside a `transaction`, each statement commits by itself."""
        if self._connection and self._connection.in_transaction:
            # The caller that began the transaction reports any failure.
            yield self._connection
            return
        try:
            with self._write_timeout.attempt() as wait_ms:
                if self._connection is None:
                    self._connection = self._open(wait_ms)
                self._before_use(self._connection)
                self._connection.execute(f"PRAGMA busy_timeout = {wait_ms}")
                yield self._connection
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self._store_error(error) from error

    def write(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Call `work` in one transaction, and return its result.

        This waits for a lock for as long as the file keeps changing, because that shows that other processes are
        taking turns, and that none of them is stuck.
        """
        if self._modified_before_wait is None:
            self._modified_before_wait = self._modified_time()
        while True:
            try:
                with self.connection() as connection, transaction(connection):
                    result = work(connection)
            except StoreError as error:
                if sqlite_error_code(error.__cause__) != sqlite3.SQLITE_BUSY:
                    raise
                modified = self._modified_time()
                if modified == self._modified_before_wait:
                    raise
                self._modified_before_wait = modified
                self._write_timeout.reset()
            else:
                self._modified_before_wait = None
                return result

    def read(self, query: Callable[[sqlite3.Connection], T]) -> T | None:
        """Return the result of `query`, or None if the file does not exist.

        This neither creates nor migrates the file, so it also works on one that is locked, read-only or from another
        version.
        """
        try:
            if self._connection and self._connection.in_transaction:
                return query(self._connection)
            if not self.path.exists():
                return None
            try:
                return self._read_with_lock(query)
            except sqlite3.Error:
                return self._read_without_lock(query)
        except (sqlite3.Error, OSError) as error:
            raise self._store_error(error) from error

    def close(self) -> None:
        """Close the connection. The next use opens another."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def _before_use(self, connection: sqlite3.Connection) -> None:
        """Do any upkeep that is due before the connection is used. Subclasses override this."""

    def _read_with_lock(self, query: Callable[[sqlite3.Connection], T]) -> T:
        with (
            self._read_timeout.attempt() as wait_ms,
            closing(connect_to_existing(self.path, "mode=rw", wait_ms)) as connection,
        ):
            # In a transaction, all of the query's statements see the same state of the file.
            connection.execute("BEGIN")
            return query(connection)

    def _read_without_lock(self, query: Callable[[sqlite3.Connection], T]) -> T:
        with closing(connect_to_existing(self.path, "mode=ro&immutable=1")) as connection:
            return query(connection)

    def _modified_time(self) -> int | None:
        try:
            return self.path.stat().st_mtime_ns
        except OSError:
            return None

    def _store_error(self, error: Exception) -> StoreError:
        return StoreError(
            f"The store {self.path} cannot be used: {error}.",
            "Check its permissions, and close any program that has it open. If it is damaged, move it away.",
        )

    def _open(self, wait_ms: int) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        connection = sqlite3.connect(self.path, timeout=wait_ms / 1000, isolation_level=None, check_same_thread=False)
        try:
            self._set_up(connection)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _set_up(self, connection: sqlite3.Connection) -> None:
        # The version is checked first, so that nothing changes a file from a newer release.
        version = self._checked_version(connection)
        connection.executescript(self.pragmas)
        # Releases up to 0.2 used WAL, and a file cannot leave that mode while another process has it open.
        # TRUNCATE mode would not do: on Windows it keeps the journal open, and other programs' writes then fail.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = DELETE")
        if version != len(self.migrations):
            self._migrate(connection)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        with transaction(connection):
            # The version is read again under the lock, because another process may have migrated the file by now.
            version = self._checked_version(connection)
            for script in self.migrations[version:]:
                # `executescript` would commit the transaction.
                for statement in script.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(self.migrations)}")

    def _checked_version(self, connection: sqlite3.Connection) -> int:
        """Return how many migrations the file has had, and raise if that is more than this release knows."""
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self.migrations):
            raise sqlite3.DatabaseError("a newer ask-google wrote it")
        return version


class Store(Database):
    """The main database, with each day's spending, the history and the research runs. Using it erases old text."""

    file_name = "store.sqlite3"
    migrations = MIGRATIONS
    pragmas = "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON"
    _next_expiry_at = 0.0

    def erase(self, condition: str, *values: object) -> int:
        """Delete the exchanges and runs' questions that meet an SQL condition, and return the number of exchanges.

        Raise a `StoreError` if the deleted text could not be removed from the disk.
        """
        with self.connection() as connection:
            exchange_count = _delete_text(connection, condition, *values)
            is_off_the_disk = _try_to_empty_wal(connection)
            if not is_off_the_disk:
                raise StoreError(
                    f"Another program is reading {self.path}, so the deleted text is still on the disk.",
                    "Close that program, and run `ask-google history`, which finishes the job.",
                )
        return exchange_count

    def _before_use(self, connection: sqlite3.Connection) -> None:
        if time.monotonic() >= self._next_expiry_at:
            _delete_expired(connection)
            self._next_expiry_at = time.monotonic() + EXPIRE_EVERY_S


def connect_to_existing(path: Path, uri_parameters: str, wait_ms: int = 0) -> sqlite3.Connection:
    """Connect to a file with URI parameters such as `mode=ro`, which keep SQLite from creating it."""
    # SQLite refuses the URI that `Path.as_uri` makes of a UNC path.
    quoted_path = quote(os.fsencode(path), safe="")
    uri = f"file:{quoted_path}?{uri_parameters}"
    return sqlite3.connect(uri, uri=True, timeout=wait_ms / 1000, isolation_level=None)


def sqlite_error_code(error: BaseException | None) -> int | None:
    """Return an error's result code, such as `SQLITE_BUSY`, or None if SQLite itself did not raise it."""
    return getattr(error, "sqlite_errorcode", None)


def has_table(connection: sqlite3.Connection, name: str) -> bool:
    """Return whether the database has a table of this name."""
    return _has_rows(connection, "sqlite_master", "name = ?", name)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Run a block in a transaction, or as a part of the one that is already open.

    The write lock is held from the start, so that what the block reads stays true until it ends.
    """
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def _has_rows(connection: sqlite3.Connection, table: str, condition: str, *values: object) -> bool:
    rows = connection.execute(f"SELECT 1 FROM {table} WHERE {condition}", values).fetchall()
    return bool(rows)


def _delete_expired(connection: sqlite3.Connection) -> None:
    # Looking before each deletion keeps an ordinary start from needing the write lock.
    text_cutoff = time.time() - HISTORY_DAYS * SECONDS_PER_DAY
    if any(_has_rows(connection, table, "asked_at < ?", text_cutoff) for table in _TEXT_TABLES):
        _delete_text(connection, "asked_at < ?", text_cutoff)

    # A run is kept for an extra day, because Google may count from its end.
    run_cutoff = time.time() - (RUN_DAYS + 1) * SECONDS_PER_DAY
    if _has_rows(connection, "runs", "started_at < ?", run_cutoff):
        connection.execute("DELETE FROM runs WHERE started_at < ?", [run_cutoff])

    # A question should not wait long for a reader. If one is in the way, the next expiry tries again.
    connection.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
    _try_to_empty_wal(connection)


def _delete_text(connection: sqlite3.Connection, condition: str, *values: object) -> int:
    """Delete the rows that meet a condition from every table of text, and return the number of exchanges."""
    deleted_counts = {}
    with transaction(connection):
        for table in _TEXT_TABLES:
            cursor = connection.execute(f"DELETE FROM {table} WHERE {condition}", values)
            deleted_counts[table] = cursor.rowcount
    return deleted_counts["exchanges"]


def _try_to_empty_wal(connection: sqlite3.Connection) -> bool:
    """Empty the write-ahead log, if the file still has one, and return False if a reader prevented that.

    Deleted text stays in that log until it is emptied.
    """
    was_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not was_blocked
