"""Fixtures and helpers for looking into the store, and the store as release 0.1.0 wrote it."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.conftest import cli

VERSION_1 = """
CREATE TABLE spending (day TEXT PRIMARY KEY, questions INTEGER NOT NULL, searches INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cost_usd REAL NOT NULL,
    unpriced_questions INTEGER NOT NULL);
CREATE TABLE exchanges (id INTEGER PRIMARY KEY AUTOINCREMENT, follows INTEGER, asked_at REAL NOT NULL,
    question TEXT NOT NULL, text TEXT NOT NULL, cited_text TEXT NOT NULL, sources TEXT NOT NULL, context TEXT NOT NULL);
INSERT INTO spending VALUES (date('now', 'localtime'), 2, 3, 40, 50, 0.5, 1);
INSERT INTO exchanges VALUES (7, NULL, strftime('%s'), 'Q?', 'A.', 'A.[1]', '[[1, "t", "https://a.example"]]', 'log');
PRAGMA user_version = 1;
"""


@pytest.fixture
def path(home):
    """Return the path of the store, whose folder exists but which does not exist yet."""
    (home / "state").mkdir()
    return home / "state" / "store.sqlite3"


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def usage():
    return json.loads(cli("usage", "--json").stdout)


def total():
    """Return the last 30 days' totals, as `usage --json` prints them."""
    return usage()["total"]
