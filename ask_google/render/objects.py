"""Answers and errors as JSON objects."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any

from ask_google.errors import AskGoogleError
from ask_google.models import CitedAnswer, Source
from ask_google.render.find_again import find_again_urls
from ask_google.safety.scrubbing import Scrubber


def to_json(value: object) -> str:
    # Readers that split lines by Unicode's rules would break an object at these two.
    return json.dumps(value, ensure_ascii=False).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def utc_time(timestamp: float) -> str:
    """As jq's `fromdate` reads it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(timestamp))


def source_objects(sources: Iterable[Source], find_again: Mapping[int, str]) -> list[dict[str, Any]]:
    """Return an object for each source, with the "find again" search if there is one for its number."""
    objects = []
    for source in sources:
        fields = dict(vars(source))
        if source.n in find_again:
            fields["find_again"] = find_again[source.n]
        objects.append(fields)
    return objects


def answer_object(answer: CitedAnswer) -> dict[str, Any]:
    diagnostics = dict(vars(answer.diagnostics))
    if route := diagnostics.pop("router"):
        diagnostics["router"] = vars(route)
    if not answer.diagnostics.notes:
        del diagnostics["notes"]
    cost_usd = answer.usage.cost_usd
    searches = find_again_urls(answer) if answer.run_id else {}
    fields = {}
    if answer.evidence is not None:
        fields = {"data": answer.data, "evidence": {pointer: vars(each) for pointer, each in answer.evidence.items()}}
    return {
        "question": answer.question,
        "asked_at": utc_time(answer.asked_at),
        **({"run_id": answer.run_id} if answer.run_id else {}),
        "answer": answer.cited_text,
        "text": answer.text,
        **fields,
        "sources": source_objects(answer.sources, searches),
        **({} if answer.on_site_sources is None else {"on_site_sources": answer.on_site_sources}),
        "citations": [vars(citation) for citation in answer.citations],
        "search_queries": answer.search_queries,
        "search_suggestions": [vars(suggestion) for suggestion in answer.search_suggestions],
        "grounding_status": answer.grounding_status,
        "cut_off": answer.cut_off,
        "warnings": answer.warnings,
        "usage": vars(answer.usage) | {"cost_usd": cost_usd and round(cost_usd, 8)},
        "diagnostics": diagnostics,
    }


def error_object(error: AskGoogleError, scrubber: Scrubber) -> dict[str, Any]:
    return {
        "category": error.category,
        "message": scrubber.line(error.message, 600),
        "hint": scrubber.line(error.hint),
        "retryable": error.retryable,
        **({"code": scrubber.line(error.code, 80)} if error.code else {}),
    }


def error_text(error: AskGoogleError, scrubber: Scrubber) -> str:
    return "[{category}] {message}\n{hint}".format_map(error_object(error, scrubber))
