import pytest

from ask_google.engines.protocol import Support
from ask_google.markdown.outline import Outline
from tests.citations.citing import cited

FORMULAS = [
    *["$2*3*4$", "$a_1 + b_1$", r"$\{x \mid x > 0\}$", "$[1, 6]$", r"$ \alpha * b $", r"$5 \text{ per cent}$"],
    *["$$ a * b $$", r"\(x * y\)", r"\[ f_i(x) \, g_i \]", "$n!$", "$x[2]$"],
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_marker_goes_after_a_formula_wherever_in_it_the_claim_ends(formula):
    text = f"So {formula} holds."
    for length in range(1, len(formula) + 1):
        answer, result = cited(text, [Support(0, f"So {formula[:length]}", (0,))])
        assert answer.replace("] [1]", "][1]") == f"So {formula}[1] holds."
        assert result.warnings == []


@pytest.mark.parametrize(
    "text",
    [
        *["$5 and $10", "$5-$10", "$5/$10", "US$5 or R$ 25", "5 $ ou 10 $", "$20, or in Brazil R$ 100", "$5，约合35$"],
        *["$HOME/$USER", "**$A** or **$B**", "Cheap ($$) or dear ($$)", r"\$5 or 6\$", r"\[1\]", r"\[see below\]"],
        *["`$a` and `b$`", "$a\n\nb$", "$$a\n\nb$$", "|a|b|\n|-|-|\n|$x|y$|", "```\n$x^2$\n```"],
    ],
)
def test_prices_variables_and_escapes_are_no_formulas(text):
    outline = Outline(text)
    assert not any(map(outline.formula_around, range(len(text))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So:\n$$\na\n+ b\n$$\nNext", "So:\n$$\na\n+ b\n$$\n[1]\nNext"),
        ("1. So:\n   \\[\n   a\n   \\]", "1. So:\n   \\[\n   a\n   \\]\n   [1]"),
    ],
)
def test_the_last_line_of_a_displayed_formula_stays_alone(text, expected):
    assert cited(text, [Support(0, text[: text.index("a") + 1], (0,))]).markdown == expected


def test_what_could_be_a_tag_or_a_link_in_a_formula_gets_a_space_and_no_backslash():
    assert cited("$E[X](t)$ if $a<b + c$ and $d > 0$", []).markdown == "$E[X] (t)$ if $a< b + c$ and $d > 0$"
