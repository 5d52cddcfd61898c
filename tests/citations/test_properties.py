import re
from dataclasses import astuple

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ask_google.citations.cited_text import cite
from ask_google.engines.protocol import Page, Support
from ask_google.markdown.emphasis import cjk_emphasis
from ask_google.models import with_markers
from ask_google.safety.scrubbing import Scrubber

PAGES = [Page(f"https://{name}.example/", name) for name in "abc"]
MARKER = re.compile(r"\\?\[([123](?:,[123])*)\\?\]")
FRAGMENTS = [
    *["word", "Café", "東京。", "🎉", "4.0.x", " ", " ", " ", ".", "!", "(a)", ":", "\n", "\n\n", "  \n", "\\\n", "\t"],
    *["**bold**", "*it.*", "_u_", "~~s~~", "*", "`co de`", "``a`b``", "[li nk](https://x.example/a)", "[ref]", "&amp;"],
    *[
        "https://y.example/p?q",
        "<https://z.example>",
        "![i](https://i.example)",
        "\\*",
        "\n\n[ref]: https://r.example\n",
    ],
    *["$x_1$", "$", "\n$$\n", "\\(a\\)", "C:\\a", "\n  ```\n"],
    *["\n# ", "\n* ", "\n1. ", "\n> ", "\n  - ", "\n---\n", "\n===\n", "\n\n    indented code\n"],
    *["\n```py\nx = [0]\n\ny\n```\n", "\n- ```\n  in list\n  ```\n", "\n> ~~~\n> quoted\n> ~~~\n", "\n```\n"],
    "\n\n| h | `c` |\n|---|---|\n| a \\| b | **c** |\n",
]
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
PARSER.inline.ruler.at("emphasis", cjk_emphasis)


@st.composite
def cited_texts(draw, texts=None):
    text = draw(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=14).map("".join) if texts is None else texts)
    supports = []
    for _ in range(draw(st.integers(1, 5))):
        start, end = sorted(draw(st.integers(0, len(text))) for _ in range(2))
        offset = len(text[:start].encode()) + draw(st.sampled_from([0, 0, 0, 1, -2, 500]))
        supports.append(Support(offset, text[start:end], tuple(draw(st.lists(st.integers(-1, 4), max_size=3)))))
    return cite(text, PAGES, supports, Scrubber())


def tokens(text):
    return [each for block in PARSER.parse(text) for each in (block, *(block.children or ()))]


@given(cited_texts())
def test_removing_the_markers_restores_the_text(result):
    answer = with_markers(result.text, result.markers)
    for position, marker in map(astuple, result.markers):
        assert answer[position : position + len(marker)] == marker
        assert MARKER.fullmatch(marker.strip("\n\t >"))
        answer = answer[:position] + answer[position + len(marker) :]
    assert answer == result.text


@given(cited_texts(st.text(max_size=60)) | cited_texts())
def test_every_marker_and_citation_has_its_source(result):
    numbers = {source.n for source in result.sources}
    for marker in result.markers:
        assert set(map(int, MARKER.search(marker.text)[1].split(","))) <= numbers
    for start, end, sources in map(astuple, result.citations):
        assert 0 <= start < end <= len(result.text)
        assert sources and set(sources) <= numbers


@given(cited_texts())
def test_code_links_and_structure_are_unchanged_and_every_marker_shows(result):
    def skeleton(text):
        ordinary = ("text", "softbreak", "inline", "paragraph_open", "paragraph_close")
        return [(each.type, each.content, each.attrs) for each in tokens(text) if each.type not in ordinary]

    answer = with_markers(result.text, result.markers)
    assert skeleton(answer) == skeleton(result.text)
    rendered = "".join(each.content for each in tokens(answer) if each.type == "text")
    assert len(MARKER.findall(rendered)) == len(result.markers)
