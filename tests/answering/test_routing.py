import json

import pytest

from ask_google.answering.routing_rules import classify
from ask_google.models import Question, Turn
from tests.bench.router import QUESTIONS, rows_of, score
from tests.conftest import ask_json, cli, sent_text
from tests.fakes.gemini import failure, over_quota, routed
from tests.fakes.server import HANG, Reply, Script

UNCLEAR = "Welche Lizenz hat Qt?"


def route(*arguments, stdin=None):
    result = cli("route", "--json", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("text", "tier"),
    [
        ("What is the latest Node LTS?", "flash-lite"),
        ("17 * (23 + 4)", "flash-lite"),
        ("Compare the latest Deno and Bun", "flash"),
        ("What changed in React 19?", "flash"),
        ("ImportError: no module named yaml", "flash"),
        ("Who founded the company that makes Redis?", None),
        ("When was the creator of the Go mascot born?", None),
        ("最新的 Node default 版本", None),
        (UNCLEAR, None),
    ],
)
def test_local_rules(text, tier):
    choice = classify(Question(text=text))
    chosen_tier = choice.tier if choice else None
    assert chosen_tier == tier


NAME_WORDS = ["flag", "command", "option", "parameter", "argument", "annotation", "error code", "url", "syntax"]


@pytest.mark.parametrize("word", [*NAME_WORDS, "version", "size"])
@pytest.mark.parametrize(
    "form",
    [
        "npm install returned with {} 255",
        "sh: illegal {} -o pipefail",
        "pass a {} to a ViewModel in Compose",
        "Changing the {} in Gradle",
    ],
)
def test_a_keyword_in_a_task_or_an_error_message_decides_nothing(form, word):
    assert classify(Question(text=form.format(word))) is None


@pytest.mark.parametrize("word", NAME_WORDS)
@pytest.mark.parametrize("form", ["Which {} makes curl follow redirects?", "jq {} for raw output"])
def test_a_question_that_plainly_asks_for_a_name_goes_to_flash_lite(form, word):
    assert classify(Question(text=form.format(word))).tier == "flash-lite"


@pytest.mark.parametrize("word", NAME_WORDS)
def test_a_name_word_in_the_middle_of_a_phrase_decides_nothing(word):
    assert classify(Question(text=f"Apache {word} redirect loop")) is None


def test_the_rules_meet_their_targets_on_the_tuning_set():
    result = score(rows_of(QUESTIONS / "tuning.tsv"))
    assert result.decided >= 0.75
    assert result.agreed >= 0.95


def test_a_follow_up_is_classified_with_the_question_before_it():
    question = Question(
        text="and on Windows?", earlier=(Turn("user", "How do I build the latest Rust?"), Turn("model", "…"))
    )
    assert classify(question).tier == "flash"


def test_a_local_decision_needs_no_key():
    assert route("latest", "Node") == {
        "model": "flash-lite",
        "model_id": "gemini-3.5-flash-lite",
        "decided_by": "local",
        "reason": "it asks for a version or a date",
        "duration_ms": 0,
    }
    assert route("latest Node", stdin="a log")["model"] == "flash"
    assert "No API key" in route(UNCLEAR)["reason"]


def test_the_router_model_decides_the_rest_without_searching(gemini):
    gemini.router = Script(routed("flash-lite"))
    assert route(UNCLEAR)["decided_by"] == "model"
    (request,) = gemini.requests
    assert request.path == "/v1beta/models/gemini-3.5-flash-lite:generateContent"
    assert "tools" not in request.json
    assert request.json["generationConfig"]["responseMimeType"] == "application/json"
    result = ask_json(UNCLEAR)
    assert gemini.models == ["gemini-3.5-flash-lite"]
    assert result["usage"]["input_tokens"] == 200


@pytest.mark.parametrize("reply", [failure(500), Reply([HANG]), routed("nonsense"), routed('{"model": ["pro"]}')])
def test_a_router_that_fails_gives_the_fallback_tier(gemini, env, reply):
    env(ASK_GOOGLE_ROUTER_TIMEOUT_MS=500, ASK_GOOGLE_ROUTER_FALLBACK_MODEL="flash-lite")
    gemini.router = Script(reply)
    assert ask_json(UNCLEAR)["diagnostics"]["router"]["decided_by"] == "fallback"
    assert gemini.models == ["gemini-3.5-flash-lite"]
    assert len(gemini.routings) == 1


def test_modes(gemini, env):
    env(ASK_GOOGLE_ROUTER_MODE="local")
    assert route(UNCLEAR)["decided_by"] == "fallback"
    env(ASK_GOOGLE_ROUTER_ENABLED="false")
    assert route("latest Node")["decided_by"] == "disabled"
    assert route("latest Node")["model"] == "flash"
    env(ASK_GOOGLE_ROUTER_ENABLED=None, ASK_GOOGLE_ROUTER_MODE="model")
    assert "router" not in ask_json("-m", "pro", "q")["diagnostics"]
    assert gemini.routings == []
    assert route("latest Node", stdin="password=hunter2")["decided_by"] == "model"
    assert sent_text(gemini.routings[0]).endswith("password=[masked]")
    env(GOOGLE_API_KEY=None)
    assert cli("route", "latest Node").exit_code == 3


def test_a_rate_limited_router_is_not_asked_again_before_its_time(gemini):
    gemini.router = Script(over_quota("RequestsPerMinute", "60s"))
    assert cli("ask", "-j", 1, "--batch", "-", stdin=f"{UNCLEAR}\n" * 2).exit_code == 0
    assert len(gemini.routings) == 1
