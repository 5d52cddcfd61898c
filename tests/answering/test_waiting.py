"""Hedges, stalls and the deadline."""

import json
import threading

import pytest

from ask_google.engines.gemini import targets
from tests.answering.test_attempts import FLASH, PER_DAY, fails
from tests.conftest import ask_json, cli
from tests.fakes.gemini import event, failure, grounded, searching
from tests.fakes.server import CUT, HANG, Reply


def test_a_silent_request_is_hedged_and_the_loser_closed_and_counted(gemini, env):
    env(ASK_GOOGLE_HEDGE_MS=300)
    # The winner finishes only once the loser's socket is closed.
    gemini.will(Reply([HANG]), lambda _: grounded("Second.").after(searching("node lts"), gemini.searches[0].closed))
    result = ask_json("-m", "flash", "q")
    assert (result["text"], result["usage"]["searches"]) == ("Second.", 2)
    assert result["usage"]["cost_usd"] > 0.028
    assert gemini.searches[0].closed.is_set()


@pytest.mark.parametrize("second", [Reply([HANG]), PER_DAY, failure(409)])
def test_the_first_request_can_still_win(gemini, env, second):
    env(ASK_GOOGLE_HEDGE_MS=300)
    hedged = threading.Event()
    gemini.will(grounded("First.").after(hedged, 0.1), lambda _: hedged.set() or second)
    result = ask_json("-m", "flash", "q")
    assert (result["text"], result["warnings"], len(gemini.searches)) == ("First.", [], 2)


def test_a_hedge_winner_that_then_fails_is_retried(gemini, env):
    env(ASK_GOOGLE_HEDGE_MS=300)
    gemini.will(Reply([HANG]), Reply([event("WRONG"), CUT]), grounded("Third."))
    assert ask_json("-m", "flash", "q")["text"] == "Third."


@pytest.mark.parametrize(
    ("options", "stdin", "hedge_ms"),
    [
        (["-m", "flash"], "a log", 20),
        (["-m", FLASH], None, 20),
        (["-m", "flash"], None, 0),
        (["-m", "flash", "--thinking", "medium"], None, 20),
    ],
)
def test_no_hedge_with_context_a_full_id_longer_thinking_or_when_off(gemini, env, options, stdin, hedge_ms):
    env(ASK_GOOGLE_HEDGE_MS=hedge_ms)
    gemini.will(grounded().after(0.2))
    assert ask_json(*options, "q", stdin=stdin)["diagnostics"]["attempts"] == 1


def test_a_stalled_stream_is_closed_and_retried(gemini, env):
    env(ASK_GOOGLE_STALL_MS=400)
    gemini.will(Reply([event("WRONG"), HANG]), grounded("Right."))
    assert ask_json("-m", "flash", "q")["text"] == "Right."
    assert gemini.searches[0].closed.wait(5)


def test_the_deadline_ends_a_stream_that_trickles_and_the_search_is_still_counted(gemini, env):
    ask_json("-m", "flash", "q")
    env(ASK_GOOGLE_TIMEOUT_MS=700)
    gemini.will(Reply([event("x"), 0.02] * 1000))
    assert fails("-m", "flash", "q")[0] == 5
    assert json.loads(cli("usage", "--json").stdout)["total"]["searches"] == 1 + 12  # its queries are unknown


def test_a_refused_key_does_not_wait_for_the_silent_request(gemini, env):
    env(ASK_GOOGLE_HEDGE_MS=100, ASK_GOOGLE_TIMEOUT_MS=10_000)
    gemini.will(Reply([HANG]), failure(403))
    assert cli("ask", "-m", "flash", "q").exit_code == 3


def test_an_abandoned_request_counts_as_the_searches_of_the_one_that_won(gemini, env):
    env(ASK_GOOGLE_HEDGE_MS=300)
    gemini.will(Reply([HANG]), grounded().after(searching("a", "b")))
    assert ask_json("-m", "flash", "q")["usage"]["searches"] == 2 * len(["a", "b", "node lts"])


def test_an_empty_event_does_not_win_the_race(gemini, env):
    env(ASK_GOOGLE_HEDGE_MS=300)
    hedged = threading.Event()
    gemini.will(grounded("First.").after(hedged, 0.3), lambda _: hedged.set() or Reply([event(""), HANG]))
    assert ask_json("-m", "flash", "q")["text"] == "First."


def test_when_every_reply_is_slow_a_tenth_are_hedged(gemini, env):
    env(ASK_GOOGLE_HEDGE_MS=50)
    gemini.will(grounded().after(0.5))
    assert cli("ask", "-m", "flash", "--batch", "-", stdin="q\n" * 20).exit_code == 0
    assert len(gemini.searches) == 22


@pytest.mark.parametrize("first", [event(""), searching("a"), event(parts=[{"text": "Hm.", "thought": True}])])
def test_a_long_silence_before_the_text_is_no_stall(gemini, env, first):
    env(ASK_GOOGLE_STALL_MS=300)
    gemini.will(grounded().after(first, 1.0))
    assert ask_json("-m", "flash", "q")["diagnostics"]["attempts"] == 1


@pytest.mark.parametrize(
    "repeated",
    [
        event(""),
        event(usageMetadata={"promptTokenCount": 9}),
        searching("a"),
        event(parts=[{"text": "Hm.", "thought": True}]),
    ],
)
@pytest.mark.parametrize("opening", [[], [event("WRONG")]])
def test_events_that_bring_nothing_new_are_a_stall(gemini, env, monkeypatch, opening, repeated):
    monkeypatch.setattr(targets, "_QUIET_S", 0.4)
    env(ASK_GOOGLE_STALL_MS=400, ASK_GOOGLE_TIMEOUT_MS=15_000)
    gemini.will(Reply([*opening, *[repeated, 0.05] * 1000]), grounded("Right."))
    assert ask_json("-m", "flash", "q")["text"] == "Right."


def test_a_growing_token_count_is_progress(gemini, env):
    env(ASK_GOOGLE_STALL_MS=1000)
    thinking = [step for n in range(1, 16) for step in (0.1, event(usageMetadata={"thoughtsTokenCount": n}))]
    gemini.will(grounded().after(event("So: "), *thinking))
    assert ask_json("-m", "flash", "q")["diagnostics"]["attempts"] == 1


@pytest.mark.parametrize("ending", [CUT, HANG, b'data: {"usageMe', *failure(500).steps])
def test_a_reply_that_reached_stop_is_complete_whatever_the_connection_does(gemini, env, ending):
    env(ASK_GOOGLE_STALL_MS=500)
    gemini.will(Reply([*grounded("Done.").steps, 0.05, ending]))
    assert ask_json("-m", "flash", "q")["answer"] == "Done.[1]"
    assert len(gemini.searches) == 1


def test_a_deadline_that_falls_after_stop_keeps_the_answer(gemini, monkeypatch):
    monkeypatch.setattr("ask_google.answering.attempts._LINGER_S", 60)
    gemini.will(grounded(), Reply([*grounded("Done.").steps, HANG]))
    ask_json("-m", "flash", "load the SDK")
    assert ask_json("-m", "flash", "--timeout", 2, "q")["answer"] == "Done.[1]"
