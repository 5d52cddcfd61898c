"""Stored conversations as JSON objects and Markdown, for the `history` command."""

import re
import time
from typing import Any

from ask_google.citations.links import make_safe_to_render
from ask_google.markdown.outline import Outline, with_closed_fence
from ask_google.models import Citation, CitedAnswer
from ask_google.render.find_again import find_again_urls
from ask_google.render.markdown import lasting_source_list, warning_lines
from ask_google.render.objects import source_objects, utc_time
from ask_google.safety.scrubbing import escape_markdown
from ask_google.store.history import Exchange, HistoryEntry

# Matches a citation marker, such as [1] or [2,3]. Its brackets may be escaped with backslashes.
_MARKER = re.compile(r"\[(?P<numbers>\d{1,4}(?:,\d{1,4})*)\\?\]")


def entry_object(entry: HistoryEntry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "follows": entry.follows,
        "asked_at": utc_time(entry.asked_at),
        "question": entry.question,
    }


def exchange_object(exchange: Exchange) -> dict[str, Any]:
    return {
        **entry_object(exchange),
        "answer": exchange.cited_text,
        "sources": source_objects(exchange.sources, exchange_find_again_urls(exchange)),
        "grounding_status": exchange.grounding_status,
        "cut_off": exchange.cut_off,
        "warnings": exchange.warnings,
        "attachments": exchange.attachments,
    }


def exchange_markdown(exchange: Exchange) -> str:
    """Return the question as a heading, followed by the answer and its sources."""
    text = exchange.cited_text.rstrip()
    # Only release 0.1.0 stored no status, and it let images and HTML through.
    if exchange.grounding_status is None:
        harmless, _ = make_safe_to_render(Outline(text), [])
        text = harmless.text

    sections = [
        f"## {escape_markdown(_title(exchange))}",
        _facts(exchange, escape_markdown(_attachment_names(exchange))),
        warning_lines(exchange.warnings) + with_closed_fence(text),
        lasting_source_list(exchange.sources, exchange_find_again_urls(exchange), exchange.searched_at),
    ]
    return "\n\n".join(sections).rstrip()


def exchange_heading(exchange: Exchange) -> str:
    """Return the question, and under it the facts about the answer, as plain text."""
    return f"{_title(exchange)}\n{_facts(exchange, _attachment_names(exchange))}"


def exchange_find_again_urls(exchange: Exchange) -> dict[int, str]:
    """Return a Google search for each source whose link expires, by the source's number."""
    # A rewording has no markers, and its question is an instruction such as "in German, please".
    searched = exchange.rewords or exchange
    answer = CitedAnswer(
        question=searched.question,
        text=searched.cited_text,
        sources=exchange.sources,
        citations=_citations_from_markers(searched),
    )
    return find_again_urls(answer)


def _citations_from_markers(exchange: Exchange) -> tuple[Citation, ...]:
    """Return the span of the cited text that each marker follows, back to the previous marker or line break.

    The history stores markers but no spans.
    """
    text = exchange.cited_text
    citations = []
    start = 0
    for marker in _MARKER.finditer(text):
        start = max(start, text.rfind("\n", start, marker.start()) + 1)
        # The uncited text has the same brackets if the model wrote them, as in `argv[1]`.
        if text[start : marker.end()] in exchange.text:
            continue
        numbers = tuple(int(number) for number in marker["numbers"].split(","))
        citations.append(Citation(start, marker.start(), numbers))
        start = marker.end()
    return tuple(citations)


def _title(exchange: Exchange) -> str:
    question = " ".join(exchange.question.split())
    return f"{exchange.id}. {question}"


def _attachment_names(exchange: Exchange) -> str:
    return " ".join(", ".join(exchange.attachments).split())


def _facts(exchange: Exchange, attachment_names: str) -> str:
    facts = time.strftime("Asked %Y-%m-%d", time.localtime(exchange.asked_at))
    if attachment_names:
        facts += f", with {attachment_names}"
    facts += "."
    if not exchange.sources:
        facts += " No sources."
    if exchange.grounding_status not in (None, "grounded"):
        facts += f" Status: `{exchange.grounding_status}`."
    return facts
