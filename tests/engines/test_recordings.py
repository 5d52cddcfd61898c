"""Every real recorded response, replayed through the SDK."""

import json
import re

import pytest

from tests.conftest import cli, needs_shared_data
from tests.fakes.gemini import RECORDINGS, recording

pytestmark = needs_shared_data

EXIT_CODES = {
    "error-400-key|error-403": 3,
    "error-402|error-429": 4,
    "error-|blocked-|recitation-|safety-|maxtokens-unary-empty": 1,
}
STATUSES = {"nosources|empty-chunk": "no_sources", "nosearch|maxtokens": "not_searched"}


def lookup(table, name, default):
    return next((value for pattern, value in table.items() if re.search(pattern, name)), default)


def events_of(name):
    data = b"".join(recording(name).steps).decode()
    return [json.loads(line[6:])["candidates"][0] for line in data.splitlines() if line.startswith("data: ")]


@pytest.mark.parametrize("name", sorted(path.name for path in RECORDINGS.glob("*-*")))
def test_recording(gemini, env, name):
    env(ASK_GOOGLE_MAX_RETRIES=0)
    gemini.will(recording(name))
    result = cli("ask", "--json", "-m", "flash", "q")
    assert result.exit_code == lookup(EXIT_CODES, name, 0)
    assert "Unexpected" not in result.stderr
    if result.exit_code:
        return
    answer, events = json.loads(result.stdout), events_of(name)
    parts = [part for each in events for part in each.get("content", {}).get("parts", ())]
    assert answer["text"] == "".join(part.get("text", "") for part in parts if not part.get("thought"))
    assert answer["grounding_status"] == lookup(STATUSES, name, "grounded")
    assert re.sub(r"\[\d(,\d)*\]", "", answer["answer"]) == answer["text"]
    assert len(answer["search_suggestions"]) >= len(answer["search_queries"])
    if answer["sources"]:
        grounding = events[-1]["groundingMetadata"]
        urls = [each["web"]["uri"].replace(" ", "%20") for each in grounding["groundingChunks"]]
        assert {
            (answer["text"][each["start"] : each["end"]], answer["sources"][n - 1]["url"])
            for each in answer["citations"]
            for n in each["sources"]
        } == {
            (each["segment"]["text"], urls[index])
            for each in grounding["groundingSupports"]
            for index in each["groundingChunkIndices"]
        }
