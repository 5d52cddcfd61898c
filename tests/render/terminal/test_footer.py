import pytest

from ask_google.models import Source, Suggestion, Usage
from ask_google.render.markdown import answer_markdown
from ask_google.render.terminal.answers import print_footer
from tests.render.screens import REDIRECT, Screen, answer, answer_on_screen, text_on_screen

SEARCH_URL = "https://www.google.com/search?q=node+lts"
CITED = answer(
    sources=(Source(1, "[red]nodejs.org", REDIRECT), Source(2, "notes", None)),
    search_queries=("node lts", "node 24"),
    search_suggestions=(Suggestion("node lts", SEARCH_URL),),
)


def test_without_hyperlinks_the_list_names_the_command_and_no_url():
    assert answer_on_screen(CITED, open_command="ask-google open N").lines == [
        "Text.",
        "",
        "Sources: [1] [red]nodejs.org  [2] notes  (ask-google open N)",
        "Searched: node lts · node 24",
        "model=flash · 1.5s",
    ]


def test_with_hyperlinks_titles_and_queries_are_links_and_no_command_is_named():
    screen = answer_on_screen(CITED, hyperlinks=True, open_command="ask-google open N")
    assert screen.links == {"[red]nodejs.org": REDIRECT, "node lts": SEARCH_URL}
    assert "ask-google" not in screen.raw


def test_the_command_is_the_callers_to_give():
    assert "open" not in answer_on_screen(CITED).raw
    screen = text_on_screen("a", CITED.sources, open_command="ask-google open N --from 7")
    assert "(ask-google open N --from 7)" in screen.raw


@pytest.mark.parametrize("title", ["A page with a very long title " * 5, "東京の天気" * 20])
def test_five_sources_with_long_titles_take_six_lines_with_the_rest(title):
    sources = tuple(Source(n, title, REDIRECT) for n in range(1, 6))
    screen = answer_on_screen(answer(sources=sources, search_queries=("q",)), open_command="ask-google open N")
    assert len(screen.lines[1:]) <= 6
    assert all(f"[{n}] {title[:10]}" in "".join(screen.lines) for n in range(1, 6))


def test_every_query_is_shown_however_many():
    queries = tuple(f"node release number {n}" for n in range(11))
    assert " · ".join(queries) in " ".join(answer_on_screen(answer(search_queries=queries)).lines)


def test_a_warning_is_the_last_line_in_a_terminal_and_the_first_in_markdown():
    warned = answer(sources=CITED.sources, warnings=("Careful.",))
    lines = answer_on_screen(warned).lines
    assert lines[0] == "Text."
    assert lines[-1] == "Warning: Careful."
    assert answer_markdown(warned).startswith("> Warning: Careful.")


def test_a_warning_cuts_long_urls():
    warned = answer(warnings=(f"Links: {REDIRECT} https://a.example/b",))
    assert " ".join(answer_on_screen(warned).lines[-2:]) == (
        "Warning: Links: vertexaisearch.cloud.google.com/grounding-api-r… https://a.example/b"
    )


def test_the_footer_alone_is_short_in_a_terminal_and_whole_in_a_log():
    cited = answer(sources=CITED.sources[:1], search_queries=("node lts",), warnings=("Careful.",))
    terminal = Screen()
    log = Screen(terminal=False)
    for screen in (terminal, log):
        print_footer(screen.console, cited, hyperlinks=False)
    rest = ["Searched: node lts", "model=flash · 1.5s"]
    assert terminal.lines == ["Sources: [1] [red]nodejs.org", *rest, "Warning: Careful."]
    assert log.raw.splitlines() == ["Warning: Careful.", f"[1] [red]nodejs.org {REDIRECT}", *rest]


@pytest.mark.parametrize("terminal", [True, False])
def test_the_cost_is_said_to_be_at_list_price(terminal):
    screen = Screen(terminal=terminal)
    print_footer(screen.console, answer(usage=Usage(searches=1, cost_usd=0.014)), hyperlinks=False)
    assert screen.lines == ["model=flash · 1.5s · 1 search · ~$0.014 at list price"]
