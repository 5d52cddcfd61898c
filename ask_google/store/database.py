"""The SQLite files in the state folder. They use a rollback journal, since WAL is unsafe if hosts share that folder."""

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
RUN_DAYS = 55  # as long as Google keeps a research run
EXPIRE_EVERY_S = 600
_LOCK_WAIT_MS = 2000
_READ_WAIT_MS = 250  # enough for a commit to end
_NO_WAIT_S = 30
_TEXT_TABLES = ("exchanges", "run_questions")  # each has an `id` and an `asked_at`


class StoreError(ConfigError):
    """The store cannot be used. On the way to an answer this is only a warning."""


class _BusyTimeout:
    """How long to wait for a lock. After a failure, a queue of callers must not each wait out the same one."""

    def __init__(self, wait_ms: int) -> None:
        self._wait_ms = wait_ms
        self._no_wait_until = 0.0

    @contextmanager
    def wait_ms(self) -> Iterator[int]:
        try:
            yield 0 if time.monotonic() < self._no_wait_until else self._wait_ms
        except sqlite3.Error:
            self._no_wait_until = time.monotonic() + _NO_WAIT_S
            raise
        self.reset()

    def reset(self) -> None:
        self._no_wait_until = 0


class Database:
    """One connection, for one thread at a time."""

    file_name: ClassVar[str]
    migrations: ClassVar[tuple[str, ...]]
    pragmas: ClassVar[str]

    def __init__(self, settings: Settings) -> None:
        self.path: Path = settings.state_folder / self.file_name
        self._connection: sqlite3.Connection | None = None
        self._write_timeout = _BusyTimeout(_LOCK_WAIT_MS)
        self._read_timeout = _BusyTimeout(_READ_WAIT_MS)
        self._modified_before_wait: int | None = None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """The connection, on which each statement commits by itself."""
        if self._connection and self._connection.in_transaction:  # whoever began it reports any failure
            yield self._connection
            return
        try:
            with self._write_timeout.wait_ms() as wait_ms:
                self._connection = self._connection or self._open(wait_ms)
                self._maintain(self._connection)
                self._connection.execute(f"PRAGMA busy_timeout = {wait_ms}")
                yield self._connection
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self._failure(error) from error

    def write(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """In one transaction. A lock is waited for as long as the file keeps changing, since others then take turns."""
        self._modified_before_wait = self._modified_before_wait or self._modified()
        while True:
            try:
                with self.connection() as connection, transaction(connection):
                    result = work(connection)
            except StoreError as error:
                is_busy = getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
                if not is_busy or (modified := self._modified()) == self._modified_before_wait:
                    raise
                self._modified_before_wait = modified
                self._write_timeout.reset()
            else:
                self._modified_before_wait = None
                return result

    def read(self, query: Callable[[sqlite3.Connection], T]) -> T | None:
        """Works on a file that is locked, read-only or of another version too. None if there is no file."""
        try:
            if self._connection and self._connection.in_transaction:
                return query(self._connection)
            if not self.path.exists():
                return None
            with (
                suppress(sqlite3.Error),
                self._read_timeout.wait_ms() as wait_ms,
                closing(connect_to_existing(self.path, "mode=rw", wait_ms)) as connection,
            ):
                connection.execute("BEGIN")
                return query(connection)
            with closing(connect_to_existing(self.path, "mode=ro&immutable=1")) as connection:  # takes no lock
                return query(connection)
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _maintain(self, connection: sqlite3.Connection) -> None:
        """Runs before each use of the connection."""

    def _modified(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_mtime_ns
        return None

    def _failure(self, error: Exception) -> StoreError:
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
        is_current = self._version(connection) == len(self.migrations)
        connection.executescript(self.pragmas)
        # Versions up to 0.2 used WAL. The file cannot leave it until no other process has the file open.
        # TRUNCATE is no option: on Windows it keeps the journal open, and other programs' writes then fail.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = DELETE")
        if is_current:
            return
        with transaction(connection):
            for script in self.migrations[self._version(connection) :]:  # another process may have been first
                for statement in script.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(self.migrations)}")

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self.migrations):
            raise sqlite3.DatabaseError("a newer ask-google wrote it")
        return version


class Store(Database):
    """Spending, history and research runs."""

    file_name = "store.sqlite3"
    migrations = MIGRATIONS
    pragmas = "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON"
    _next_expiry = 0.0

    def erase(self, condition: str, *values: object) -> int:
        """Delete the exchanges and runs' questions that meet an SQL condition, and see that they leave the disk."""
        with self.connection() as connection:
            count = _delete(connection, condition, *values)
            if not _empty_wal(connection):
                raise StoreError(
                    f"Another program is reading {self.path}, so the deleted text is still on the disk.",
                    "Close that program, and run `ask-google history`, which finishes the job.",
                )
        return count

    def _maintain(self, connection: sqlite3.Connection) -> None:
        if time.monotonic() >= self._next_expiry:
            _expire(connection)
            self._next_expiry = time.monotonic() + EXPIRE_EVERY_S


def connect_to_existing(path: Path, options: str, wait_ms: int = 0) -> sqlite3.Connection:
    uri = f"file:{quote(os.fsencode(path), safe='')}?{options}"  # SQLite refuses what as_uri makes of a UNC path
    return sqlite3.connect(uri, uri=True, timeout=wait_ms / 1000, isolation_level=None)


def has_table(connection: sqlite3.Connection, name: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchall())


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Holds the write lock from the start, so that what is read stays true until the end. It may be nested."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def _expire(connection: sqlite3.Connection) -> None:
    cutoff = time.time() - HISTORY_DAYS * 86_400
    # Looking first keeps an ordinary start from needing the write lock.
    if any(
        connection.execute(f"SELECT 1 FROM {name} WHERE asked_at < ?", [cutoff]).fetchall() for name in _TEXT_TABLES
    ):
        _delete(connection, "asked_at < ?", cutoff)
    gone = [time.time() - (RUN_DAYS + 1) * 86_400]  # Google may count from a run's end
    if connection.execute("SELECT 1 FROM runs WHERE started_at < ?", gone).fetchall():
        connection.execute("DELETE FROM runs WHERE started_at < ?", gone)
    connection.execute("PRAGMA busy_timeout = 100")  # a question does not wait for a reader; the next run tries again
    _empty_wal(connection)


def _delete(connection: sqlite3.Connection, condition: str, *values: object) -> int:
    with transaction(connection):
        counts = {
            name: connection.execute(f"DELETE FROM {name} WHERE {condition}", values).rowcount for name in _TEXT_TABLES
        }
    return counts["exchanges"]


def _empty_wal(connection: sqlite3.Connection) -> bool:
    """While the file is still in WAL mode, deleted text stays until a checkpoint, which a reader can hold up."""
    is_held_up, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_held_up
