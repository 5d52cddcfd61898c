"""Upstream failures, through the real SDK and the real command."""

import asyncio
import json
from typing import NamedTuple

import pytest

from ask_google.client.client import Client
from ask_google.models import Status
from tests.conftest import KEY, ask_json, cli
from tests.fakes.gemini import event, failure, grounded, over_quota
from tests.fakes.server import CUT, HANG, Reply, html_reply

FLASH = "gemini-3.8-flash"
LITE = "gemini-3.5-flash-lite"
RESEARCH = "Compare Deno and Bun"
OVERLOADED = failure(503, "High demand.", "UNAVAILABLE")
PER_DAY = over_quota("RequestsPerDayPerProjectPerModel", "22s")
HELP_ONLY = [{"@type": "type.googleapis.com/google.rpc.Help", "links": []}]


class Failure(NamedTuple):
    exit_code: int
    text: str


def fails(*arguments):
    """Run `ask`, check that stderr has the same error as the JSON, and return that error."""
    result = cli("ask", "--json", *arguments)
    error = json.loads(result.stdout)["error"]
    assert result.stderr.splitlines()[-2:] == [f"[{error['category']}] {error['message']}", error["hint"]]
    return Failure(result.exit_code, f"{error['category']} {error['message']} {error['hint']}")


@pytest.mark.parametrize(
    "first",
    [
        failure(500),
        failure(504),
        failure(408),
        OVERLOADED,
        html_reply("<html>Bad gateway</html>", 502),
        Reply([]),
        Reply([CUT]),
        Reply([event("", "STOP")]),
        Reply([event("WRONG"), CUT]),
        Reply([event("WRONG")]),
        Reply([event("WRONG", "STOP"), *failure(499).steps]),
        Reply([event("WRONG"), *failure(400).steps]),
        Reply([event("WRONG"), b"data: {broken\r\n\r\n"]),
        Reply([b'data: {"candidates": 5}\r\n\r\n']),
        Reply([b'data: {"error": "text"}\r\n\r\n']),
        Reply([b"data: [1]\r\n\r\n"]),
        Reply([b": comment\r\n\r\n"]),
        Reply([event("WRONG", "MALFORMED_FUNCTION_CALL")]),
        over_quota("TokensPerMinute", "0.01s"),
    ],
)
def test_transient_failures_are_retried_and_leave_no_text(gemini, first):
    gemini.will(first, grounded("Right."))
    result = ask_json("-m", "flash", "q")
    assert result["answer"] == "Right.[1]"
    assert result["diagnostics"]["attempts"] == 2
    assert gemini.models == [FLASH] * 2


@pytest.mark.parametrize(
    ("reply", "exit_code", "words"),
    [
        (failure(400, "Bad.", details=[{"reason": "API_KEY_INVALID"}]), 3, "GOOGLE_API_KEY in the environment"),
        (failure(401, "Expected OAuth 2."), 3, "Replace it"),
        (failure(403, f"Key {KEY} leaked."), 3, "Key [redacted] leaked"),
        (failure(403, details=[{"reason": "SERVICE_DISABLED"}]), 3, "Enable the Generative Language API"),
        (failure(402), 4, "Add credit"),
        (failure(429, "Your prepayment credits are depleted."), 4, "Add credit"),
        (failure(429, "Exceeded its monthly spending cap."), 4, "Raise the cap"),
        (failure(429, "Quota and billing.", details=HELP_ONLY), 4, "free tier"),
        (PER_DAY, 4, "daily quota"),
        (over_quota("RequestsPerMinute", "1s", limit=0), 4, "no quota for"),
        (over_quota("RequestsPerMinute", "900s"), 4, "Try again in 900 s"),
        (failure(409, "Mentions quota and API key."), 1, "API_ERROR"),
        (failure(400, "User location is not supported.", "FAILED_PRECONDITION"), 1, "region"),
        (failure(400, "Thinking level MINIMAL is not supported for this model"), 1, "low works"),
        (Reply([b'data: {"promptFeedback": {"blockReason": "SAFETY"}}\r\n\r\n']), 1, "blocked the prompt (SAFETY)"),
        *[(Reply([event("Part"), event(finish=why)]), 1, why) for why in ("SAFETY", "RECITATION", "BRAND_NEW")],
        (Reply([event(finish="MAX_TOKENS")]), 1, "MAX_TOKENS"),
        (Reply([event(finish="TOO_MANY_TOOL_CALLS")]), 1, "too many searches"),
        (html_reply("<html>" + "Sign in " * 5000), 1, "HTML page"),
        (html_reply("<html>Blocked</html>", 403), 1, "HTML page"),
        (Reply([], 307, {"location": "/elsewhere"}), 1, "HTTP 307"),
        (Reply([event("x" * 1_100_000), event("x" * 1_100_000), HANG]), 1, "2,000,000"),
        (Reply([b"data: ", *[b"x" * 1_000_000] * 40, HANG]), 1, "32,000,000"),
    ],
)
def test_final_failures_take_one_request(gemini, reply, exit_code, words):
    gemini.will(reply)
    code, message = fails("-m", "flash", "q")
    assert code == exit_code
    assert len(gemini.requests) == 1
    assert words in message
    assert len(message) < 500


@pytest.mark.parametrize("retries", [0, 3])
def test_retries_are_counted(gemini, env, retries):
    env(ASK_GOOGLE_MAX_RETRIES=retries)
    gemini.will(failure(500))
    assert fails("-m", "flash", "q").exit_code == 1
    assert len(gemini.searches) == retries + 1


def test_a_garbled_answer_is_retried_once(gemini):
    gemini.will(Reply([event("x", "MALFORMED_RESPONSE")]))
    assert fails("-m", "flash", "q").exit_code == 1
    assert len(gemini.searches) == 2


def test_a_rate_limit_is_waited_out_and_shown(gemini):
    gemini.will(over_quota("RequestsPerMinute", "1s"), grounded())
    result = cli("ask", RESEARCH)
    assert "retrying in 1.0 s" in result.stderr
    assert gemini.models == [FLASH, FLASH]
    assert gemini.searches[1].time - gemini.searches[0].time >= 0.99


def test_concurrent_questions_share_a_rate_limit_wait(gemini):
    gemini.will(over_quota("RequestsPerMinute", "0.5s"), grounded())

    async def both():
        async with Client() as client:
            waiting = asyncio.Event()

            def listen(progress):
                if isinstance(progress, Status) and "retrying" in progress.message:
                    waiting.set()

            first = asyncio.create_task(client.ask("one", model="flash", on_progress=listen))
            await waiting.wait()
            await asyncio.gather(first, client.ask("two", model="flash"))

    asyncio.run(both())
    refused, second, third = gemini.searches
    assert second.time - refused.time >= 0.49
    assert third.time - refused.time >= 0.49


@pytest.mark.parametrize("trouble", [OVERLOADED, PER_DAY, over_quota("PerMinute", "900s"), failure(429)])
def test_auto_fails_over_and_says_so(gemini, trouble):
    gemini.will(trouble, grounded())
    result = ask_json(RESEARCH)
    assert gemini.models == [FLASH, LITE]
    assert "so the question went to flash-lite" in result["warnings"][0]
    assert result["diagnostics"]["model"] == "flash-lite"


def test_both_tiers_out_of_quota(gemini):
    gemini.will(PER_DAY)
    assert fails(RESEARCH).exit_code == 4
    assert gemini.models == [FLASH, LITE]


def test_a_missing_default_model_gives_way_to_its_alias(gemini):
    gemini.will(failure(404), grounded())
    assert "gemini-flash-lite-latest was used" in ask_json("-m", "flash-lite", "q")["warnings"][0]
    assert gemini.models == [LITE, "gemini-flash-lite-latest"]


@pytest.mark.parametrize("model", ["flash", FLASH])
def test_a_missing_model_that_the_user_chose_fails(gemini, env, model):
    env(ASK_GOOGLE_MODEL_FLASH=FLASH)
    gemini.will(failure(404))
    assert "Choose a current one" in fails("-m", model, "q").text
    assert gemini.models == [FLASH]


def test_max_tokens_gives_the_partial_answer_marked(gemini):
    gemini.will(Reply([event("```py\nx = "), event("", "MAX_TOKENS")]))
    output = cli("ask", "-m", "flash", "latest Node").stdout
    assert "cut off" in output.partition("```py\nx =\n```\n")[0]
    assert len(gemini.searches) == 1


def test_the_wait_before_a_retry_doubles(gemini, env):
    env(ASK_GOOGLE_INITIAL_RETRY_DELAY_MS=100)
    gemini.will(failure(500), failure(500), grounded())
    ask_json("-m", "flash", "q")
    first, second, third = (request.time for request in gemini.searches)
    assert second - first >= 0.1
    assert third - second >= 0.2
