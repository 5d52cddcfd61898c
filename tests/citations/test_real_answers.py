import json
import re

import pytest

from ask_google.engines.protocol import Page, Support
from ask_google.research.cite_tags import read_report
from tests.citations.test_citing import cited
from tests.fakes.gemini import RECORDINGS
from tests.render.screens import answer, answer_on_screen

ANSWERS = RECORDINGS.with_name("gemini-answers")
LITERAL = re.compile(r"`([^`\n]+)`|(\$[^$\n]+\$|\\\[.+?\\\])", re.DOTALL)
pytestmark = pytest.mark.skipif(not ANSWERS.exists(), reason="needs the recorded answers")


@pytest.mark.parametrize("path", sorted(ANSWERS.glob("*.md")), ids=lambda path: path.stem)
def test_code_and_formulas_arrive_as_written_with_a_claim_ending_everywhere(path):
    report = read_report(text := path.read_text(encoding="utf-8"))
    extra = [
        Support(len(report.text[:at].encode()), report.text[at : at + 7], (0,)) for at in range(0, len(report.text), 97)
    ]
    markdown, result = cited(report.text, [*report.supports, *extra], report.pages or [Page("https://a.example", "a")])
    screen = "\n".join(answer_on_screen(answer(result.text, markers=result.markers), width=1000).lines)
    literals = ["".join((literal[1] or literal[2]).split()) for literal in LITERAL.finditer(text)]
    for output in ("".join(markdown.split()), "".join(screen.split())):
        assert [literal for literal in literals if literal not in output] == []
    assert "---" not in screen and "**" not in screen
    assert ("[cite" in markdown) == any("code or a formula" in warning for warning in result.warnings)
    assert ("[cite" in markdown) == (path.stem == "research-cite-inside-maths")


def test_links_to_the_sites_of_the_sources_draw_no_warning():
    events = json.loads((ANSWERS / "search-35flash-own-links.json").read_text(encoding="utf-8"))
    candidate = events[-1]["candidates"][0]
    chunks = [chunk["web"] for chunk in candidate["groundingMetadata"]["groundingChunks"]]
    pages = [Page(chunk["uri"], chunk["title"]) for chunk in chunks]
    assert cited(candidate["content"]["parts"][0]["text"], [], pages, searched=True)[1].warnings == []
