import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ask_google.engines.protocol import Support
from tests.citations.citing import all_tokens, cited, unchanged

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
    *["<img src=x>", "<div", "</p>", "<pre>", "<!--", "-->", "<?", "<b c='", "'>", "<", ">", "!", "[", "]", "|"],
    *["$", "$$", "\\[", "\\]", "^", "`a|b`", "$|x|$", "\n|-|\n|", "\n  ```\n", "\n     ```\n", "~~~"],
    *["\n[x]: https://a.example\n", "![x](https://a.example)"],
]


class TrustingParser(MarkdownIt):
    def validateLink(self, url):
        return True


def live_parts(text):
    """Return the images, the HTML and the links to anything but the web that a trusting renderer would find."""
    parser = TrustingParser("commonmark", {"html": True}).enable("table")
    return [token for token in all_tokens(parser, text) if is_live(token)]


def is_live(token):
    if token.type == "link_open":
        return not token.attrGet("href").startswith("https://")
    return token.type in ("image", "html_block", "html_inline")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[x](javascript:alert(1)) ![i]( data:x) [y](/path)", r"[x]\(javascript:alert(1)) ![i]\( data:x) [y]\(/path)"),
        (r"<ssh://h> <a@b.c> \\<ssh://h> <a href='js:x'>", r"\<ssh://h> \<a@b.c> \\\<ssh://h> \<a href='js:x'>"),
        ("[r]\n\n[r]: javascript:x", "[r]\n\n[r]\\: javascript:x"),
        ("[r]: js:x\n    [a](js:y)", "[r]\\: js:x\n    [a]\\(js:y)"),
        unchanged(r"[x](HTTPS://a.example) [y](<http://a.example>) <https://a.example> \<ssh://h> [a]: b"),
        unchanged("`calls[0](x)`\n\n```\n[x](js:y) <std::string>\n[r]: js:y\n```\n\n[r]: https://a.example"),
    ],
)
def test_only_web_links_stay_links(text, expected):
    assert cited(text, []).markdown == expected


def test_citations_move_with_the_text():
    answer, result = cited("[a](js:x) One. Two.", [Support(10, "One.", (0,))])
    assert answer == r"[a]\(js:x) One.[1] Two."
    assert result.text[result.citations[0].start : result.citations[0].end] == "One."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("![x](https://h/?d=1) ![](https://h/)", "[x](https://h/?d=1) [image](https://h/)"),
        ("![x][R] ![r] ![r][]\n\n[r]: https://h/", "[x][R] [r] [r][]\n\n[r]: https://h/"),
        ("Wow!![x](https://h/) ![a [b]](https://h/)", r"Wow!\![x](https://h/) \![a [b]](https://h/)"),
        ('List<String> <img src="https://h/"> <!-- c -->', r'List\<String> \<img src="https://h/"> \<!-- c -->'),
        ("<div\n```\n<img src=x>\n```", "\\<div\n```\n<img src=x>\n```"),
        ("`a\n<div><img src=x>`", "`a\n\\<div><img src=x>`"),
        unchanged("a < b > c, 1<2, vec![1, 2], #![no_std]\n\nif x<y then"),
        unchanged("`<b>` [`Vec<T>`](https://h/) `![x](https://h/)`\n\n    <b>\n\n|a|\n|-|\n|`<b>`|"),
    ],
)
def test_images_become_links_and_html_becomes_text(text, expected):
    assert cited(text, []).markdown == expected


@pytest.mark.parametrize(
    "text",
    [
        *("[" * depth + "`a` <img src=x>" for depth in range(18, 24)),
        "> [a](\n> https://h/`) <img src=x> `",
        "|a|\n|-|\n<!--\n```\n--><img src=x>\n```",
        "|a|\n|-|\n|`x | <img src=x>`|",
        "|`x | <img src=x>`|b|\n|-|-|",
        "|$|x|$|`|\n|-|-|\n|`<img src=x>`|",
        "|`a|b`|\n|-|\n    <img src=x>",
        "- ```\n  a\n```\n```\n<img src=x>\n```",
        "$<img src=x> [a](js:y) ![b]^2$\n\n[b]: https://h/",
        "$$\n<img src=x>\n\n$$",
        "> " * 30 + "<img src=x> ![x](https://h/)",
        "|a" * 300 + "\n" + "|-" * 300 + "\n" + "a\n" * 230 + "`|`<img src=x>`",
    ],
    ids=lambda text: text[:30],
)
def test_what_only_looks_like_code_is_not_exempt(text):
    assert live_parts(cited(text, []).markdown) == []


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join), st.integers(0, 60))
def test_a_renderer_finds_no_image_no_html_and_no_other_link(text, claim_end):
    assert live_parts(cited(text, [Support(0, text[:claim_end], (0,))]).markdown) == []
