import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ask_google.engines.protocol import Support
from tests.citations.test_citing import cited

PIECES = [
    *[
        "[x]",
        "![x]",
        "(js:y)",
        "(",
        ")",
        "<ssh://h>",
        "<a@b.c>",
        "(https://a.example)",
        ": js:y",
        ": https://a.example",
    ],
    *["\\", "`", " ", "*", "word", "\n", "\n\n", "\n    ", "\n> ", "\n- ", "\n```\n", "\n|a|\n|-|\n|"],
]


class TrustingParser(MarkdownIt):
    def validateLink(self, url):
        return True


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[x](javascript:alert(1)) ![i]( data:x) [y](/path)", r"[x]\(javascript:alert(1)) ![i]\( data:x) [y]\(/path)"),
        (r"<ssh://h> <a@b.c> \\<ssh://h> <a href='js:x'>", r"\<ssh://h> \<a@b.c> \\\<ssh://h> \<a href='js:x'>"),
        ("[r]\n\n[r]: javascript:x", "[r]\n\n[r]\\: javascript:x"),
        ("[r]: js:x\n    [a](js:y)", "[r]\\: js:x\n    [a]\\(js:y)"),
        (r"[x](HTTPS://a.example) [y](<http://a.example>) <https://a.example> \<ssh://h> List<String> [a]: b",) * 2,
        ("`calls[0](x)`\n\n```\n[x](js:y) <std::string>\n[r]: js:y\n```\n\n[r]: https://a.example",) * 2,
    ],
)
def test_only_web_links_stay_links(text, expected):
    assert cited(text, [])[0] == expected


def test_citations_move_with_the_text():
    answer, result = cited("[a](js:x) One. Two.", [Support(10, "One.", (0,))])
    assert (answer, result.text[result.citations[0].start : result.citations[0].end]) == (
        r"[a]\(js:x) One.[1] Two.",
        "One.",
    )


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join))
def test_a_renderer_finds_no_other_link(text):
    blocks = TrustingParser("commonmark", {"html": False}).enable("table").parse(cited(text, [])[0])
    addresses = [each.attrGet("href") or each.attrGet("src") for block in blocks for each in block.children or ()]
    assert all(address.startswith("https://") for address in addresses if address is not None)
