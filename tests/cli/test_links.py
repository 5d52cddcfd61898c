"""Google's redirect links expire, so the command line says when, and offers links that last."""

import json
from datetime import date, timedelta

import pytest

from ask_google.cli.formats import Format
from tests.conftest import ask_json, cli
from tests.fakes.gemini import REDIRECT, chunk, event, grounded, metadata, support
from tests.fakes.server import Reply

SEARCH = "https://www.google.com/search?q=site:"


def expiry():
    return date.today() + timedelta(days=30)


@pytest.fixture
def answered(gemini):
    text = "Index argv[2] first.\n\nCats purr. Dogs bark."
    chunks = [chunk(f"{REDIRECT}cats", "cats.example"), chunk(f"{REDIRECT}dogs", "dogs.example")]
    supports = [support(text, "Cats purr.", 0), support(text, "Dogs bark.", 1)]
    gemini.will(Reply([event(text, "STOP", metadata(chunks, supports))]))
    return ask_json("-m", "flash", "Pets?")


def stored():
    return json.loads(cli("history", "show", "--json").stdout)


def test_the_history_has_a_search_for_the_passage_of_each_source(answered):
    searches = [f"{SEARCH}cats.example+Cats+purr", f"{SEARCH}dogs.example+Dogs+bark"]
    assert [source["find_again"] for source in stored()[0]["sources"]] == searches
    page = cli("history", "show").stdout
    assert f"The direct links expire around {expiry()}; " in page
    assert f"2. [dogs.example]({REDIRECT}dogs) · [find again]({searches[1]})" in page


def test_a_link_that_lasts_needs_no_search(gemini):
    gemini.will(grounded())
    assert "expire" not in cli("ask", "-m", "flash", "q").stdout
    assert "find again" not in cli("history", "show").stdout


def test_a_terminal_links_the_searches_or_says_how_to_see_them(answered, env, monkeypatch):
    monkeypatch.setattr(Format, "choose", lambda **_: Format.TERMINAL)
    env(COLUMNS=200, FORCE_COLOR=1, TERM="xterm", FORCE_HYPERLINK=0)
    assert "--plain shows those links." in cli("history", "show").stdout
    env(FORCE_HYPERLINK=1)
    page = cli("history", "show").stdout
    assert "Find again:" in page
    assert "--plain" not in page
