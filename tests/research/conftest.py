"""A fake research agent, polls that take no time, and helpers for running the command and reading the store."""

import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from ask_google.config.loader import load_config
from ask_google.research import polling
from ask_google.store.budget.daily_usage import total_of
from ask_google.store.budget.search_counter import days_since
from tests.conftest import KEY, cli
from tests.fakes.research import Research


@pytest.fixture
def agent(env):
    with Research() as server:
        env(GOOGLE_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL=server.url)
        yield server


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Make each pause between polls pass at once on a fake clock, and return the list of their lengths."""
    pauses_s = []

    async def sleep(seconds):
        pauses_s.append(seconds)
        await asyncio.sleep(0)

    def monotonic():
        return sum(pauses_s)

    monkeypatch.setattr(polling, "sleep", sleep)
    monkeypatch.setattr(polling, "monotonic", monotonic)
    return pauses_s


def research(*arguments, stdin=None):
    return cli("research", *arguments, stdin=stdin)


def research_json(*arguments, stdin=None):
    result = research("--json", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def days():
    return days_since(load_config().require(), date.min)


def spending():
    return total_of(days())


def sql(statement, *values):
    """Run one statement on the store, commit it, and return its rows."""
    path = load_config().require().state_folder / "store.sqlite3"
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def sql_value(query):
    """Return the value of a query that selects one column of exactly one row."""
    (row,) = sql(query)
    return row[0]
