"""Replaces Google's redirect links in the results that a batch already has."""

import asyncio
from collections import Counter

from ask_google.batch.output.journal import Journal
from ask_google.batch.output.json_records import json_line
from ask_google.models import REDIRECTS
from ask_google.pipeline import Pipeline


async def resolve_links(pipeline: Pipeline, journal: Journal, jobs: int) -> Counter[str]:
    """Counts the links that are `replaced`, and those `unresolved`. Sources keep their numbers."""
    counts: Counter[str] = Counter()
    waiting = (entry for entry in journal.entries if REDIRECTS.encode() in entry.line)

    async def work() -> None:
        for entry in waiting:
            record = entry.record()
            sources = [each for each in record.get("sources", ()) if (each["url"] or "").startswith(REDIRECTS)]
            real_urls = await pipeline.real_urls([each["url"] for each in sources])
            for source in sources:
                url = real_urls.get(source["url"])
                source["url"] = url or source["url"]
                counts["replaced" if url else "unresolved"] += 1
            entry.line = json_line(record)

    try:
        await asyncio.gather(*(work() for _ in range(jobs)))
    finally:
        if counts["replaced"]:
            journal.write()
    return counts
