"""Google's redirect links expire, so the command line says when, and offers links that last."""

import json
import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta

import pytest

from ask_google import Answer, Source, ask
from ask_google.answering.redirects import unresolved_links_warning
from ask_google.cli.formats import Format
from ask_google.engines.gemini.engine import GeminiEngine
from tests.cli.commands import choose_terminal
from tests.conftest import KEY, ask_json, cli
from tests.fakes.gemini import REDIRECT, chunk, event, grounded, metadata, support, ungrounded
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


def test_the_markdown_footer_says_when_the_links_expire(answered):
    assert cli("ask", "-m", "flash", "Pets?").stdout.endswith(f" · links expire around {expiry()}\n")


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
    monkeypatch.setattr(Format, "choose", choose_terminal)
    env(COLUMNS=200, FORCE_COLOR=1, TERM="xterm", FORCE_HYPERLINK=0)
    assert "--plain shows those links." in cli("history", "show").stdout
    env(FORCE_HYPERLINK=1)
    page = cli("history", "show").stdout
    assert "Find again:" in page
    assert "--plain" not in page


@pytest.fixture
def pages(monkeypatch):
    """Return the page behind each redirect link, to be filled in by the test. Any other link cannot be resolved."""
    real = {}

    async def real_urls(engine, urls, time_left_s):
        return {url: real[url] for url in urls if url in real}

    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    return real


def test_resolving_updates_the_stored_answer_and_counts_what_is_left(answered, gemini, pages):
    pages[f"{REDIRECT}cats"] = "https://cats.example/purr"
    first = cli("history", "show", "--resolve-links")
    assert first.stderr == "Replaced 1 of 2 links in the history.\n"
    assert "> Warning: 1 link could not be resolved." in first.stdout
    assert "1. [cats.example](https://cats.example/purr)\n" in first.stdout
    assert first.stdout == cli("history", "show").stdout
    assert cli("open", 1, "--print").stdout == "https://cats.example/purr\n"

    pages[f"{REDIRECT}dogs"] = "https://dogs.example/bark"
    second = cli("history", 1, "--resolve-links")
    assert "expire" not in second.stdout
    assert stored()[0]["warnings"] == answered["warnings"]
    assert stored()[0]["answer"] == answered["answer"]
    assert "so it is unchanged" in cli("history", "show", "--resolve-links").stderr
    assert len(gemini.requests) == 1


def test_every_answer_of_the_conversation_is_resolved_and_no_other(answered, pages):
    ask_json("-m", "flash", "Another conversation")
    ask_json("-m", "flash", "--from", 1, "More?")
    pages[f"{REDIRECT}cats"] = "https://cats.example/purr"
    cli("history", "show", 3, "--resolve-links")
    urls = [cli("open", "--print", "--from", number).stdout.strip() for number in (1, 2, 3)]
    assert urls == ["https://cats.example/purr", f"{REDIRECT}cats", "https://cats.example/purr"]


def test_the_setting_alone_does_not_rewrite_the_history(answered, pages, env):
    pages[f"{REDIRECT}cats"] = "https://cats.example/purr"
    env(ASK_GOOGLE_RESOLVE_LINKS="true")
    assert stored()[0]["sources"][0]["url"] == f"{REDIRECT}cats"


def test_a_rewording_resolves_the_links_that_it_inherits(answered, gemini, pages):
    gemini.will(ungrounded("Katzen schnurren."))
    pages[f"{REDIRECT}cats"] = "https://cats.example/purr"
    first = ask_json("-c", "--no-search", "--resolve-links", "auf Deutsch")
    assert [source["url"] for source in first["sources"]] == ["https://cats.example/purr", f"{REDIRECT}dogs"]
    assert first["warnings"] == [*answered["warnings"], unresolved_links_warning(1)]

    pages[f"{REDIRECT}dogs"] = f"https://dogs.example/?key={KEY}"
    second = ask_json("-c", "--no-search", "--resolve-links", "kürzer")
    assert second["sources"][1]["url"] == "https://dogs.example/?key=[redacted]"
    assert second["warnings"] == answered["warnings"]


def test_a_rewording_leaves_its_inherited_links_alone_unless_asked(answered, gemini, pages):
    gemini.will(ungrounded("Katzen schnurren."))
    pages[f"{REDIRECT}cats"] = "https://cats.example/purr"
    assert ask_json("-c", "--no-search", "auf Deutsch")["sources"] == answered["sources"]


def move_history_back(home, days):
    with closing(sqlite3.connect(home / "state/store.sqlite3")) as store, store:
        store.execute("UPDATE exchanges SET asked_at = ?", [noon_days_ago(days)])


def noon_days_ago(days):
    return datetime.combine(date.today() - timedelta(days=days), time(12)).timestamp()


def test_inherited_links_expire_when_those_of_the_searched_answer_do(answered, gemini, home):
    move_history_back(home, days=20)
    gemini.will(ungrounded("Katzen schnurren."))
    in_ten_days = date.today() + timedelta(days=10)
    for wish in ("auf Deutsch", "kürzer"):
        assert cli("-c", "--no-search", wish).stdout.endswith(f" · links expire around {in_ten_days}\n")
    assert cli("history", "show").stdout.count(f"The direct links expire around {in_ten_days}; ") == 3


def test_a_follow_up_that_searches_has_new_links(answered, gemini, home):
    move_history_back(home, days=20)
    gemini.will(grounded(url=f"{REDIRECT}birds"), ungrounded("Vögel."))
    assert cli("-c", "-m", "flash", "And birds?").stdout.endswith(f" · links expire around {expiry()}\n")
    assert cli("-c", "--no-search", "auf Deutsch").stdout.endswith(f" · links expire around {expiry()}\n")


def test_in_python_too_inherited_links_keep_their_date(gemini):
    sources = (Source(1, "cats.example", f"{REDIRECT}cats"),)
    answer = Answer(question="Pets?", text="Cats purr.", sources=sources, asked_at=noon_days_ago(20))
    gemini.will(ungrounded("Katzen schnurren."))
    for wish in ("auf Deutsch", "kürzer"):
        answer = ask(wish, earlier=[answer], without_search="chat")
        assert answer.markdown.endswith(f" · links expire around {date.today() + timedelta(days=10)}")


def test_a_rewording_is_found_again_by_the_passages_of_the_answer_that_it_rewords(answered, gemini):
    gemini.will(ungrounded("Katzen schnurren."))
    for wish in ("in German please", "shorter"):
        ask_json("-c", "--no-search", wish)
    original, translated, shortened = stored()
    assert translated["sources"] == original["sources"]
    assert shortened["sources"] == original["sources"]


def test_without_an_id_this_folders_answer_is_resolved_and_not_a_newer_one(answered, pages, home, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(home)
        ask_json("-m", "flash", "Elsewhere")
    pages[f"{REDIRECT}cats"] = "https://cats.example/purr"
    assert cli("history", "show", "--resolve-links").stdout.startswith("## 1. Pets?")
    assert cli("open", "--print").stdout == "https://cats.example/purr\n"
    assert cli("open", "--print", "--from", 2).stdout == f"{REDIRECT}cats\n"
