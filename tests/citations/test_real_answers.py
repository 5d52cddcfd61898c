import json
import re

import pytest

from ask_google.engines.protocol import Page, Support
from ask_google.research.cite_tags import read_report
from tests.citations.citing import cited
from tests.fakes.gemini import RECORDINGS
from tests.render.screens import answer, answer_on_screen

ANSWERS = RECORDINGS.with_name("gemini-answers")
LITERAL = re.compile(r"`(?P<code>[^`\n]+)`|(?P<formula>\$[^$\n]+\$|\\\[.+?\\\])", re.DOTALL)
pytestmark = pytest.mark.skipif(not ANSWERS.exists(), reason="needs the recorded answers")


def without_spaces(text):
    return "".join(text.split())


def scattered_supports(text):
    """Return a short claim every 97 characters, so that claims end in all kinds of places."""
    return [Support(len(text[:start].encode()), text[start : start + 7], (0,)) for start in range(0, len(text), 97)]


@pytest.mark.parametrize("path", sorted(ANSWERS.glob("*.md")), ids=lambda path: path.stem)
def test_code_and_formulas_arrive_as_written_with_a_claim_ending_everywhere(path):
    text = path.read_text(encoding="utf-8")
    report = read_report(text)
    supports = [*report.supports, *scattered_supports(report.text)]
    markdown, result = cited(report.text, supports, report.pages or [Page("https://a.example", "a")])
    screen = "\n".join(answer_on_screen(answer(result.text, markers=result.markers), width=1000).lines)

    literals = [without_spaces(match["code"] or match["formula"]) for match in LITERAL.finditer(text)]
    for output in (without_spaces(markdown), without_spaces(screen)):
        assert [literal for literal in literals if literal not in output] == []
    assert "---" not in screen
    assert "**" not in screen
    assert ("[cite" in markdown) == any("code or a formula" in warning for warning in result.warnings)
    assert ("[cite" in markdown) == (path.stem == "research-cite-inside-maths")


def test_links_to_the_sites_of_the_sources_draw_no_warning():
    events = json.loads((ANSWERS / "search-35flash-own-links.json").read_text(encoding="utf-8"))
    candidate = events[-1]["candidates"][0]
    chunks = [chunk["web"] for chunk in candidate["groundingMetadata"]["groundingChunks"]]
    pages = [Page(chunk["uri"], chunk["title"]) for chunk in chunks]
    assert cited(candidate["content"]["parts"][0]["text"], [], pages, searched=True).result.warnings == []
