"""Tests of how Gemini's refusals are classified and explained."""

import asyncio
import json

import pytest

from ask_google import ask
from ask_google.client.client import Client
from ask_google.errors import AskGoogleError, QuotaError
from tests.conftest import cli
from tests.fakes.gemini import failure, grounded, over_quota, over_spend_rate
from tests.fakes.server import Reply, html_reply, json_reply

HELP_ONLY = [{"@type": "type.googleapis.com/google.rpc.Help", "links": []}]
NEW_REASON = "A reason that is new."
OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."


class ManualClock:
    """Stands in for the `time` module, with a time that the test sets."""

    now = 0

    def monotonic(self):
        return self.now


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
    clock = ManualClock()
    monkeypatch.setattr("ask_google.answering.throttles.time", clock)
    gemini.will(over_spend_rate(), grounded())

    async def scenario():
        async with Client() as client:
            for now, model in [(0, "flash"), (20, "flash-lite"), (59, "auto")]:
                clock.now = now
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
        failure(403, NEW_REASON),
        failure(403, NEW_REASON, details=HELP_ONLY),
        failure(429, NEW_REASON),
        failure(429, NEW_REASON, details=HELP_ONLY),
        json_reply({"error": NEW_REASON}, 403),
        json_reply({"message": NEW_REASON}, 403),
        json_reply({"error": NEW_REASON}, 429),
        json_reply({"message": NEW_REASON}, 429),
        Reply([NEW_REASON.encode()], 429),
    ],
)
def test_a_refusal_that_we_cannot_classify_keeps_its_own_message(gemini, reply):
    gemini.will(reply)
    with pytest.raises(AskGoogleError, match=NEW_REASON):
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


@pytest.mark.parametrize("details", [(), HELP_ONLY], ids=["bare", "help link"])
@pytest.mark.parametrize(
    "arguments", [("ask", "Compare Deno and Bun"), ("check-env", "--live"), ("ask", "--batch", "-", "-j", 1)]
)
def test_a_free_tier_key_gets_the_billing_hint_after_one_request(gemini, details, arguments):
    gemini.will(failure(429, OVER_QUOTA, "RESOURCE_EXHAUSTED", details))
    result = cli(*arguments, stdin="one\ntwo\nthree\n" if "--batch" in arguments else None)
    assert result.exit_code == 4
    assert "Turn on billing" in result.output
    assert len(gemini.searches) == 1


def test_a_live_check_blames_billing_for_a_free_tier_key(gemini):
    gemini.will(failure(429, OVER_QUOTA))
    assert json.loads(cli("check-env", "--live", "--json").stdout)["live"]["at_fault"] == "billing"


def test_a_rate_limit_that_has_lost_its_details_is_still_retried(gemini):
    gemini.will(failure(429, f"{OVER_QUOTA}\n* Quota exceeded for metric: requests, limit: 10"), grounded())
    assert ask("q", model="flash").sources


@pytest.mark.parametrize(
    ("message", "can_be_raised"),
    [
        ("Your project has exceeded its monthly spending cap.", True),
        ("Your billing account has exceeded its monthly spending cap.", False),
    ],
)
def test_the_two_spending_caps_are_told_apart_in_googles_words(gemini, message, can_be_raised):
    gemini.will(failure(429, message))
    with pytest.raises(QuotaError, match=message) as raised:
        ask("q", model="flash")
    assert ("Raise the cap" in raised.value.hint) is can_be_raised


@pytest.mark.parametrize("reply", [over_quota("RequestsPerDay"), failure(429, OVER_QUOTA)])
def test_a_daily_quota_says_when_it_resets(gemini, reply):
    gemini.will(reply)
    assert "midnight Pacific time" in cli("ask", "-m", "flash", "q").stderr


@pytest.mark.parametrize(
    ("reply", "options", "is_named"),
    [
        (failure(400), ["--since", "7d"], True),
        (failure(400), [], False),
        (failure(400, "Thinking level MINIMAL is not supported"), ["--since", "7d"], False),
        (failure(409), ["--since", "7d"], False),
    ],
)
def test_an_unexplained_400_names_the_time_filter_if_there_was_one(gemini, reply, options, is_named):
    gemini.will(reply)
    result = cli("ask", "-m", "flash", *options, "q")
    assert result.exit_code == 1
    assert ("--since" in result.stderr) is is_named
