"""The stores of earlier releases, which are in WAL mode, open whole."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from typing import NamedTuple

import pytest

from ask_google.store.schema import MIGRATIONS
from tests.conftest import ask_json, cli, stored_bytes
from tests.store.conftest import VERSION_1, execute, total, usage
from tests.store.test_database import turns

VERSION_2 = f"""{VERSION_1} {MIGRATIONS[1]};
INSERT INTO reservations VALUES (1, date('now', 'localtime'), 0, 80, 4242, 0);
INSERT INTO runs (id, agent, status, started_at, reservation_id)
    VALUES ('v1_run', 'agent', 'running', strftime('%s'), 1);
INSERT INTO run_questions VALUES ('v1_run', strftime('%s'), 'Why?', '', '[]');
PRAGMA user_version = 2;
"""


class OldStore(NamedTuple):
    script: str
    searches: int
    questions_by_run: dict[str, str]


RELEASES = {
    "0.1.0": OldStore(VERSION_1, searches=3, questions_by_run={}),
    "0.2.0": OldStore(VERSION_2, searches=83, questions_by_run={"v1_run": "Why?"}),
}


def old_process(path, release):
    """Write a store as that release did, and keep it open as a running process would."""
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript(f"PRAGMA journal_mode = WAL; {RELEASES[release].script}")
    return closing(connection)


def journal_mode(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


def assert_intact(gemini, release):
    assert total()["searches"] == RELEASES[release].searches
    list_price = 0.5 + total()["assumed_searches"] * 0.014
    assert f"${list_price:.3f} + 1 of unknown price" in cli("usage").stdout
    assert "A.[1]\n\n1. [t](https://a.example)" in cli("history", "show", 7).stdout
    runs = json.loads(cli("research", "--list", "--json").stdout)
    assert {run["run_id"]: run["question"] for run in runs} == RELEASES[release].questions_by_run
    assert ask_json("--from", 7, "More?")["warnings"] == []
    assert turns(gemini.searches[0])[:2] == [("user", "<context>\nlog\n</context>\n\nQ?"), ("model", "A.")]


def test_released_migrations_never_change():
    assert hashlib.sha256("".join(MIGRATIONS[:2]).encode()).hexdigest()[:16] == "139085629fa53b5c"


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("was_killed", [False, True])
def test_an_old_store_opens_whole_and_leaves_wal(gemini, path, tmp_path, release, was_killed):
    old = tmp_path / path.name
    with old_process(old, release):
        if was_killed:
            # A killed process leaves everything in the -wal file.
            for suffix in ("", "-wal"):
                shutil.copy(f"{old}{suffix}", f"{path}{suffix}")
    if not was_killed:
        shutil.copy(old, path)
    assert_intact(gemini, release)
    assert journal_mode(path) != "wal"


@pytest.mark.parametrize("release", RELEASES)
def test_the_limit_counts_an_old_store_from_the_first_question(gemini, env, path, release):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=RELEASES[release].searches)
    with old_process(path, release):
        assert cli("ask", "-m", "flash", "q").exit_code == 4


@pytest.mark.parametrize("release", RELEASES)
def test_an_old_server_that_has_the_store_open_goes_on_sharing_it(gemini, path, release):
    with old_process(path, release) as server:
        assert_intact(gemini, release)
        server.execute("INSERT INTO spending VALUES (date('now', 'localtime', '-1 day'), 1, 100, 1, 1, 1, 0)")
        server.execute("REPLACE INTO reservations VALUES (NULL, date('now', 'localtime'), 0, 4, 4242, 1e12)")
        assert cli("history", "clear").exit_code == 0
        assert b"More?" not in stored_bytes()
    assert total()["searches"] == RELEASES[release].searches + 1 + 100 + 4
    assert journal_mode(path) != "wal"


def test_the_month_says_how_much_of_its_price_comes_from_an_outage_that_0_3_counted(path):
    """That release counted each of 68 failed requests as one reported search and 11 assumed ones."""
    execute(
        path,
        f"""{";".join(MIGRATIONS[:2])};
        INSERT INTO spending VALUES (date('now', 'localtime'), 17, 68, 0, 0, 0.952, 0);
        INSERT INTO reservations VALUES (NULL, date('now', 'localtime'), 0, 748, 0, 0);
        PRAGMA user_version = 2""",
    )
    first, second, *_ = cli("usage").stdout.splitlines()
    assert first == "This month: 816 searches, and $11.42 at list price."
    assert second == "Of that, $10.47 is for 748 assumed searches, which Google may not have billed."
    assert usage()["month"]["assumed_searches"] == 748
