"""Reserving searches, and what counts against the limits."""

import asyncio
import json
import subprocess
import sys
import threading
from collections import Counter
from datetime import date

import pytest

from ask_google import Answer, Client, QuotaError, Search, Status
from ask_google.config.settings import LIKELY_SEARCHES
from ask_google.store.budget.limits import SEARCHES_PER_REQUEST
from ask_google.store.budget.liveness import LivenessLock
from tests.conftest import ask_json, cli, eventually, spawn
from tests.fakes.gemini import grounded, searching, without_metadata
from tests.fakes.server import CUT, HANG, Reply
from tests.store.conftest import execute, total

# The tool call lists eleven queries, and the grounding metadata one more.
TWELVE_SEARCHES = grounded().after(0.2, searching(*"abcdefghijk"))


def test_the_daily_limit(gemini, env, path):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=2)
    results = [cli("ask", "-m", "flash", "q") for _ in range(3)]
    assert [result.exit_code for result in results] == [0, 0, 4]
    assert len(gemini.requests) == 2
    assert "Raise ASK_GOOGLE_DAILY_SEARCH_LIMIT" in results[2].stderr
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=0)
    ask_json("-m", "flash", "q")
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=2)
    execute(path, "UPDATE spending SET day = '2020-01-01'")
    assert cli("ask", "-m", "flash", "q").exit_code == 0


def test_the_limit_holds_within_a_process_when_the_store_is_damaged(gemini, env, path):
    path.write_bytes(b"not a database" * 100)
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=2)
    assert cli("ask", "-j", 1, "--batch", "-", stdin="q\n" * 5).exit_code == 4
    assert len(gemini.searches) == 2


@pytest.mark.parametrize("is_damaged", [False, True])
def test_concurrent_calls_cannot_run_past_the_limit(gemini, path, is_damaged):
    if is_damaged:
        path.write_bytes(b"not a database" * 100)
    gemini.will(TWELVE_SEARCHES)

    async def burst():
        async with Client(daily_search_limit=30) as client:
            return await asyncio.gather(*(client.ask("q", model="flash") for _ in range(200)), return_exceptions=True)

    refusals = [result for result in asyncio.run(burst()) if isinstance(result, QuotaError)]
    assert len(refusals) == 197
    assert len(gemini.searches) == 3


def test_processes_cannot_run_past_the_limit(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=30)
    gemini.will(TWELVE_SEARCHES.after(1.0))
    processes = [spawn("ask", "-m", "flash", "q") for _ in range(6)]
    for process in processes:
        process.communicate(timeout=120)
    assert sorted(process.returncode for process in processes) == [0, 0, 0, 4, 4, 4]
    assert total()["searches"] == 36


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
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=3)
    gemini.will(Reply([HANG]))
    with spawn("ask", "-m", "gemini-helium", "q") as process:
        eventually(lambda: gemini.searches)
        env(ASK_GOOGLE_TIMEOUT_MS=3000)
        waited = cli("ask", "-m", "flash", "q")
        assert waited.exit_code == 5
        assert "search limit is near" in waited.stderr.splitlines()[-2]
        assert total()["searches"] == 0
        process.kill()
        # The searches count before the process is reaped, and long before its deadline.
        eventually(lambda: total()["searches"] == 3)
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
from ask_google.store.budget.search_limiter import Reservation, SearchLimiter
async def main():
    limiter = SearchLimiter(load_config().require())
    print("ready", flush=True)
    input()  # All the processes go on at the same moment.
    for _ in range(10):
        reservation = Reservation()
        await limiter.reserve(reservation, spent=0, in_flight=0)
        usage = Usage(searches=1, input_tokens=2, output_tokens=3, cost_usd=0.5)
        await limiter.record_usage(reservation, usage, questions=1)
    await limiter.close()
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
        searched = asyncio.Event()

        def on_progress(event):
            if isinstance(event, Search):
                searched.set()

        async with Client() as client:
            call = asyncio.create_task(client.ask("q", model="flash", on_progress=on_progress))
            await searched.wait()
            # The call is cancelled again at every turn of the event loop.
            while not call.done():
                call.cancel()
                await asyncio.sleep(0)

    asyncio.run(cancel_twice())
    assert total()["searches"] == 3
    assert total()["assumed_searches"] == 1


def test_no_question_that_fits_is_refused_however_many_come_at_once(gemini):
    async def burst():
        async with Client(daily_search_limit=40) as client:
            return await asyncio.gather(*(client.ask("q", model="flash") for _ in range(50)), return_exceptions=True)

    assert Counter(map(type, asyncio.run(burst()))) == {Answer: 40, QuotaError: 10}


def test_questions_that_each_wait_to_retry_do_not_wait_for_each_other(gemini, env):
    gemini.will(Reply([0.2, searching(*"abcdefghijk"), CUT]))

    async def both():
        async with Client(daily_search_limit=20, timeout_ms=20_000) as client:
            return await asyncio.gather(*(client.ask("q", model="flash") for _ in range(2)), return_exceptions=True)

    assert [type(result) for result in asyncio.run(both())] == [QuotaError] * 2
    assert total()["searches"] == 22


def test_a_lock_and_not_a_process_id_shows_life_and_no_lock_file_is_left(gemini, path):
    """A process id would not do, because a process on another host may share the state folder."""
    ask_json("-m", "flash", "q")
    lock = LivenessLock(path.parent)
    spent = 2
    row = f"'{lock.name}', '{date.today()}', {spent}, {SEARCHES_PER_REQUEST}"
    execute(path.with_name("pending.sqlite3"), f"INSERT INTO open_searches VALUES ({row})")
    # Each count is read twice, to show that reading does not change it.
    for _ in range(2):
        assert total()["searches"] == 1 + spent
    # A kill drops the lock, but leaves its file.
    lock.release()
    (path.parent / lock.name).touch()
    for _ in range(2):
        assert total()["searches"] == 1 + spent + LIKELY_SEARCHES
    assert list(path.parent.glob("*.lock")) == []
