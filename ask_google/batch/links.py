"""Replaces Google's redirect links in the results that a batch already has."""

import asyncio
from dataclasses import dataclass

from ask_google.batch.output.journal import Journal
from ask_google.batch.output.json_records import JournalEntry, json_line
from ask_google.models import REDIRECTS
from ask_google.pipeline import Pipeline


@dataclass
class LinkCounts:
    """How many redirect links were replaced with the page's own address, and how many could not be."""

    replaced: int = 0
    unresolved: int = 0


async def resolve_links(pipeline: Pipeline, journal: Journal, jobs: int) -> LinkCounts:
    """Replace the links in a journal, `jobs` results at a time. Sources keep their numbers."""
    counts = LinkCounts()
    # The workers share this iterator, so each entry goes to one of them.
    waiting = (entry for entry in journal.entries if REDIRECTS.encode() in entry.line)

    async def work() -> None:
        for entry in waiting:
            await _resolve_entry(pipeline, entry, counts)

    try:
        await asyncio.gather(*(work() for _ in range(jobs)))
    finally:
        if counts.replaced:
            journal.write()
    return counts


async def _resolve_entry(pipeline: Pipeline, entry: JournalEntry, counts: LinkCounts) -> None:
    record = entry.record()
    sources = [source for source in record.get("sources", ()) if (source["url"] or "").startswith(REDIRECTS)]
    real_urls = await pipeline.real_urls([source["url"] for source in sources])
    for source in sources:
        if source["url"] in real_urls:
            source["url"] = real_urls[source["url"]]
            counts.replaced += 1
        else:
            counts.unresolved += 1
    entry.line = json_line(record)
