"""The SQLite file that holds spending and history."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tenacity

from ask_google.config.settings import Settings
from ask_google.errors import ConfigError
from ask_google.store.schema import MIGRATIONS

HISTORY_DAYS = 30
RUN_DAYS = 55  # as long as Google keeps a research run
EXPIRE_EVERY_S = 600
_LOCK_WAIT_MS = 2000
_NO_WAIT_S = 30
_TEXT_TABLES = ("exchanges", "run_questions")  # each has an `id` and an `asked_at`


class StoreError(ConfigError):
    """The store cannot be used. On the way to an answer this is only a warning."""


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        self.path: Path = settings.state_folder / "store.sqlite3"
        self._connection: sqlite3.Connection | None = None
        self._no_wait_until = 0.0
        self._next_expiry = 0.0

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """The connection, on which each statement commits by itself."""
        if self._connection and self._connection.in_transaction:  # whoever began it reports any failure
            yield self._connection
            return
        # After a failure, a queue of callers must not each wait out the same lock.
        wait_ms = 0 if time.monotonic() < self._no_wait_until else _LOCK_WAIT_MS
        try:
            self._connection = self._connection or self._open(wait_ms)
            if time.monotonic() >= self._next_expiry:
                _expire(self._connection)
                self._next_expiry = time.monotonic() + EXPIRE_EVERY_S
            self._connection.execute(f"PRAGMA busy_timeout = {wait_ms}")
            yield self._connection
        except (sqlite3.Error, OSError) as error:
            self._no_wait_until = time.monotonic() + _NO_WAIT_S
            self.close()
            raise StoreError(
                f"The store {self.path} cannot be used: {error}.",
                "Check its permissions; if it is damaged, move it away and a new one is made.",
            ) from error

    def erase(self, condition: str, *values: object) -> int:
        """Delete the exchanges and runs' questions that meet an SQL condition, and see that they leave the disk."""
        with self.connection() as connection:
            count = _delete(connection, condition, *values)
            if not _finish_erasing(connection):
                raise StoreError(
                    f"Another program is reading {self.path}, so the deleted text is still on the disk.",
                    "Close that program, and run `ask-google history`, which finishes the job.",
                )
        return count

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self, wait_ms: int) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        connection = sqlite3.connect(self.path, timeout=wait_ms / 1000, isolation_level=None, check_same_thread=False)
        try:
            # Switching to WAL fails at once, whatever the timeout, while another process does the same.
            tenacity.Retrying(
                retry=tenacity.retry_if_exception(_is_busy),
                stop=tenacity.stop_after_delay(wait_ms / 1000),
                wait=tenacity.wait_random(0.001, 0.02),
                reraise=True,
            )(_set_up, connection)
        except sqlite3.Error:
            connection.close()
            raise
        return connection


def _is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Holds the write lock from the start, so that what is read stays true until the end. It may be nested."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise sqlite3.DatabaseError("a newer ask-google wrote it")
    return version


def _set_up(connection: sqlite3.Connection) -> None:
    is_current = _version(connection) == len(MIGRATIONS)
    connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")
    if is_current:
        return
    connection.execute("PRAGMA journal_mode = WAL")
    with transaction(connection):
        for script in MIGRATIONS[_version(connection) :]:  # another process may have been first
            for statement in script.split(";"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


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
    _finish_erasing(connection)


def _delete(connection: sqlite3.Connection, condition: str, *values: object) -> int:
    with transaction(connection):
        counts = {
            name: connection.execute(f"DELETE FROM {name} WHERE {condition}", values).rowcount for name in _TEXT_TABLES
        }
        if any(counts.values()):
            connection.execute("INSERT INTO pending_erasures VALUES (?)", [time.time()])
    return counts["exchanges"]


def _finish_erasing(connection: sqlite3.Connection) -> bool:
    """Deleted text stays in the file and its log until a checkpoint, which a reader can hold up."""
    (last,) = connection.execute("SELECT max(rowid) FROM pending_erasures").fetchone()
    if last is None:
        return True
    is_held_up, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if not is_held_up:
        connection.execute("DELETE FROM pending_erasures WHERE rowid <= ?", [last])
    return not is_held_up
