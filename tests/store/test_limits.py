"""The monthly limit, what `usage` says, and the limits while a file cannot be written."""

import asyncio
import itertools
import os
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from datetime import date
from unittest.mock import Mock

import pytest

from ask_google import Client, QuotaError
from ask_google.config.loader import load_config
from ask_google.store.budget.daily_usage import DailyUsage
from ask_google.store.budget.limits import tightest_budget
from ask_google.store.budget.pending import PendingDatabase
from ask_google.store.budget.search_counter import search_budget
from tests.conftest import ask_json, cli, posix_only
from tests.store.conftest import execute, total, usage

TODAY = date(2027, 3, 15)
DAYS = [
    DailyUsage("2027-02-28", searches=9000),
    DailyUsage("2027-03-01", searches=4500),
    DailyUsage("2027-03-15", searches=100),
]
REFUSE_WRITES = """
CREATE TRIGGER full BEFORE INSERT ON spending BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END
"""


@pytest.fixture
def spend(gemini, path):
    """Ask one question, and return a function that sets today's total."""
    ask_json("-m", "flash", "q")
    gemini.requests.clear()

    def set_total(searches, usd=0):
        execute(path, f"UPDATE spending SET searches = {searches}, cost_usd = {usd}")

    return set_total


@pytest.fixture
def break_files(path, monkeypatch):
    """Return a function that makes databases "full" or "newer", or has another connection run SQL that locks them."""
    monkeypatch.setattr("ask_google.store.database._LOCK_WAIT_MS", 20)
    monkeypatch.setattr("ask_google.store.database._READ_WAIT_MS", 20)

    def break_files(trouble, *names):
        for name in names:
            file = path.with_name(f"{name}.sqlite3")
            if trouble == "full":
                execute(file, REFUSE_WRITES)
            elif trouble == "newer":
                execute(file, "PRAGMA user_version = 99")
            else:
                connection = open_connections.enter_context(closing(sqlite3.connect(file)))
                connection.executescript(trouble)

    with ExitStack() as open_connections:
        yield break_files


# The last three hold an exclusive lock, a writer's lock and a reader's lock.
troubles = pytest.mark.parametrize(
    "trouble", ["full", "newer", "BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN; SELECT * FROM spending"]
)


@pytest.mark.parametrize(
    ("limits", "period", "left"),
    [
        ({}, "monthly", 400),
        ({"daily_search_limit": 1000}, "monthly", 400),
        ({"daily_search_limit": 200}, "daily", 100),
        ({"daily_search_limit": 0}, "monthly", 400),
        ({"monthly_search_limit": 0}, "daily", 900),
        ({"daily_search_limit": 1000, "monthly_search_limit": 5000}, "monthly", 400),
        ({"daily_search_limit": 10, "monthly_search_limit": 4600}, "monthly", 0),
    ],
)
def test_which_limit_applies(limits, period, left):
    budget = tightest_budget(load_config().require(**limits), DAYS, reserved=0, today=TODAY)
    assert budget.period == period
    assert budget.left == left


def test_with_both_limits_off_there_is_no_budget():
    settings = load_config().require(daily_search_limit=0, monthly_search_limit=0)
    assert tightest_budget(settings, DAYS, reserved=0, today=TODAY) is None


def test_the_monthly_limit_stops_questions_and_research(gemini, env, spend):
    env(ASK_GOOGLE_MONTHLY_SEARCH_LIMIT=100)
    spend(99)
    assert search_budget(load_config().require()).summary == "1 of this month's 100 is left"
    run = cli("research", "-y", "q")
    assert run.exit_code == 4
    assert cli("ask", "-m", "flash", "q").exit_code == 0
    refused = cli("ask", "-m", "flash", "q")
    assert refused.exit_code == 4
    assert len(gemini.requests) == 1
    assert "monthly limit of 100" in refused.stderr
    assert "Raise ASK_GOOGLE_MONTHLY_SEARCH_LIMIT" in run.stderr
    assert "Raise ASK_GOOGLE_MONTHLY_SEARCH_LIMIT" in refused.stderr


def test_a_refusal_says_what_raising_the_limit_can_cost(spend):
    spend(1000)
    assert "The list price of 1,000 searches is $14." in cli("ask", "-m", "flash", "q").stderr


@pytest.mark.parametrize(("searches", "list_price", "bill"), [(1000, 16.5, 2.5), (6000, 86.5, 16.5), (10, 0.14, 0)])
def test_usage_opens_with_the_month_with_and_without_the_free_searches(spend, path, searches, list_price, bill):
    spend(searches, list_price)
    # This day of last month must not count.
    execute(
        path, "INSERT INTO spending VALUES (date('now', 'localtime', 'start of month', '-1 day'), 1, 7, 1, 1, 9, 0)"
    )
    first, second, third, *_ = cli("usage", "--days", 1).stdout.splitlines()
    assert first == f"This month: {searches:,} searches, and ${list_price:.2f} at list price."
    assert f"5,000 free searches a month, the bill would be ${bill:.2f}. Prepay accounts may get none." in second
    assert "only this machine" in third
    assert usage()["month"] == {
        "searches": searches,
        "assumed_searches": 0,
        "free_searches": 5000,
        "likely_bill_usd": bill,
        "list_price_usd": list_price,
    }
    assert usage()["days"][-1]["cost_usd"] == list_price


def test_the_bill_with_the_free_searches_says_that_a_price_is_unknown(gemini):
    ask_json("-m", "gemini-unheard-of", "q")
    assert "the bill would be $0.00 + 1 of unknown price." in cli("usage").stdout


@troubles
@pytest.mark.parametrize("names", [["store"], ["store", "pending"]], ids=["store", "folder"])
def test_commands_share_the_limit_while_the_store_cannot_be_written(gemini, spend, break_files, trouble, names):
    spend(998)
    break_files(trouble, *names)
    assert [cli("ask", "-m", "flash", "q").exit_code for _ in range(3)] == [0, 0, 4]
    assert total()["searches"] == 1000


def test_commands_share_the_limit_when_the_state_folder_cannot_be_made(gemini, env, path):
    path.touch()
    env(ASK_GOOGLE_STATE_DIR=path / "below-a-file", ASK_GOOGLE_DAILY_SEARCH_LIMIT=2)
    assert [cli("ask", "-m", "flash", "q").exit_code for _ in range(3)] == [0, 0, 4]


@posix_only
def test_another_users_temporary_folder_is_neither_read_nor_written(gemini, spend, break_files, monkeypatch):
    break_files("full", "store", "pending")
    ask_json("-m", "flash", "q")
    with monkeypatch.context() as patch:
        patch.setattr(os, "getuid", lambda: -1)
        assert "unrecorded" in ask_json("-m", "flash", "q")["warnings"][0]
        assert total()["searches"] == 1
    assert total()["searches"] == 2


@troubles
def test_a_process_stops_at_the_limit_while_nothing_can_be_written(gemini, spend, break_files, trouble, monkeypatch):
    monkeypatch.setattr(tempfile, "gettempdir", Mock(side_effect=FileNotFoundError))
    spend(998)
    break_files(trouble, "store", "pending")
    result = cli("ask", "--batch", "-", "-m", "flash", stdin="a\nb\nc\nd\n")
    assert result.exit_code == 4
    assert len(gemini.searches) == 2
    assert "Spending may go unrecorded" in result.stderr


def test_the_last_total_is_remembered_when_the_store_becomes_unreadable(gemini, spend, path):
    spend(997)

    async def ask_until_refused():
        async with Client() as client:
            await client.ask("q", model="flash")
            path.write_bytes(b"not a database" * 100)
            for _ in range(3):
                await client.ask("q", model="flash")

    with pytest.raises(QuotaError):
        asyncio.run(ask_until_refused())
    assert len(gemini.searches) == 3


@pytest.mark.parametrize("model", ["flash", "auto"])
def test_a_damaged_pending_file_is_replaced(spend, path, model):
    path.with_name("pending.sqlite3").write_bytes(bytes(8192))
    assert ask_json("-m", model, "q")["warnings"] == []
    assert total()["searches"] == 2


def test_a_lock_is_waited_for_as_long_as_others_keep_writing(spend, path, break_files, monkeypatch):
    with closing(sqlite3.connect(path.with_name("pending.sqlite3"), check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        times = itertools.count(1)

        def change_until_the_fifth_look_and_then_unlock(database):
            modified_time = min(next(times), 5)
            if modified_time == 5:
                other.rollback()
            return modified_time

        monkeypatch.setattr(PendingDatabase, "_modified_time", change_until_the_fifth_look_and_then_unlock)
        assert ask_json("-m", "flash", "q")["warnings"] == []
