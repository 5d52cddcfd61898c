"""Replaces Google's redirect links in the results that a batch already has."""

import asyncio

from ask_google.answering.redirects import count_redirect_links, redirect_links, with_unresolved_links_warning
from ask_google.batch.output.journal import Journal
from ask_google.batch.output.json_records import JournalEntry, sources_of
from ask_google.pipeline import Pipeline


async def resolve_links(pipeline: Pipeline, journal: Journal, jobs: int) -> int:
    """Replace the links in a journal, `jobs` results at a time, and return how many. Sources keep their numbers."""
    replaced_links = 0
    # The workers share this iterator, so each entry goes to one of them.
    waiting = (entry for entry in journal.entries if entry.status.redirect_links)

    async def work() -> None:
        nonlocal replaced_links
        for entry in waiting:
            links_before = entry.status.redirect_links
            await _resolve_entry(pipeline, entry)
            replaced_links += links_before - entry.status.redirect_links

    try:
        await asyncio.gather(*(work() for _ in range(jobs)))
    finally:
        if replaced_links:
            journal.write()
    return replaced_links


async def _resolve_entry(pipeline: Pipeline, entry: JournalEntry) -> None:
    record = entry.record()
    links = redirect_links(sources_of(record))
    real_urls = await pipeline.real_urls(links)
    if not real_urls:
        return
    for source in record["sources"]:
        source["url"] = real_urls.get(source["url"], source["url"])
    links_left = count_redirect_links(sources_of(record))
    record["warnings"] = with_unresolved_links_warning(record["warnings"], links_left)
    entry.replace(record)
