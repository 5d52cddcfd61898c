"""Tests of the history, of prices, and of a store that is damaged, locked or from a newer release."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from ask_google.config.loader import load_config
from ask_google.engines.gemini.pricing import priced
from ask_google.engines.protocol import Tokens
from ask_google.pipeline import Pipeline
from tests.conftest import ask_json, cli, eventually, posix_only, stored_bytes
from tests.fakes.gemini import grounded
from tests.store.conftest import VERSION_1, execute


def turns(request):
    """Return the role and the text of each turn that a request sent."""
    return [(turn["role"], turn["parts"][0]["text"]) for turn in request.json["contents"]]


def questions():
    return [entry["question"] for entry in json.loads(cli("history", "--json").stdout)]


def test_follow_ups_send_earlier_turns_without_markers_and_search_again(gemini):
    gemini.will(grounded("One."), grounded("Other."), grounded("Two."), grounded("Three."))
    for arguments in (["first"], ["unrelated"], ["--from", 1, "second"], ["-c", "third"]):
        ask_json("-m", "flash", *arguments)
    assert turns(gemini.searches[-1]) == [
        ("user", "first"),
        ("model", "One."),
        ("user", "second"),
        ("model", "Two."),
        ("user", "third"),
    ]
    assert gemini.searches[-1].json["tools"] == [{"googleSearch": {}}]
    conversation = json.loads(cli("history", "show", "--json").stdout)
    assert [exchange["answer"] for exchange in conversation] == ["One.[1]", "Two.[1]", "Three.[1]"]


def test_nothing_to_continue(gemini):
    assert cli("ask", "-c", "q").exit_code == 2
    assert cli("ask", "--from", 10**30, "q").exit_code == 2
    assert gemini.requests == []


def test_history_is_optional_expires_and_can_be_cleared(gemini, env, path):
    for question in ("old", "private-question"):
        ask_json("-m", "flash", question)
    ask_json("--no-history", "-m", "flash", "unkept")
    cli("ask", "--batch", "-", stdin="batched")
    env(ASK_GOOGLE_HISTORY="false")
    ask_json("-m", "flash", "unkept")
    execute(path, f"UPDATE exchanges SET asked_at = {time.time() - 31 * 86400} WHERE question = 'old'")
    assert questions() == ["private-question"]
    cli("history", "clear")
    assert questions() == []
    assert b"private-question" not in stored_bytes()
    assert json.loads(cli("usage", "--json").stdout)["total"]["searches"] == 5


@posix_only
def test_the_store_is_private(gemini, home):
    ask_json("-m", "flash", "q")
    assert (home / "state").stat().st_mode & 0o777 == 0o700
    assert (home / "state/store.sqlite3").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("trouble", ["damaged", "newer", "no folder", "locked"])
def test_a_store_in_trouble_costs_only_a_warning_and_is_left_alone(gemini, env, path, trouble):
    execute(path, VERSION_1)
    with closing(sqlite3.connect(path)) as other:
        if trouble == "damaged":
            path.write_bytes(b"not a database" * 100)
        elif trouble == "no folder":
            env(ASK_GOOGLE_STATE_DIR=path / "below-a-file")
        elif trouble == "newer":
            other.execute("PRAGMA user_version = 99")
        before = path.read_bytes()
        if trouble == "locked":
            other.execute("BEGIN EXCLUSIVE")
        result = ask_json("-m", "flash", "q")
    assert result["grounding_status"] == "grounded"
    assert "cannot be used" in result["warnings"][0]
    assert path.read_bytes() == before


def test_prices():
    when = datetime(2027, 1, 2, tzinfo=UTC)
    assert priced("gemini-3.8-flash", Tokens(1000, 1000), 2, when).cost_usd == pytest.approx(0.037)
    assert priced("gemini-unheard-of", Tokens(1000, 1000), 2, when).cost_usd is None
    # This model has a price for tokens, but none for searches.
    assert priced("gemini-1.5-flash", Tokens(1000, 1000), 2, when).cost_usd is None


def test_an_unknown_price_is_not_zero(gemini):
    assert cli("ask", "-m", "gemini-unheard-of", "q").stdout.endswith("1 search · cost unknown\n")


def test_a_follow_up_leaves_out_the_oldest_exchanges_past_1_mb(gemini):
    ask_json("-m", "flash", "first", stdin="a " * 300_000)
    ask_json("-m", "flash", "-c", "second", stdin="b " * 300_000)
    ask_json("-m", "flash", "-c", "third")
    earlier_turn, last_turn = [text for role, text in turns(gemini.searches[-1]) if role == "user"]
    assert earlier_turn.endswith("\nsecond")
    assert last_turn.startswith("third")


def test_cached_tokens_cost_less(gemini):
    def cost(cached):
        gemini.will(grounded(usageMetadata={"promptTokenCount": 100_000, "cachedContentTokenCount": cached}))
        return ask_json("-m", "flash", "q")["usage"]["cost_usd"]

    assert cost(cached=90_000) < cost(cached=0) / 2


def test_expired_text_leaves_the_disk_while_another_process_has_the_store_open(gemini, path):
    ask_json("-m", "flash", "private-question")
    with closing(sqlite3.connect(path)) as server:
        server.executescript("UPDATE exchanges SET asked_at = 0")
        assert questions() == []
        assert b"private-question" not in stored_bytes()


def test_clearing_a_wal_file_is_an_error_while_a_reader_keeps_the_text_and_is_finished_later(gemini, path):
    ask_json("-m", "flash", "private-question")
    execute(path, "PRAGMA journal_mode = WAL")
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM exchanges").fetchall()
        result = cli("history", "clear")
        assert result.exit_code == 2
        assert "still on the disk" in result.stderr
        reader.execute("COMMIT")
        assert questions() == []
        assert b"private-question" not in stored_bytes()


def test_a_follow_up_stays_in_its_folder(gemini, monkeypatch, home):
    ask_json("-m", "flash", "why?", stdin="another project's log")
    monkeypatch.chdir(home)
    result = cli("ask", "-c", "more")
    assert result.exit_code == 2
    assert "--from" in result.stderr
    assert len(gemini.requests) == 1


def test_an_idle_server_erases_text_when_it_expires(gemini, path, monkeypatch):
    monkeypatch.setattr("ask_google.store.database.EXPIRE_EVERY_S", 0)
    monkeypatch.setattr("ask_google.store.budget.search_limiter.EXPIRE_EVERY_S", 0)
    ask_json("-m", "flash", "private-question")

    def has_no_exchanges():
        # The timeout lets this read wait for a commit to end.
        with closing(sqlite3.connect(path, timeout=20)) as connection:
            return not connection.execute("SELECT 1 FROM exchanges").fetchall()

    async def idle():
        async with Pipeline(load_config().require()) as pipeline:
            await pipeline.warm_up()
            await pipeline.ask("q", {"model": "flash"})
            execute(path, "UPDATE exchanges SET asked_at = 0")
            await asyncio.to_thread(eventually, has_no_exchanges)
            assert b"private-question" not in stored_bytes()

    assert b"private-question" in stored_bytes()
    asyncio.run(idle())


def test_a_search_finds_what_the_terminal_showed(gemini):
    gemini.will(grounded("It returns Vec<String> here."))
    ask_json("-m", "flash", "q")
    assert len(json.loads(cli("history", "--json", "--search", "vec<string>").stdout)) == 1
