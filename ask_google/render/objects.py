"""Answers and errors as JSON objects."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any

from ask_google.errors import AskGoogleError
from ask_google.models import CitedAnswer, Diagnostics, Source, Usage
from ask_google.render.find_again import find_again_urls
from ask_google.safety.scrubbing import Scrubber

_COST_DECIMALS = 8
_LONGEST_ERROR_MESSAGE = 600
_LONGEST_ERROR_CODE = 80


def to_json(value: object) -> str:
    """Return the value as JSON on one line, with text in any script left readable."""
    text = json.dumps(value, ensure_ascii=False)
    # Readers that split lines by Unicode's rules would break an object at its line and paragraph separators.
    return text.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def utc_time(timestamp: float) -> str:
    """Return a Unix time in the form 2027-01-02T14:30:00Z, which jq's `fromdate` reads."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(timestamp))


def answer_object(answer: CitedAnswer) -> dict[str, Any]:
    """Return an answer or a report with the fields that docs/output.md describes, in the order of printing."""
    fields: dict[str, Any] = {"question": answer.question, "asked_at": utc_time(answer.asked_at)}
    find_again = {}
    if answer.run_id:
        fields["run_id"] = answer.run_id
        find_again = find_again_urls(answer)

    fields["answer"] = answer.cited_text
    fields["text"] = answer.text
    if answer.evidence is not None:
        fields["data"] = answer.data
        fields["evidence"] = {pointer: vars(evidence) for pointer, evidence in answer.evidence.items()}

    fields["sources"] = source_objects(answer.sources, find_again)
    if answer.on_site_sources is not None:
        fields["on_site_sources"] = answer.on_site_sources

    return fields | {
        "citations": [vars(citation) for citation in answer.citations],
        "search_queries": answer.search_queries,
        "search_suggestions": [vars(suggestion) for suggestion in answer.search_suggestions],
        "grounding_status": answer.grounding_status,
        "cut_off": answer.cut_off,
        "warnings": answer.warnings,
        "usage": _usage_object(answer.usage),
        "diagnostics": _diagnostics_object(answer.diagnostics),
    }


def source_objects(sources: Iterable[Source], find_again: Mapping[int, str]) -> list[dict[str, Any]]:
    """Return an object for each source, with the "find again" search if there is one for its number."""
    objects = []
    for source in sources:
        fields = dict(vars(source))
        if source.n in find_again:
            fields["find_again"] = find_again[source.n]
        objects.append(fields)
    return objects


def error_object(error: AskGoogleError, scrubber: Scrubber) -> dict[str, Any]:
    """Return an error as a JSON object. It may quote a server's reply, so its texts are scrubbed and shortened."""
    fields = {
        "category": error.category,
        "message": scrubber.line(error.message, _LONGEST_ERROR_MESSAGE),
        "hint": scrubber.line(error.hint),
        "retryable": error.retryable,
    }
    if error.code:
        fields["code"] = scrubber.line(error.code, _LONGEST_ERROR_CODE)
    return fields


def error_text(error: AskGoogleError, scrubber: Scrubber) -> str:
    """Return an error as two lines: its category and message, and then its hint."""
    fields = error_object(error, scrubber)
    return f"[{fields['category']}] {fields['message']}\n{fields['hint']}"


def _usage_object(usage: Usage) -> dict[str, Any]:
    fields = dict(vars(usage))
    if usage.cost_usd is not None:
        fields["cost_usd"] = round(usage.cost_usd, _COST_DECIMALS)
    return fields


def _diagnostics_object(diagnostics: Diagnostics) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "requested_model": diagnostics.requested_model,
        "model": diagnostics.model,
        "served_model": diagnostics.served_model,
        "attempts": diagnostics.attempts,
        "duration_ms": diagnostics.duration_ms,
    }
    if diagnostics.notes:
        fields["notes"] = diagnostics.notes
    if diagnostics.router:
        fields["router"] = vars(diagnostics.router)
    return fields
