"""Hedges, stalls and the deadline, with the real SDK and the default delays, on a virtual clock.

A number among a reply's steps is a pause in seconds. `gemini.times` has the seconds at which each request was opened
and closed.
"""

import asyncio
import json
import subprocess
import sys
import time

import pytest

from ask_google.config.loader import load_config
from ask_google.errors import AuthError, DeadlineError
from ask_google.pipeline import Pipeline
from tests.answering.test_attempts import FLASH, PER_DAY
from tests.conftest import KEY, cli
from tests.fakes.gemini import event, failure, grounded, searching
from tests.fakes.server import CUT, HANG, Reply
from tests.fakes.virtual_time import ScriptedTransport, VirtualClock

THOUGHT = event(parts=[{"text": "Hm.", "thought": True}])


@pytest.fixture
def gemini(monkeypatch, env):
    env(GOOGLE_API_KEY=KEY, ASK_GOOGLE_INITIAL_RETRY_DELAY_MS=0)
    return ScriptedTransport(monkeypatch)


@pytest.fixture
def ask_at_once(monkeypatch):
    """Return a function that asks a number of questions together, on the virtual clock."""

    async def scenario(count, options):
        async with Pipeline(load_config().require()) as pipeline:
            return await asyncio.gather(*(pipeline.ask("q", {"model": "flash"} | options) for _ in range(count)))

    clock = VirtualClock(monkeypatch)

    def ask_together(count, **options):
        return clock.run(scenario(count, options))

    return ask_together


@pytest.fixture
def ask(ask_at_once):
    def ask_one(**options):
        (answer,) = ask_at_once(1, **options)
        return answer

    return ask_one


@pytest.mark.parametrize(
    ("model", "hedge_ms", "hedge_s"), [("flash", None, 15), ("flash-lite", None, 8), ("flash", 3000, 3)]
)
def test_a_silent_request_is_hedged_and_the_loser_closed_and_counted(gemini, ask, env, model, hedge_ms, hedge_s):
    env(ASK_GOOGLE_HEDGE_MS=hedge_ms)
    gemini.will(Reply([HANG]), grounded("Second.").after(1, searching("node lts"), 4))
    answer = ask(model=model)
    assert answer.text == "Second."
    assert answer.usage.searches == 1 + 3
    assert answer.diagnostics.notes == ("3 searches assumed",)
    assert answer.usage.cost_usd > 4 * 0.014
    assert gemini.times == [(0, hedge_s + 1), (hedge_s, hedge_s + 5)]


@pytest.mark.parametrize("second", [Reply([HANG]), PER_DAY, failure(409)])
def test_the_first_request_can_still_win(gemini, ask, second):
    gemini.will(grounded("First.").after(20), second)
    answer = ask()
    assert answer.text == "First."
    assert answer.warnings == ()
    assert len(gemini.exchanges) == 2


def test_a_hedge_winner_that_then_fails_is_retried(gemini, ask):
    gemini.will(Reply([HANG]), Reply([event("WRONG"), CUT]), grounded("Third."))
    assert ask().text == "Third."


@pytest.mark.parametrize(
    ("options", "hedge_ms"),
    [({"context": "a log"}, None), ({"model": FLASH}, 20), ({}, 0), ({"thinking": "medium"}, 20)],
)
def test_no_hedge_with_context_a_full_id_longer_thinking_or_when_off(gemini, ask, env, options, hedge_ms):
    env(ASK_GOOGLE_HEDGE_MS=hedge_ms)
    gemini.will(grounded().after(100))
    ask(**options)
    assert gemini.times == [(0, 100)]


@pytest.mark.parametrize(("stall_ms", "stall_s"), [(None, 30), (4000, 4)])
def test_a_stalled_stream_is_closed_and_retried(gemini, ask, env, stall_ms, stall_s):
    env(ASK_GOOGLE_STALL_MS=stall_ms)
    gemini.will(Reply([event("WRONG"), HANG]), grounded("Right."))
    assert ask().text == "Right."
    assert gemini.times == [(0, stall_s), (stall_s, stall_s)]


def test_the_deadline_ends_a_stream_that_trickles_and_the_search_is_still_counted(gemini, ask):
    gemini.will(Reply([event("x"), 7] * 100))
    with pytest.raises(DeadlineError):
        ask()
    assert gemini.times == [(0, 300)]
    assert json.loads(cli("usage", "--json").stdout)["total"]["searches"] == 3  # Its queries are unknown.


def test_a_refused_key_does_not_wait_for_the_silent_request(gemini, ask):
    gemini.will(Reply([HANG]), failure(403))
    with pytest.raises(AuthError):
        ask()
    assert gemini.times == [(0, 15), (15, 15)]


def test_an_abandoned_request_counts_as_the_likely_number_whatever_the_winner_made(gemini, ask):
    gemini.will(Reply([HANG]), grounded().after(searching(*"abcd")))
    assert ask().usage.searches == 3 + len([*"abcd", "node lts"])


def test_an_empty_event_does_not_win_the_race(gemini, ask):
    gemini.will(grounded("First.").after(20), Reply([event(""), HANG]))
    assert ask().text == "First."
    assert gemini.times == [(0, 20), (15, 20)]


def test_when_every_reply_is_slow_a_tenth_are_hedged(gemini, ask_at_once):
    gemini.will(grounded().after(60))
    ask_at_once(20)
    assert len(gemini.exchanges) == 22


@pytest.mark.parametrize("first", [event(""), searching("a"), THOUGHT], ids=["empty", "search", "thought"])
def test_a_long_silence_before_the_text_is_no_stall(gemini, ask, first):
    gemini.will(grounded().after(first, 119))
    ask()
    assert gemini.times == [(0, 119)]


@pytest.mark.parametrize(
    "repeated",
    [event(""), event(usageMetadata={"promptTokenCount": 9}), searching("a"), THOUGHT],
    ids=["empty", "usage", "search", "thought"],
)
@pytest.mark.parametrize(("opening", "stall_s"), [([], 120), ([event("WRONG")], 30)])
def test_events_that_bring_nothing_new_are_a_stall(gemini, ask, opening, stall_s, repeated):
    gemini.will(Reply([*opening, *[repeated, 7] * 100]), grounded("Right."))
    assert ask().text == "Right."
    assert gemini.times[0] == (0, stall_s)


def test_a_growing_token_count_is_progress(gemini, ask):
    thinking = []
    for tokens in range(1, 6):
        thinking += [29, event(usageMetadata={"thoughtsTokenCount": tokens})]
    gemini.will(grounded().after(event("So: "), *thinking))
    ask()
    assert gemini.times == [(0, 5 * 29)]


@pytest.mark.parametrize(
    ("ending", "closed_at"), [(CUT, 1), (HANG, 2), (b'data: {"usageMe', 1), (failure(500).steps[0], 1)]
)
def test_a_reply_that_reached_stop_is_complete_whatever_the_connection_does(gemini, ask, ending, closed_at):
    gemini.will(Reply([*grounded("Done.").steps, 1, ending]))
    answer = ask()
    assert answer.text == "Done."
    assert answer.grounding_status == "grounded"
    assert gemini.times == [(0, closed_at)]


def test_a_deadline_that_falls_after_stop_keeps_the_answer(gemini, ask, env):
    env(ASK_GOOGLE_TIMEOUT_MS=10_000)
    gemini.will(Reply([9, *grounded("Done.").steps, HANG]))
    answer = ask()
    assert answer.text == "Done."
    assert answer.grounding_status == "grounded"
    assert gemini.times == [(0, 10)]


def test_a_reply_that_we_stop_reading_is_closed_before_the_retry(gemini, ask):
    gemini.will(Reply([event("WRONG", "MALFORMED_RESPONSE"), HANG]), grounded("Right.").after(5))
    assert ask().text == "Right."
    assert gemini.times == [(0, 0), (0, 5)]


def test_the_first_request_does_not_wait_for_what_only_its_reply_needs(gemini):
    """The fake stays silent until the libraries have loaded, so they must load with no event to start them."""
    libraries = ["markdown_it", "genai_prices"]
    script = f"""
import asyncio, sys
from ask_google.config.loader import load_config
from ask_google.pipeline import Pipeline

async def main():
    async with Pipeline(load_config().require()) as pipeline:
        def print_loaded(event):
            print([name for name in {libraries} if name in sys.modules])
        asking = asyncio.create_task(pipeline.ask("q", {{"model": "flash"}}, print_loaded))
        while not all(name in sys.modules for name in {libraries}):
            await asyncio.sleep(0.01)
        asking.cancel()

asyncio.run(main())
"""
    gemini.will(Reply([HANG]))
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=True)
    loaded_before_request = result.stdout.splitlines()[0]
    assert loaded_before_request == "[]"


@pytest.mark.parametrize(
    ("ready_s", "head_steps", "expected_s"),
    [
        pytest.param(3, [2], 3, id="still in its handshakes"),
        pytest.param(5, [2], 6, id="awaiting its reply"),
        pytest.param(7, [2], 7, id="free"),
        pytest.param(5, [2, CUT], 6, id="cut"),
        pytest.param(5, [HANG], 9, id="silent"),
    ],
)
def test_a_question_waits_for_the_early_connection_only_if_that_beats_a_new_one(
    gemini, monkeypatch, env, ready_s, head_steps, expected_s
):
    env(GOOGLE_GEMINI_BASE_URL="https://gemini.test")
    gemini.next_handshakes_s = 4
    gemini.will(lambda request: Reply(head_steps, 404) if request.method == "HEAD" else grounded())

    async def scenario():
        async with Pipeline(load_config().require()) as pipeline:
            pipeline.start_connecting()
            await asyncio.sleep(ready_s)
            await pipeline.ask("q", {"model": "flash"})
            return round(time.monotonic())

    assert VirtualClock(monkeypatch).run(scenario()) == expected_s
