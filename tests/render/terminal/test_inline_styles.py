import pytest

from ask_google.models import Marker, Source
from tests.render.screens import REDIRECT, answer, answer_on_screen, text_on_screen

SOURCES = tuple(Source(n, f"site{n}.example", f"https://site{n}.example/") for n in (1, 2, 3))
SHORTENED = "vertexaisearch.cloud.google.com/grounding-api-r…"


def marker_links(screen):
    return {text: url for text, url in screen.links.items() if "site" not in text}


def test_our_markers_are_dim_links_and_the_models_numbers_are_text():
    cited = answer("See [3] and **more**.", markers=(Marker(21, "[1,2]"),), sources=SOURCES)
    screen = answer_on_screen(cited, hyperlinks=True)
    assert screen.lines[0] == "See [3] and more.[1,2]"
    assert marker_links(screen) == {"[1,": SOURCES[0].url, "2]": SOURCES[1].url}
    assert screen.dimmed.startswith("[1,2]Sources")


def test_without_hyperlinks_a_marker_is_only_dim():
    screen = answer_on_screen(answer("Fact.", markers=(Marker(5, r"\[1\]"),), sources=SOURCES))
    assert screen.dimmed.startswith("[1]Sources")
    assert not screen.links


@pytest.mark.parametrize(
    ("uncited", "cited"),
    [
        ("A [3] b. C [2].\n", "## 7. Why [2]?\n\nA [3] b.[1] C [2]."),
        ("x[3]", "x[3] [1]"),
        ("[2] a [3]", r"[2] a\[1\] [3]"),
        ("> ```\n> a[2]\n> ```\n> b [3]", "> ```\n> a[2]\n> ```\n>\n> [1]\n>\n> b [3]"),
    ],
)
def test_a_stored_answer_has_its_markers_found_by_comparing(uncited, cited):
    screen = text_on_screen(cited, SOURCES, hyperlinks=True, uncited_text=uncited)
    assert marker_links(screen) == {"[1]": SOURCES[0].url}


@pytest.mark.parametrize("text", ["a [1]", "a [\x011]", "a [&#1;1]", "<https://a.example/[%011]>"])
def test_text_cannot_pass_for_a_marker(text):
    screen = text_on_screen(text, SOURCES, hyperlinks=True, uncited_text=text)
    assert screen.dimmed.startswith("Sources")
    assert "\x01" not in screen.raw


def test_a_marker_in_a_table_that_is_shown_as_text_leaves_no_tag():
    text = "| a |\n|-|\n| b | c |"
    assert "| b[1] | c |" in answer_on_screen(answer(text, markers=(Marker(13, "[1]"),), sources=SOURCES)).lines


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        (f"See {REDIRECT}.", f"See {SHORTENED}."),
        (f"(a (see {REDIRECT}))", f"(a (see {SHORTENED}))"),
        (f"<{REDIRECT}>", SHORTENED),
        (f"[the page]({REDIRECT})", f"the page ({SHORTENED})"),
        ("[docs](https://a.example/docs)", "docs (https://a.example/docs)"),
        ("https://good.example" + "x" * 120 + "@evil.example/", "evil.example/…"),
    ],
)
def test_a_long_url_is_cut_and_a_short_one_is_whole(text, rendered):
    assert text_on_screen(text).lines == [rendered]


def test_a_cut_url_and_a_label_link_to_the_whole_address():
    screen = text_on_screen(f"{REDIRECT} [label]({REDIRECT}2)", hyperlinks=True)
    assert screen.links == {SHORTENED: REDIRECT, "label": f"{REDIRECT}2"}
