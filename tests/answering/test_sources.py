"""Where an answer's sources come from when Gemini skips the search or drops its metadata."""

import pytest

from ask_google.answering.redirects import unresolved_links_warning, with_unresolved_links_warning
from ask_google.engines.gemini.engine import GeminiEngine
from tests.conftest import ask_json, cli, sent_text
from tests.fakes.gemini import (
    REDIRECT,
    chunk,
    event,
    failure,
    grounded,
    metadata,
    searching,
    support,
    tool_use,
    ungrounded,
    without_metadata,
)
from tests.fakes.server import HANG, Reply

LINKED = f"Heron 2 is out ([heron.dev]({REDIRECT}a))."
TOOL_TOKENS = {"promptTokenCount": 9, "toolUsePromptTokenCount": 200}
READ_PAGE = {"urlContextMetadata": {"urlMetadata": [{"retrievedUrl": "https://a.example"}]}}


def test_links_that_the_model_wrote_after_a_search_are_its_sources(gemini):
    gemini.will(without_metadata(LINKED))
    result = ask_json("-m", "flash", "q")
    assert result["grounding_status"] == "model_cited"
    assert result["sources"] == [{"n": 1, "title": "heron.dev", "url": f"{REDIRECT}a"}]
    assert result["text"] == "Heron 2 is out."
    assert "[1]" in result["answer"]
    assert result["warnings"] == ["The sources are links that the model wrote; Google did not confirm them."]
    assert len(gemini.searches) == 1


def test_beside_googles_sources_the_written_ones_are_named(gemini):
    text = f"Old fact. {LINKED}"
    gemini.will(
        Reply([event(text, "STOP", metadata([chunk(f"{REDIRECT}b", "b.org")], [support(text, "Old fact.", 0)]))])
    )
    result = ask_json("-m", "flash", "q")
    assert result["grounding_status"] == "grounded"
    assert result["warnings"] == ["Links that the model wrote, and Google did not confirm: source 2."]


def test_links_in_an_unsearched_answer_count_for_nothing(gemini):
    gemini.will(ungrounded(LINKED))
    result = ask_json("-m", "flash", "q")
    assert result["grounding_status"] == "not_searched"
    assert result["sources"] == []


@pytest.mark.parametrize("question", ["who wrote Hamlet", "東京の天気", "convert 5 usd to eur", "what is 9/11"])
def test_any_answer_without_sources_is_asked_once_more_with_the_demand_first(gemini, question):
    gemini.will(ungrounded(), without_metadata(LINKED))
    assert ask_json("-m", "flash", question)["grounding_status"] == "model_cited"
    first, second = map(sent_text, gemini.searches)
    assert first == question
    assert second.startswith("Run a Google search now")
    assert second.endswith(f"inline to the search result that backs it.\n\n{question}")


@pytest.mark.parametrize(
    ("arguments", "stdin", "variables", "requests"),
    [
        (["17 * (23 + 4)"], None, {}, 1),
        (["What is 15% of 80?"], None, {}, 1),
        (["why?"], "x" * 20_000, {}, 2),
        (["why?"], "x" * 20_001, {}, 1),
        (["--require-sources", "why?"], "x" * 20_001, {}, 2),
        (["why?"], None, {"ASK_GOOGLE_ASK_AGAIN": "false"}, 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_when_the_second_request_is_skipped(gemini, env, arguments, stdin, variables, requests):
    env(**variables)
    gemini.will(ungrounded())
    cli("ask", "-m", "flash", *arguments, stdin=stdin)
    assert len(gemini.searches) == requests


@pytest.mark.parametrize(("searches", "requests"), [(11, 2), (12, 1)])
@pytest.mark.parametrize("ending", [event("Text.", "STOP"), event("Unfinished")])
def test_after_twelve_searches_there_is_no_further_request(gemini, searches, requests, ending):
    gemini.will(Reply([searching(*map(str, range(searches))), ending]))
    cli("ask", "-m", "flash", "q")
    assert len(gemini.searches) == requests


@pytest.mark.parametrize(
    ("reply", "status", "searches"),
    [
        (ungrounded(), "not_searched", 0),
        (ungrounded(queries=("a", "", "a")), "no_sources", 1),
        (without_metadata(queries=("a", "b")), "no_sources", 2),
        (ungrounded(queries=("b", "c")).after(searching("a", "b")), "no_sources", 3),
        (without_metadata(queries=()), "no_sources", 3),
        (Reply([event("Text.", "STOP", usageMetadata=TOOL_TOKENS)]), "no_sources", 3),
        (Reply([event("Text.", "STOP", candidate=READ_PAGE, usageMetadata=TOOL_TOKENS)]), "not_searched", 0),
        (
            Reply([tool_use("URL_CONTEXT", {}, {}), event("Text.", "STOP", usageMetadata=TOOL_TOKENS)]),
            "not_searched",
            0,
        ),
        (Reply([event("Text.", "STOP", metadata([chunk(f"{REDIRECT}a")], queries=()))]), "sources_only", 3),
    ],
)
def test_the_status_and_the_bill_follow_every_trace_of_a_search(gemini, env, reply, status, searches):
    env(ASK_GOOGLE_ASK_AGAIN="false")
    gemini.will(reply)
    result = ask_json("-m", "flash", "q")
    assert result["grounding_status"] == status
    assert result["usage"]["searches"] == searches
    assert ("no search was reported" in str(result["warnings"])) == (status == "not_searched")


def test_an_answer_without_sources_says_so_first(gemini):
    gemini.will(ungrounded())
    result = cli("ask", "--require-sources", "who wrote Hamlet")
    assert result.exit_code == 6
    assert result.stdout.startswith("> Warning: No sources")


def test_a_second_answer_that_searched_beats_one_that_did_not(gemini):
    gemini.will(ungrounded("First."), without_metadata("Second."))
    assert ask_json("-m", "flash", "q")["text"] == "Second."


@pytest.mark.parametrize(
    ("second", "variables"),
    [
        (ungrounded("Second."), {}),
        (failure(500), {}),
        (Reply([event("Sec"), HANG]), {"ASK_GOOGLE_STALL_MS": 400}),
        (Reply([HANG]), {"ASK_GOOGLE_TIMEOUT_MS": 1000}),
    ],
)
def test_if_asking_again_fails_the_first_answer_stays(gemini, env, second, variables):
    ask_json("-m", "flash", "load the SDK")
    env(**variables)
    gemini.will(ungrounded("First."), second)
    result = ask_json("latest Node")
    assert result["text"] == "First."
    assert result["grounding_status"] == "not_searched"
    assert len(gemini.searches) == 3


def test_a_second_answer_that_is_cut_off_loses_even_with_sources(gemini):
    cut_off = event("Sec", "MAX_TOKENS", metadata([chunk("https://a.example")]))
    gemini.will(ungrounded("First."), Reply([cut_off]))
    assert ask_json("latest Node")["text"] == "First."


def test_the_second_request_gets_as_long_to_search_as_the_first(gemini, env):
    env(ASK_GOOGLE_STALL_MS=200, ASK_GOOGLE_HEDGE_MS=0)
    gemini.will(ungrounded(), grounded("Searched.").after(0.8))
    assert ask_json("-m", "flash", "q")["answer"] == "Searched.[1]"


@pytest.mark.parametrize(
    ("resolvable", "warnings"),
    [("", [unresolved_links_warning(2)]), ("a", [unresolved_links_warning(1)]), ("ab", [])],
)
def test_an_answer_says_how_many_links_were_left_unresolved(gemini, monkeypatch, resolvable, warnings):
    async def real_urls(engine, urls, time_left_s):
        return {REDIRECT + name: f"https://{name}.example/" for name in resolvable}

    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    chunks = [chunk(f"{REDIRECT}a"), chunk(f"{REDIRECT}b"), chunk("https://read.example/")]
    gemini.will(Reply([event("Text.", "STOP", metadata(chunks))]))
    assert ask_json("-m", "flash", "q")["warnings"] == []
    assert ask_json("-m", "flash", "--resolve-links", "q")["warnings"] == warnings


def test_a_later_count_of_unresolved_links_replaces_the_earlier_one():
    earlier = [unresolved_links_warning(5), "Another warning."]
    assert with_unresolved_links_warning(earlier, 1) == ["Another warning.", unresolved_links_warning(1)]
    assert with_unresolved_links_warning(earlier, 0) == ["Another warning."]


def thinking_level(request):
    config = request.json.get("generationConfig", {}).get("thinkingConfig", {})
    return next(iter(config.values()), None)


@pytest.mark.parametrize(
    ("arguments", "variables", "levels"),
    [
        (["-m", "flash"], {}, ["LOW", "MEDIUM"]),
        (["-m", "flash-lite"], {}, [None, "LOW"]),
        (["-m", "flash", "--thinking", "low"], {}, ["LOW", "LOW"]),
        (["-m", "flash"], {"ASK_GOOGLE_THINKING_LEVEL_FLASH": "low"}, ["LOW", "LOW"]),
        (["-m", "flash-lite"], {"ASK_GOOGLE_THINKING_LEVEL_FLASH_LITE": "minimal"}, ["MINIMAL", "MINIMAL"]),
        (["-m", "flash-lite"], {"ASK_GOOGLE_THINKING_LEVEL_FLASH": "high"}, [None, "LOW"]),
        (["-m", "flash-lite"], {"ASK_GOOGLE_MODEL_FLASH_LITE": "gemini-helium"}, [None, None]),
        (["-m", "gemini-helium"], {}, [None, None]),
    ],
)
def test_the_second_try_thinks_one_step_more_unless_the_user_chose_the_level(gemini, env, arguments, variables, levels):
    env(**variables)
    gemini.will(ungrounded(), grounded())
    ask_json(*arguments, "q")
    assert [thinking_level(request) for request in gemini.searches] == levels


def test_a_retry_after_a_failure_keeps_the_thinking_level(gemini):
    gemini.will(failure(500), grounded())
    ask_json("-m", "flash", "q")
    assert [thinking_level(request) for request in gemini.searches] == ["LOW", "LOW"]


def test_the_footer_says_how_many_searches_are_assumed_only_if_any_are(gemini):
    gemini.will(Reply([event("Text.", "STOP", metadata([chunk(f"{REDIRECT}a")], queries=()))]), grounded())
    assert " at list price · 3 searches assumed · " in cli("ask", "-m", "flash", "q").stdout
    assert "assumed" not in cli("ask", "-m", "flash", "q").stdout
