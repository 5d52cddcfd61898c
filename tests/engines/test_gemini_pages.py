"""Tests of what only a tool's response reports: whether a page was read, and Search Suggestions."""

import pytest

from tests.conftest import ask_json
from tests.fakes.gemini import (
    REDIRECT,
    chunk,
    event,
    grounded,
    metadata,
    reading,
    searching,
    support,
    tool_use,
    ungrounded,
    without_metadata,
)
from tests.fakes.server import CUT, Reply

PAGE = "https://a.example/post"
UNREAD = f"Gemini could not read {PAGE} (error)."


def summarise(gemini, *replies):
    gemini.will(*replies)
    return ask_json("-m", "flash", f"Summarise {PAGE}")


@pytest.mark.parametrize("key", ["url_metadata", "urls_metadata"])
def test_an_unread_page_is_a_warning(gemini, key):
    result = summarise(gemini, grounded().after(reading(PAGE, "ERROR", key)))
    assert result["warnings"] == [UNREAD]
    assert [source["title"] for source in result["sources"]] == ["nodejs.org"]


@pytest.mark.parametrize("first", [ungrounded(), Reply([CUT])])
def test_the_warning_outlives_a_second_request_unless_that_reads_the_page(gemini, first):
    first = first.after(reading(PAGE, "ERROR"))
    assert summarise(gemini, first, grounded())["warnings"] == [UNREAD]
    assert summarise(gemini, first, grounded().after(reading(PAGE)))["warnings"] == []


@pytest.mark.parametrize("statuses", [["SUCCESS"], ["ERROR", "SUCCESS"], ["SUCCESS", "ERROR"]])
def test_a_page_that_was_read_is_a_source_and_no_reason_to_ask_again(gemini, statuses):
    result = summarise(gemini, ungrounded().after(*(reading(PAGE, status) for status in statuses)))
    assert result["sources"] == [{"n": 1, "title": "a.example", "url": PAGE}]
    assert result["grounding_status"] == "sources_only"
    assert result["warnings"] == []
    assert len(gemini.searches) == 1
    assert result["usage"]["searches"] == 0


def test_a_page_that_has_a_chunk_is_listed_once(gemini):
    result = summarise(gemini, grounded(url=PAGE, title="A post").after(reading(PAGE)))
    assert result["sources"] == [{"n": 1, "title": "A post", "url": PAGE}]


def test_a_page_without_a_chunk_takes_no_claim(gemini):
    text = "One. Two."
    grounding = metadata([chunk("https://b.example")], [support(text, "One.", 0), support(text, "Two.", 1)])
    result = summarise(gemini, Reply([reading(PAGE), event(text, "STOP", grounding)]))
    assert result["answer"] == "One.[1] Two."
    assert [source["url"] for source in result["sources"]] == ["https://b.example", PAGE]


@pytest.mark.parametrize("entries", ["text", [1, None], [{"retrieved_url": ["x"], "url_retrieval_status": 5}], [{}]])
def test_a_response_of_another_shape_is_passed_over(gemini, entries):
    odd = tool_use("URL_CONTEXT", {}, {"url_metadata": entries, "search_suggestions": 5})
    result = summarise(gemini, grounded().after(odd))
    assert len(result["sources"]) == 1
    assert result["warnings"] == []
    assert len(gemini.searches) == 1


def test_suggestions_come_from_the_tools_response_and_once_for_each_query(gemini):
    result = summarise(gemini, without_metadata(queries=("a",)))
    assert result["search_suggestions"] == [{"query": "a", "url": f"{REDIRECT}a"}]
    result = summarise(gemini, grounded().after(searching("a", "node lts")))
    assert [suggestion["query"] for suggestion in result["search_suggestions"]] == ["a", "node lts"]
