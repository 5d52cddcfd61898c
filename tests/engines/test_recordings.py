"""Replays every recorded response of the real Gemini through the SDK."""

import json
import re

import pytest

from tests.conftest import cli, needs_shared_data
from tests.fakes.gemini import RECORDINGS, recording

pytestmark = needs_shared_data

# The keys of these tables are patterns for the names of recordings, and the first that matches applies.
EXIT_CODES = {
    "error-400-key|error-403": 3,
    "error-402|error-429": 4,
    "error-|blocked-|recitation-|safety-|maxtokens-unary-empty": 1,
}
STATUSES = {"nosources|empty-chunk": "no_sources", "nosearch|maxtokens": "not_searched"}


def lookup(table, name, default):
    for pattern, value in table.items():
        if re.search(pattern, name):
            return value
    return default


def recorded_candidates(name):
    """Return the candidate in each event of a recording."""
    stream = b"".join(recording(name).steps).decode()
    events = [json.loads(line.removeprefix("data: ")) for line in stream.splitlines() if line.startswith("data: ")]
    return [event["candidates"][0] for event in events]


def recorded_text(candidates):
    text = ""
    for candidate in candidates:
        for part in candidate.get("content", {}).get("parts", ()):
            if not part.get("thought"):
                text += part.get("text", "")
    return text


def recorded_claims(grounding):
    """Return a pair of a claim and a URL for each source of each claim that Gemini sent."""
    urls = [chunk["web"]["uri"].replace(" ", "%20") for chunk in grounding["groundingChunks"]]
    pairs = set()
    for support in grounding["groundingSupports"]:
        for index in support["groundingChunkIndices"]:
            pairs.add((support["segment"]["text"], urls[index]))
    return pairs


def cited_claims(answer):
    """Return a pair of a claim and a URL for each source of each citation in our answer."""
    pairs = set()
    for citation in answer["citations"]:
        claim = answer["text"][citation["start"] : citation["end"]]
        for number in citation["sources"]:
            pairs.add((claim, answer["sources"][number - 1]["url"]))
    return pairs


@pytest.mark.parametrize("name", sorted(path.name for path in RECORDINGS.glob("*-*")))
def test_recording(gemini, env, name):
    env(ASK_GOOGLE_MAX_RETRIES=0)
    gemini.will(recording(name))
    result = cli("ask", "--json", "-m", "flash", "q")
    assert result.exit_code == lookup(EXIT_CODES, name, 0)
    assert "Unexpected" not in result.stderr
    if result.exit_code:
        return

    answer = json.loads(result.stdout)
    candidates = recorded_candidates(name)
    assert answer["text"] == recorded_text(candidates)
    assert answer["grounding_status"] == lookup(STATUSES, name, "grounded")
    without_markers = re.sub(r"\[\d(,\d)*\]", "", answer["answer"])
    assert without_markers == answer["text"]
    assert len(answer["search_suggestions"]) >= len(answer["search_queries"])
    if answer["sources"]:
        assert cited_claims(answer) == recorded_claims(candidates[-1]["groundingMetadata"])
