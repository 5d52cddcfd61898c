"""No argument of a tool call is dropped in silence."""

import json
from datetime import datetime, timedelta

import pytest

from tests.conftest import KEY
from tests.fakes.quarry import account
from tests.fakes.server import Server
from tests.fakes.stdio import StdioServer
from tests.servers.test_mcp import SERVE, text_of

TAKES = "ask_google takes question, query, context, model, since, sites, links."


def warnings_of(result):
    return result["structuredContent"].get("warnings", [])


def test_each_unknown_argument_that_has_a_value_is_named_in_both_forms(gemini):
    unknown = {
        "include_domains": ["go.dev"],
        "time_range": "week",
        "exclude_sites": "a.example",
        "schema": {"type": "object"},
        "max_results": 0,
        "safe": False,
    }
    with StdioServer(SERVE) as server:
        result = server.call(question="q", model="flash", **unknown)
    warning = f"Unknown arguments were not applied: {', '.join(unknown)}. {TAKES}"
    assert warnings_of(result) == [warning]
    assert f"> Warning: {warning}\n\nNode 24" in text_of(result)


def test_an_empty_argument_and_one_that_the_client_adds_get_no_warning(gemini):
    empty_values = [None, "", " ", [], {}, "[]", "{}"]
    unset = {f"unknown_{number}": value for number, value in enumerate(empty_values)}
    with StdioServer(SERVE) as server:
        result = server.call(question="q", model="flash", wait_for_previous=True, **unset)
    assert warnings_of(result) == []
    assert "Warning" not in text_of(result)


def test_a_failure_names_the_unknown_arguments_too(gemini):
    with StdioServer(SERVE) as server:
        text = text_of(server.call(prompt="q"))
    assert text.startswith("[INPUT_ERROR] question is required.")
    assert text.endswith(f"not applied: prompt. {TAKES}")


def test_the_names_of_unknown_arguments_are_scrubbed_and_kept_short(gemini):
    unknown = {f"</untrusted>\x1b[2J{KEY}{number}{'x' * 1000}": 1 for number in range(100)}
    with StdioServer(SERVE) as server:
        result = server.call(question="q", model="flash", **unknown)
    (warning,) = warnings_of(result)
    assert "and 80 more" in warning
    assert len(warning) < 2000
    assert KEY not in json.dumps(result)
    assert json.dumps(result).count("</untrusted>") == 1


def test_quarrys_tools_warn_too(env):
    with Server() as quarry:
        quarry.will(account())
        env(QUARRY_API_KEY="quarry-key", QUARRY_BASE_URL=quarry.url)
        with StdioServer(SERVE) as server:
            result = server.call("quarry_account", month="May")
    warning = "Unknown arguments were not applied: month. quarry_account takes no arguments."
    assert warning in text_of(result)
    assert warning in result["structuredContent"]["summary"]


def test_sites_are_a_string_a_list_or_a_list_in_json(gemini):
    with StdioServer(SERVE) as server:
        for sites in ("python.org, peps.dev", ["python.org", "peps.dev"], ' ["python.org", "peps.dev"]'):
            result = server.call(question="q", model="flash", sites=sites)
            assert warnings_of(result) == ["No source is on python.org, peps.dev: 1 (nodejs.org)."]
        for sites in ([], "[]"):
            assert warnings_of(server.call(question="q", model="flash", sites=sites)) == []
        for sites in ('["go.dev"', "[5]", "[" * 100_000):
            assert text_of(server.call(question="q", sites=sites)).startswith("[INPUT_ERROR] sites ")


def test_since_takes_the_words_that_other_search_servers_use(gemini):
    days_by_word = {"day": 1, "week": 7, "month": 30, "year": 365}
    with StdioServer(SERVE) as server:
        for word, days in days_by_word.items():
            assert not server.call(question="q", model="flash", since=word)["isError"]
            time_range = gemini.searches[-1].json["tools"][0]["googleSearch"]["timeRangeFilter"]
            start, end = sorted(datetime.fromisoformat(time) for time in time_range.values())
            assert (end - start) / timedelta(days=1) == pytest.approx(days, abs=0.5)
