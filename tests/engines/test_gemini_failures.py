"""What Gemini's refusals are taken for."""

import asyncio
from types import SimpleNamespace

import pytest

from ask_google import ask
from ask_google.client.client import Client
from ask_google.errors import AskGoogleError, QuotaError
from tests.fakes.gemini import failure, grounded, over_quota, over_spend_rate
from tests.fakes.server import Reply, html_reply, json_reply

HELP_ONLY = [{"@type": "type.googleapis.com/google.rpc.Help", "links": []}]
WORDS = "A reason that is new."


@pytest.mark.parametrize(
    ("reply", "retry_after_s"),
    [
        (over_spend_rate(), 60),
        (over_spend_rate("2s"), 2),
        (failure(429, "Spend-based rate limit exceeded.", details=HELP_ONLY), 60),
    ],
)
def test_the_spend_rate_limit_is_named_and_no_other_model_is_tried(gemini, reply, retry_after_s):
    gemini.will(reply, grounded())
    with pytest.raises(QuotaError, match="spend-based rate limit") as raised:
        ask("Compare Deno and Bun")
    error = raised.value
    assert error.code == "SPEND_RATE_LIMIT"
    assert error.retry_after_s == retry_after_s
    assert error.retryable is True
    assert len(gemini.requests) == 1


def test_the_spend_rate_limit_holds_back_every_model_until_its_time_is_up(gemini, monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("ask_google.answering.throttles.time", clock)
    gemini.will(over_spend_rate(), grounded())

    async def scenario():
        async with Client() as client:
            for clock.now, model in [(0, "flash"), (20, "flash-lite"), (59, "auto")]:
                with pytest.raises(QuotaError) as raised:
                    await client.ask("tell me about zebras and such", model=model)
                assert raised.value.code == "SPEND_RATE_LIMIT"
                assert raised.value.retry_after_s == 60 - clock.now
            assert len(gemini.requests) == 1
            clock.now = 60
            return await client.ask("q", model="flash-lite")

    assert asyncio.run(scenario()).sources


@pytest.mark.parametrize(
    "reply",
    [
        *(failure(status, WORDS, details=details) for status in (403, 429) for details in ((), HELP_ONLY)),
        *(json_reply(body, status) for status in (403, 429) for body in ({"error": WORDS}, {"message": WORDS})),
        Reply([WORDS.encode()], 429),
    ],
)
def test_a_refusal_that_we_cannot_classify_keeps_its_own_message(gemini, reply):
    gemini.will(reply)
    with pytest.raises(AskGoogleError, match=WORDS):
        ask("q", model="flash")


def test_an_unknown_quota_keeps_its_own_message(gemini):
    gemini.will(over_quota("ThingsPerFortnight"))
    with pytest.raises(QuotaError, match="Check your quota"):
        ask("q", model="flash")


@pytest.mark.parametrize("reply", [failure(413), html_reply("<html>nginx</html>", 413), Reply([], 413)])
def test_a_413_says_that_the_request_was_too_large(gemini, reply):
    gemini.will(reply)
    with pytest.raises(AskGoogleError, match="too large"):
        ask("q", model="flash")
    assert len(gemini.requests) == 1
