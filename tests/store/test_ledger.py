"""The daily limit, and what counts against it."""

import asyncio
import json
import subprocess
import sys
import threading
from datetime import date

import pytest

from ask_google import Client, QuotaError, Search, Status
from tests.conftest import ask_json, cli, eventually, spawn
from tests.fakes.gemini import grounded, searching, without_metadata
from tests.fakes.server import HANG, Reply
from tests.store.test_database import execute

FOUR_SEARCHES = grounded().after(0.2, searching("a", "b", "c"))


@pytest.fixture
def path(home):
    (home / "state").mkdir()
    return home / "state" / "store.sqlite3"


def total():
    return json.loads(cli("usage", "--json").stdout)["total"]


def test_the_daily_limit(gemini, env, path):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=2)
    results = [cli("ask", "-m", "flash", "q") for _ in range(3)]
    assert ([each.exit_code for each in results], len(gemini.requests)) == ([0, 0, 4], 2)
    assert "Raise ASK_GOOGLE_DAILY_SEARCH_LIMIT" in results[2].stderr
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=0)
    ask_json("-m", "flash", "q")
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=2)
    execute(path, "UPDATE spending SET day = '2020-01-01'")
    assert cli("ask", "-m", "flash", "q").exit_code == 0


def test_the_limit_holds_within_a_process_when_the_store_is_damaged(gemini, env, path):
    path.write_bytes(b"not a database" * 100)
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=2)
    assert (cli("ask", "-j", 1, "--batch", "-", stdin="q\n" * 5).exit_code, len(gemini.searches)) == (4, 2)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_concurrent_calls_cannot_run_past_the_limit(gemini, path, is_damaged):
    if is_damaged:
        path.write_bytes(b"not a database" * 100)
    gemini.will(FOUR_SEARCHES)

    async def burst():
        async with Client(daily_search_limit=10) as client:
            return await asyncio.gather(*(client.ask("q", model="flash") for _ in range(200)), return_exceptions=True)

    assert sum(isinstance(result, QuotaError) for result in asyncio.run(burst())) == 197
    assert len(gemini.searches) == 3


def test_processes_cannot_run_past_the_limit(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=10)
    gemini.will(FOUR_SEARCHES.after(1.0))
    processes = [spawn("ask", "-m", "flash", "q") for _ in range(6)]
    for process in processes:
        process.communicate(timeout=120)
    assert sorted(process.returncode for process in processes) == [0, 0, 0, 4, 4, 4]
    assert total()["searches"] == 12


def test_a_question_that_only_reservations_hold_up_says_so_and_goes_on(gemini):
    release = threading.Event()
    gemini.will(grounded().after(release))

    def on_progress(event):
        if isinstance(event, Status) and "search limit is near" in event.message:
            release.set()

    async def both():
        async with Client(daily_search_limit=4) as client:
            await asyncio.gather(*(client.ask("q", model="flash", on_progress=on_progress) for _ in range(2)))

    asyncio.run(both())
    assert release.is_set()
    assert total()["searches"] == 2


def test_a_reservation_holds_others_up_until_their_deadline_and_counts_as_spent_after_a_kill(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=4)
    gemini.will(Reply([HANG]))
    with spawn("ask", "-m", "gemini-helium", "q") as process:
        eventually(lambda: gemini.searches, 60)
        env(ASK_GOOGLE_TIMEOUT_MS=3000)
        waited = cli("ask", "-m", "flash", "q")
        assert waited.exit_code == 5
        assert "search limit is near" in waited.stderr.splitlines()[-2]
        assert total()["searches"] == 0
        process.kill()
        eventually(lambda: total()["searches"] == 12)  # before it is reaped, and long before its deadline
    assert cli("ask", "-m", "flash", "q").exit_code == 4
    assert len(gemini.searches) == 1


def test_no_hedge_and_no_second_request_without_room(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=1, ASK_GOOGLE_HEDGE_MS=50)
    gemini.will(without_metadata().after(0.4))
    assert ask_json("-m", "flash", "q")["grounding_status"] == "no_sources"
    assert len(gemini.searches) == 1


def test_routing_costs_tokens_but_is_no_question(gemini):
    cli("route", "Welche Lizenz hat Qt?")
    assert total()["input_tokens"] == 100
    assert total()["questions"] == 0


def test_twenty_processes_at_once_lose_nothing():
    script = """
import asyncio
from ask_google.config.loader import load_config
from ask_google.models import Usage
from ask_google.store.ledger import Ledger, Reservation
async def main():
    ledger = Ledger(load_config().require())
    print(flush=True), input()
    for _ in range(10):
        await ledger.reserve(reservation := Reservation(), spent=0, in_flight=0)
        await ledger.record_usage(reservation, Usage(1, 2, 3, 0.5), questions=1)
    await ledger.close()
asyncio.run(main())
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(20)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate(timeout=60)
    (day,) = json.loads(cli("usage", "--json").stdout)["days"]
    assert day == {
        "day": date.today().isoformat(),
        "questions": 200,
        "searches": 200,
        "input_tokens": 400,
        "output_tokens": 600,
        "cost_usd": 100,
        "unpriced_questions": 0,
        "assumed_searches": 0,
    }


def test_at_the_limit_not_even_the_router_is_asked(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=1)
    ask_json("-m", "flash", "q")
    assert cli("ask", "Welche Lizenz hat Qt?").exit_code == 4
    assert gemini.routings == []


def test_a_question_that_is_cancelled_twice_is_recorded_before_the_client_closes(gemini):
    gemini.will(Reply([searching("a", "b"), HANG]))

    async def cancel_twice():
        async with Client() as client:
            searched = asyncio.Event()
            call = asyncio.create_task(
                client.ask("q", model="flash", on_progress=lambda event: isinstance(event, Search) and searched.set())
            )
            await searched.wait()
            while call.cancel():  # noqa: ASYNC110 (it is cancelled again at every turn of the loop)
                await asyncio.sleep(0)

    asyncio.run(cancel_twice())
    assert total()["searches"] == 2
