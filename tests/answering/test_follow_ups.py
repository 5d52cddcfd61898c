"""A follow-up that rewords an answer is not searched twice, and keeps that answer's sources."""

import json

import pytest

import ask_google
from tests.conftest import ask_json, cli
from tests.fakes.gemini import failure, grounded, routed, ungrounded
from tests.fakes.server import HANG, Reply, Script

REWORDING = routed(json.dumps({"asks_for": "rewording"}))
NEW_FACTS = routed(json.dumps({"asks_for": "new facts"}))


@pytest.fixture
def first(gemini, env):
    env(ASK_GOOGLE_MODEL="flash")
    answer = ask_json("latest Node?")
    gemini.requests.clear()
    return answer


def test_no_search_rewords_in_one_request_and_keeps_the_sources_from_turn_to_turn(gemini, first):
    gemini.will(ungrounded("Node 24 ist aktuell."))
    for _ in range(2):
        answer = ask_json("-c", "--no-search", "auf Deutsch")
        assert answer["answer"] == "Node 24 ist aktuell."
        assert answer["sources"] == first["sources"]
        assert answer["grounding_status"] == "sources_only"
        assert answer["warnings"] == []
        assert answer["usage"]["searches"] == 0
    assert len(gemini.requests) == 2
    assert not any("tools" in request.json for request in gemini.requests)
    assert "the earlier answer's sources" in cli("-c", "--no-search", "make it shorter").stdout


def test_rewording_does_not_make_an_unsourced_answer_look_sourced(gemini):
    gemini.will(ungrounded())
    earlier = ask_json("-m", "flash", "latest Node?")
    answer = ask_json("-c", "--no-search", "make it shorter")
    assert answer["sources"] == []
    assert answer["grounding_status"] == "not_searched"
    assert earlier["warnings"]
    assert answer["warnings"] == earlier["warnings"]


@pytest.mark.parametrize("option", [["--schema", "version"], ["--site", "a.example"], ["--since", "7d"]])
def test_no_search_refuses_what_it_would_ignore(gemini, option):
    assert f"--no-search does not go with {option[0]}" in cli("ask", "--no-search", *option, "q").stderr
    assert gemini.requests == []


@pytest.mark.parametrize(
    ("verdict", "options", "requests", "titles"),
    [
        (REWORDING, [], 1, ["nodejs.org"]),
        (REWORDING, ["--require-sources"], 1, ["nodejs.org"]),
        (NEW_FACTS, [], 2, ["new.example"]),
        # With no verdict, nothing is cited or spent.
        (routed("Hm."), [], 1, []),
        (failure(500), [], 1, []),
        (Reply([HANG]), [], 1, []),
        (failure(500), ["--require-sources"], 2, ["new.example"]),
    ],
)
def test_the_router_model_says_whether_to_ask_again(gemini, env, first, verdict, options, requests, titles):
    env(ASK_GOOGLE_ROUTER_TIMEOUT_MS=100 if HANG in verdict.steps else None)
    gemini.router = Script(verdict)
    gemini.will(ungrounded("短い答え。"), grounded(url="https://new.example", title="new.example"))
    answer = ask_json("-c", *options, "もっと短く")
    assert len(gemini.searches) == requests
    assert [source["title"] for source in answer["sources"]] == titles
    assert bool(answer["warnings"]) == (not titles)


@pytest.mark.parametrize(("stdin", "mode"), [("a new log", "hybrid"), (None, "local")])
def test_new_context_or_a_local_router_needs_no_verdict(gemini, env, first, stdin, mode):
    env(ASK_GOOGLE_ROUTER_MODE=mode)
    gemini.will(ungrounded())
    assert ask_json("-c", "and this?", stdin=stdin)["sources"] == []
    assert len(gemini.searches) == 2
    assert gemini.routings == []


def test_a_sourced_follow_up_needs_no_verdict(gemini, first):
    assert ask_json("-c", "and on Windows?")["grounding_status"] == "grounded"
    assert gemini.routings == []


def test_python_keeps_the_sources_of_an_earlier_answer(gemini):
    earlier = ask_google.ask("latest Node?", model="flash")
    gemini.will(ungrounded("24."))
    assert ask_google.ask("shorter", earlier=[earlier], without_search="chat").sources == earlier.sources
