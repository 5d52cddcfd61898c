"""Reading a report's markers and source list."""

import re
from pathlib import Path

import pytest

from ask_google.engines.protocol import Annotation, Page
from ask_google.research.cite_tags import read_report
from tests.citations.citing import cited

RECORDED = Path(__file__).parents[3] / "shared/data/gemini-research/research-report-text.md"
A = Page("https://a.example/x_(y)", "a.example")
B = Page("https://b.example/", "b.example")
LIST = f"\n\n**Sources:**\n1. [a.example]({A.url})\n2. [b.example]({B.url})\n"


def shown(report):
    return cited(report.text, report.supports, report.pages).markdown


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markers_and_the_list_become_supports_and_pages(line_end):
    text = (
        "Intro. Café is old [cite: 2], and small [cite: 1, 2].\n\n| a | b |\n|-|-|\n| 5 € [cite: 1-2] | `[cite: 1]` |"
    )
    report = read_report((text + LIST).replace("\n", line_end))
    assert report.pages == (A, B)
    assert {support.text: support.pages for support in report.supports} == {
        "Café is old": (1,),
        "and small.": (0, 1),
        "5 €": (0, 1),
    }
    for support in report.supports:
        assert report.text.encode().startswith(support.text.encode(), support.start)
    assert shown(report) == "Intro. Café is old[2], and small.[1,2]\n\n| a | b |\n|-|-|\n| 5 €[1,2] | `[cite: 1]` |\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("One\u00a0[cite:\u00a01,\u00a02]." + LIST, "One.[1,2]\n"),
        ("One [cite: 1]. Two [cite: 2,", "One. Two"),
        ("One [cite: 1].\n\n**Sources:**\n", "One.\n"),
        ("One [cite: 1]. Two [cite: 2]." + LIST[:-9], "One.[1] Two."),
        ("One [cite: 9]. Two [cite: 2, 9]." + LIST, "One. Two.[2]\n"),
        ("One. [cite: 1] [cite: 2]" + LIST + "\nA last word [cite: 1].", "One.[1,2]\n\nA last word.[1]"),
    ],
)
def test_partial_reports_and_markers_with_no_entry(text, expected):
    assert shown(read_report(text)) == expected


@pytest.mark.parametrize("title", ["**Källor:**\n", "## المصادر\n\n", "---\n\nแหล่งที่มา:\n", "**Nguồn**\n", ""])
def test_the_list_is_found_by_its_shape(title):
    report = read_report("Steps:\n1. One [cite: 2].\n\nEnd.\n\n" + LIST.replace("\n\n**Sources:**\n", title))
    assert report.pages == (A, B)
    assert shown(report) == "Steps:\n1. One.[2]\n\nEnd.\n"


@pytest.mark.parametrize(
    "ending",
    [
        "1. [Heron](https://a.example/) is the fastest of the three by far",
        "1. [Heron](https://a.example/)是三者之中速度最快而且体积最小的",
        "1. First stop the service and back up its data\n2. [Download](https://a.example/)",
        "1. [Heron](https://a.example/)\n\nThat is all.",
    ],
)
def test_a_list_that_is_part_of_the_report_stays(ending):
    report = read_report(f"One [cite: 1].\n\n**Tools:**\n{ending}")
    assert report.text == f"One.\n\n**Tools:**\n{ending}"
    assert report.pages == ()


def test_a_named_tag_goes_and_only_an_annotation_explains_it():
    report = read_report("One [cite: source_1]. Two [cite: source_2]." + LIST, [Annotation(4, B)])
    assert shown(report) == "One.[2] Two.\n"


def test_annotations_replace_a_missing_list():
    text = "Café [cite: 7]. Thé [cite: 8]."
    stray = Page("https://c.example/", "")
    annotations = [Annotation(6, B), Annotation(text.encode().index(b"[cite: 8"), A), Annotation(999, stray)]
    report = read_report(text, annotations)
    assert report.pages == (B, A, stray)
    assert shown(report) == "Café.[1] Thé.[2]"


def test_the_list_wins_over_annotations():
    report = read_report("One [cite: 1]." + LIST, [Annotation(4, Page("https://c.example/", "c"))])
    assert report.pages == (A, B)
    assert shown(report) == "One.[1]\n"


@pytest.mark.skipif(not RECORDED.exists(), reason="needs the recorded report")
def test_a_recorded_report_keeps_every_marker_and_its_numbers():
    text = RECORDED.read_text(encoding="utf-8")
    report = read_report(text)
    result = cited(report.text, report.supports, report.pages).result
    written = [numbers.replace(" ", "") for numbers in re.findall(r"\[cite: (.*?)\]", text)]
    assert [marker.text.strip(" []") for marker in result.markers] == written
    assert len(result.sources) == 27
    assert "Sources:" not in result.text


def test_a_source_without_a_link_costs_only_its_own_marker():
    report = read_report(
        "A [cite: 1]. B [cite: 2]. C [cite: 3].\n\n**Sources:**\n"
        "1. [a.com](https://a.com)\n2. notes.pdf\n3. [c.com](https://c.com)"
    )
    assert report.text == "A. B. C."
    assert [report.pages[support.pages[0]].title for support in report.supports] == ["a.com", "c.com"]
