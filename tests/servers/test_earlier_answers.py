"""What the model sees of an answer that a client sends back as history."""

import pytest

from ask_google import ask
from ask_google.render import markdown
from ask_google.servers.openai.earlier_answers import without_citations
from tests.fakes.gemini import chunk, event, metadata, support, ungrounded
from tests.fakes.server import Reply


def echoed(reply, gemini):
    """Return what is left of this reply from Gemini, once we have cited it and a client has sent it back."""
    gemini.will(reply)
    answer = ask("q", model="flash")
    return without_citations(markdown.warning_lines(answer.warnings) + markdown.body(answer))


@pytest.mark.parametrize(
    "claim",
    [
        "Read rows[0] and rows[1]",
        "The shape is [3,4] or [2].",
        "Use `a[1,2]`.",
        "It lies in $x[1,2]$.",
        "Run:\n\n```py\nx[1,2]\n```",
        "## Sources\n1. Its own list\n\nAnd more.",
    ],
)
def test_only_our_markers_and_sections_are_removed(gemini, claim):
    chunks = [chunk(f"https://{name}.example") for name in "abcd"]
    assert echoed(Reply([event(claim, "STOP", metadata(chunks, [support(claim, claim, 0, 1)]))]), gemini) == claim


def test_an_unsourced_answer_loses_only_its_warning(gemini):
    text = "Fact.[1]\n\n## Sources\n1. Made up"
    assert echoed(ungrounded(text), gemini) == text
