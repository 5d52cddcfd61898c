"""The store's tables, as a list of migrations. `PRAGMA user_version` counts those that a file has had.

- `spending` has a row for each day, with the searches that Google reported.
- `reservations` has the searches that are assumed instead. Each row counts as `spent + reserved` for as long as it
  exists. Only release 0.2 used the columns `pid` and `expires_at`.
- `exchanges` is the history, and `latest_exchanges` says which exchange came last in each folder.
- `runs` has the research runs, and `run_questions` has their text until the report enters the history.
- `pending_erasures` is no longer used.
"""

# A released migration never changes, not even in its comments, because users' files have already had it.
MIGRATIONS = (
    """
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
    CREATE INDEX IF NOT EXISTS exchanges_by_time ON exchanges (asked_at)
    """,
    """
    ALTER TABLE exchanges ADD COLUMN grounding_status TEXT; -- NULL from version 1, which did not keep it
    ALTER TABLE exchanges ADD COLUMN cut_off INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE exchanges ADD COLUMN warnings TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE exchanges ADD COLUMN attachments TEXT NOT NULL DEFAULT '[]'; -- names only
    CREATE TABLE latest_exchanges (
        folder BLOB PRIMARY KEY, -- a path need not be valid text
        exchange_id INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE
    );
    CREATE INDEX latest_exchanges_by_id ON latest_exchanges (exchange_id);
    CREATE TABLE reservations (
        id INTEGER PRIMARY KEY,
        day TEXT NOT NULL,
        spent INTEGER NOT NULL, -- by the question's finished requests
        reserved INTEGER NOT NULL, -- for its open ones
        pid INTEGER NOT NULL,
        expires_at REAL NOT NULL
    );
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT UNIQUE, -- NULL until Google has given one
        agent TEXT NOT NULL,
        status TEXT NOT NULL,
        started_at REAL NOT NULL,
        ended_at REAL,
        digest TEXT, -- of the request, until the run ends
        reservation_id INTEGER, -- NULL once settled, and for a run that was started elsewhere
        is_private INTEGER NOT NULL DEFAULT 0, -- started with the history off
        destination TEXT, -- JSON, until the report is written there
        exchange_id INTEGER REFERENCES exchanges ON DELETE SET NULL
    );
    CREATE TABLE run_questions ( -- until the report enters the history
        id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
        asked_at REAL NOT NULL,
        question TEXT NOT NULL,
        context TEXT NOT NULL,
        attachments TEXT NOT NULL
    );
    CREATE TABLE pending_erasures (deleted_at REAL NOT NULL) -- deleted text that may still be in the log file
    """,
)
