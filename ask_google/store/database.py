"""The SQLite file that holds spending and history. Its schema version is `PRAGMA user_version`."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tenacity

from ask_google.config.settings import Settings
from ask_google.errors import ConfigError

SCHEMA_VERSION = 1
HISTORY_DAYS = 30
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS spending (
    day TEXT PRIMARY KEY,
    questions INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    unpriced_questions INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS exchanges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    follows INTEGER,
    asked_at REAL NOT NULL,
    question TEXT NOT NULL,
    text TEXT NOT NULL,
    cited_text TEXT NOT NULL,
    sources TEXT NOT NULL,
    context TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS exchanges_by_time ON exchanges (asked_at);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_LOCK_WAIT_MS = 2000
_IMPATIENT_S = 30


class StoreError(ConfigError):
    """The store cannot be used. On the way to an answer this is only a warning."""


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        self.path: Path = settings.state_folder / "store.sqlite3"
        self._connection: sqlite3.Connection | None = None
        self._impatient_until = 0.0

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """The connection, on which each statement commits by itself."""
        # After a failure, a queue of callers must not each wait out the same lock.
        wait_ms = 0 if time.monotonic() < self._impatient_until else _LOCK_WAIT_MS
        try:
            self._connection = self._connection or self._open(wait_ms)
            self._connection.execute(f"PRAGMA busy_timeout = {wait_ms}")
            yield self._connection
        except (sqlite3.Error, OSError) as error:
            self._impatient_until = time.monotonic() + _IMPATIENT_S
            self.close()
            raise StoreError(
                f"The store {self.path} cannot be used: {error}.",
                "Check its permissions; if it is damaged, move it away and a new one is made.",
            ) from error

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


def _set_up(connection: sqlite3.Connection) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > SCHEMA_VERSION:
        raise sqlite3.DatabaseError("a newer ask-google wrote it")
    connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
    if version == 0:
        connection.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA}")
    expired = ("FROM exchanges WHERE asked_at < ?", [time.time() - HISTORY_DAYS * 86_400])
    # Looking first keeps an ordinary start from needing the write lock.
    if connection.execute(f"SELECT 1 {expired[0]}", expired[1]).fetchall():
        connection.execute(f"DELETE {expired[0]}", expired[1])
