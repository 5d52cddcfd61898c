"""Answers in a table are plain text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.batch.output.plain_answers import without_markdown


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("### Owner\n\n**Acme** is *private*.[1][2]", "Owner\n\nAcme is private.[1][2]"),
        ("**注意：**最新版です。[1]", "注意：最新版です。[1]"),
        ("* one[1]\n  * inner\n* two\n\n---\n\n3. three", "• one[1]\n  • inner\n• two\n\n3. three"),
        ("See [the **docs**](https://a.example/x).", "See the docs (https://a.example/x)."),
        ("| a | b |\n|---|---|\n| **1**<br>2 | `x|y`[1] |", "a | b\n1 2 | x|y[1]"),
        ("Run `a **b** c`:\n\n```sh\n# **all**\n  ls *.py\n```", "Run a **b** c:\n\n# **all**\n  ls *.py"),
        (r"Use \<b> tags.", "Use <b> tags."),
    ],
)
def test_syntax_goes_and_markers_stay(markdown, plain):
    assert without_markdown(markdown) == plain


@pytest.mark.parametrize(
    "text",
    [
        r"It is $a*b*c_1$ or \(x_{*} \* y\).[1]",
        "$$\na\n- b^2\n$$",
        r"2*3*4 is in C:\Users\.config, beside __init__.py and *.py.",
        "[1]: not a definition",
        "It was ~~5~~ 6 &#x202e;.",
        "> " * 30 + "deep",
        "---",
    ],
)
def test_formulas_and_what_only_looks_like_syntax_stay(text):
    assert without_markdown(text) == text


PIECES = [
    "word",
    "[1]",
    " ",
    "\n",
    "\n\n",
    "**",
    "*",
    "`",
    "# ",
    "- ",
    "1. ",
    "> ",
    "|",
    "|-|-|",
    "$",
    "\\",
    "    ",
    "\n```\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_word_or_marker_is_lost(markdown):
    plain = without_markdown(markdown)
    assert plain.count("word") == markdown.count("word")
    assert plain.count("[1]") == markdown.count("[1]")
