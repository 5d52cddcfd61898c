import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ask_google.citations.cited_text import cite
from ask_google.engines.protocol import Page, Support
from ask_google.markdown.emphasis import cjk_emphasis
from ask_google.models import with_markers
from ask_google.safety.scrubbing import Scrubber
from tests.citations.citing import all_tokens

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

MARKDOWN_TEXTS = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=14).map("".join)
OFFSET_ERRORS = st.sampled_from([0, 0, 0, 1, -2, 500])
PAGE_INDEXES = st.lists(st.integers(-1, 4), max_size=3)  # Some of these name no page.
PLAIN_TOKEN_TYPES = ("text", "softbreak", "inline", "paragraph_open", "paragraph_close")


@st.composite
def cited_texts(draw, texts=MARKDOWN_TEXTS):
    text = draw(texts)
    positions = st.integers(0, len(text))
    supports = []
    for _ in range(draw(st.integers(1, 5))):
        start, end = sorted([draw(positions), draw(positions)])
        offset = len(text[:start].encode()) + draw(OFFSET_ERRORS)
        supports.append(Support(offset, text[start:end], tuple(draw(PAGE_INDEXES))))
    return cite(text, PAGES, supports, Scrubber())


def structure(text):
    """Return all that a renderer finds in a text, apart from its plain words and paragraphs."""
    tokens = all_tokens(PARSER, text)
    return [(token.type, token.content, token.attrs) for token in tokens if token.type not in PLAIN_TOKEN_TYPES]


@given(cited_texts())
def test_removing_the_markers_restores_the_text(result):
    answer = with_markers(result.text, result.markers)
    for marker in result.markers:
        end = marker.position + len(marker.text)
        assert answer[marker.position : end] == marker.text
        assert MARKER.fullmatch(marker.text.strip("\n\t >"))
        answer = answer[: marker.position] + answer[end:]
    assert answer == result.text


@given(cited_texts(st.text(max_size=60)) | cited_texts())
def test_every_marker_and_citation_has_its_source(result):
    source_numbers = {source.n for source in result.sources}
    for marker in result.markers:
        marker_numbers = MARKER.search(marker.text)[1].split(",")
        assert {int(number) for number in marker_numbers} <= source_numbers
    for citation in result.citations:
        assert 0 <= citation.start < citation.end <= len(result.text)
        assert citation.sources
        assert set(citation.sources) <= source_numbers


@given(cited_texts())
def test_code_links_and_structure_are_unchanged_and_every_marker_shows(result):
    answer = with_markers(result.text, result.markers)
    assert structure(answer) == structure(result.text)
    rendered = "".join(token.content for token in all_tokens(PARSER, answer) if token.type == "text")
    assert len(MARKER.findall(rendered)) == len(result.markers)
