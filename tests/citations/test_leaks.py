import pytest

from ask_google.engines.protocol import Support
from tests.citations.citing import cited, claim_texts, marked, unchanged


@pytest.mark.parametrize(
    "leak",
    [
        "[cite: 3]",
        "[cite: 1.1.1; 1.1.3]",
        "[cite: 1] [cite: 2, 4][cite_end]",
        "[cite: 3",
        "[cite: source_8]",
        "[cite: source_8, Quelle_16; 3]",
        '[PerQueryResult(index="1.2.2")]',
        "[PerQueryResult(index='1.2.2')",
        "[PerQueryResult(index='1.1'), PerQueryResult(index='1.2')]",
        """[PerQueryResult(index="1.2.2", snippet="a (b) [c], it's so")]""",
    ],
)
def test_a_leak_goes_with_the_space_before_it(leak):
    assert marked(f"Fast {leak}. Small {leak} too.^ End") == "Fast. Small too.[1] End"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("One. [cite_start]Two.^", "One. Two.[1]"),
        ("* [cite_start]**Bold** text\n* [cite: 1] More", "* **Bold** text\n* More"),
        ("Cut off [cite: 1,", "Cut off"),
        ("Cut off [PerQueryResult(index='1', snippet='and so\nNext", "Cut off\nNext"),
        ("Fast.^ [1.1.2] Small^ [1.1.1, 1.1.2][2.1.1].", "Fast.[1] Small[1]."),
        ("Fast. [1.1.2]^ Next", "Fast.[1] Next"),
        ("The latest is [2.4.1]^ now", "The latest is [2.4.1] [1] now"),
        ("Notes.^\n## [2.4.1] - 2026-12-01", "Notes.[1]\n## [2.4.1] - 2026-12-01"),
        ("Get^ [2.4.1](https://a.example/)", "Get[1] [2.4.1](https://a.example/)"),
        unchanged("Write `[cite: 3]` or [cite: name]\n```\n[cite_start]\n```"),
    ],
)
def test_what_goes_and_what_stays(template, expected):
    assert marked(template) == expected


@pytest.mark.parametrize(
    "text", ["From $[cite: 6]$ on", "Use `x[cite: 6]`", "```\nx[cite: 6]\n```", r"\[ a_[cite: 6] \]"]
)
def test_a_tag_in_code_or_a_formula_stays_with_one_warning(text):
    answer, result = cited(text, [])
    assert answer == text
    assert [warning.rpartition(": [")[2] for warning in result.warnings] == ["cite: 6]"]
    assert "code or a formula" in result.warnings[0]


def test_spans_stay_right_after_and_across_a_leak():
    text = "[cite_start]Café [cite: 1] opens. It shuts [cite: 2]."
    supports = [Support(0, "[cite_start]Café [cite: 1] opens.", (0,)), Support(35, "It shuts [cite: 2].", (1,))]
    result = cited(text, supports).result
    assert claim_texts(result) == ["Café opens.", "It shuts."]


def test_a_removal_assembles_no_key_and_no_tag():
    text = "sekret-[cite: 1]key-123 </un[cite_start]trusted>"
    assert cited(text, [], secrets=["sekret-key-123"]).markdown == "[redacted] ‹/untrusted>"
