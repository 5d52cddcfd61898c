"""Under the default limits an outage spends little, and the first question after it is answered."""

import asyncio
import itertools
import json
from pathlib import Path
from random import Random

import pytest

from ask_google import Client
from ask_google.config.settings import LIKELY_SEARCHES
from tests.conftest import ask_json, cli
from tests.fakes.gemini import event, failure, grounded
from tests.fakes.server import CUT, HANG, Reply, html_reply

ERROR_EVENT = b'data: {"error": {"code": 503, "message": "High demand."}}\r\n\r\n'
ERRORS = [
    failure(500),
    failure(503),
    failure(504),
    html_reply("<p>Bad Gateway", 502),
    Reply([ERROR_EVENT]),
    Reply([event(""), ERROR_EVENT]),
]
BREAKS = [Reply([CUT]), Reply([]), Reply([event("Part"), CUT])]


def counted_searches():
    return json.loads(cli("usage", "--json").stdout)["total"]["searches"]


def run_a_batch_twice():
    Path("questions.txt").write_text("\n".join(f"question {number}" for number in range(60)), encoding="utf-8")
    for _ in range(2):
        assert cli("ask", "-m", "flash", "--batch", "questions.txt", "-o", "out.jsonl", "--yes").exit_code == 1


def assert_the_next_question_is_answered(gemini):
    gemini.will(grounded())
    assert ask_json("-m", "flash", "q")["grounding_status"] == "grounded"


def test_errors_spend_nothing_however_many_questions_meet_them(gemini):
    replies = itertools.cycle(ERRORS)
    gemini.will(lambda request: next(replies))
    run_a_batch_twice()

    async def ask_many():
        async with Client() as client:
            await asyncio.gather(*(client.ask("q", model="flash") for _ in range(100)), return_exceptions=True)

    asyncio.run(ask_many())
    assert len(gemini.searches) > 400
    assert counted_searches() == 0
    assert_the_next_question_is_answered(gemini)


@pytest.mark.parametrize("replies", [BREAKS, ERRORS + BREAKS], ids=["breaks", "errors and breaks"])
def test_only_the_requests_that_broke_off_count_and_each_as_the_likely_number(gemini, replies):
    random = Random(1)
    sent = []

    def fail_somehow(request):
        sent.append(random.choice(replies))
        return sent[-1]

    gemini.will(fail_somehow)
    run_a_batch_twice()
    broken = [reply for reply in sent if reply in BREAKS]
    assert broken
    assert counted_searches() == len(broken) * LIKELY_SEARCHES
    assert_the_next_question_is_answered(gemini)


def test_an_agent_that_gives_up_on_a_hundred_silent_questions_has_not_ended_the_day(gemini):
    gemini.will(Reply([HANG]))

    async def ask_and_cancel(client, count):
        expected = len(gemini.searches) + count
        calls = [asyncio.create_task(client.ask("q", model="flash")) for _ in range(count)]
        async with asyncio.timeout(60):
            while len(gemini.searches) < expected:  # noqa: ASYNC110 (the fake runs in another thread)
                await asyncio.sleep(0.01)
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)

    async def agent():
        async with Client(hedge_ms=0) as client:
            for _ in range(5):
                await ask_and_cancel(client, 20)

    asyncio.run(agent())
    assert counted_searches() == 100 * LIKELY_SEARCHES
    assert_the_next_question_is_answered(gemini)
