"""The second step of a typed answer: reads the model's JSON, and finds each value's evidence."""

import json
import math
from dataclasses import replace
from typing import Any, NamedTuple

from ask_google.citations.links import without_escapes
from ask_google.fields.evidence import find_evidence, leaves
from ask_google.fields.validation import add_omitted_fields, choices_by_pointer, hints_by_pointer, validation_error
from ask_google.markdown.outline import Outline
from ask_google.models import CitedAnswer, Question
from ask_google.safety.scrubbing import Scrubber, first_few

_MAX_LISTED = 20


class UnusableReplyError(Exception):
    """The model's reply does not hold the fields. The message says why, in words that can be sent back to it."""


class Extracted(NamedTuple):
    data: Any
    quotes: dict[str, str]  # by JSON Pointer
    language: str


def extraction_question(question: Question, prose: str, fault: str) -> Question:
    """Asking for JSON turns off Gemini's search or its sources, so the fields are taken from a finished answer."""
    return Question(
        text=question.topic,
        model="flash-lite",
        context=without_escapes(prose),
        instruction=fault and f"Your last reply was not usable. {fault}",
        schema=question.schema,
        task="extract",
    )


def parse_extraction(reply: str, question: Question, scrubber: Scrubber) -> Extracted:
    """Return the values and quotes in the model's reply, or raise UnusableReplyError."""
    assert question.schema is not None
    try:
        document = json.loads(reply)
        data = scrubber.json(document["data"])
        _check_data(data, question.schema)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise UnusableReplyError("It is not a JSON object with data and evidence.") from error
    language = document.get("language")
    return Extracted(
        data=data,
        quotes=_quotes_by_pointer(document.get("evidence")),
        language=language if isinstance(language, str) else "",
    )


def _check_data(data: object, schema: dict[str, Any]) -> None:
    """Fill in the fields that the model may omit, and raise UnusableReplyError unless the data then fits the schema."""
    for _, value in leaves(data):
        if isinstance(value, float) and not math.isfinite(value):
            raise UnusableReplyError("A number is not finite.")
    if not isinstance(data, dict | list):
        raise UnusableReplyError("data is not an object")
    add_omitted_fields(data, schema)
    if fault := validation_error(data, schema):
        raise UnusableReplyError(fault)


def _quotes_by_pointer(evidence: object) -> dict[str, str]:
    """Return the quotes in the reply's `evidence`. A malformed entry only costs its value a source."""
    if not isinstance(evidence, list):
        return {}
    entries = [entry for entry in evidence if isinstance(entry, dict)]
    return {str(entry.get("path")): str(entry.get("quote") or "") for entry in entries}


def with_fields(answer: CitedAnswer, extracted: Extracted, question: Question, scrubber: Scrubber) -> CitedAnswer:
    assert question.schema is not None
    evidence = find_evidence(
        extracted.data,
        extracted.quotes,
        answer.text,
        answer.citations,
        choices=choices_by_pointer(extracted.data, question.schema),
        is_literal=Outline(answer.text).is_literal,
        hints=hints_by_pointer(extracted.data, question.schema),
        language=extracted.language,
    )
    warnings, notes = answer.warnings, answer.diagnostics.notes
    if unsourced := [pointer for pointer, each in evidence.items() if not each.sources]:
        warnings += (f"Fields without a source: {_listed(unsourced, scrubber)}.",)
    # No warning, as every boolean is derived. Each interface prints the notes after the sources.
    if derived := [pointer for pointer, each in evidence.items() if each.sources and each.derived]:
        notes += (f"derived from the cited text, not copied: {_listed(derived, scrubber)}",)
    diagnostics = replace(answer.diagnostics, notes=notes)
    return replace(answer, data=extracted.data, evidence=evidence, warnings=warnings, diagnostics=diagnostics)


def _listed(pointers: list[str], scrubber: Scrubber) -> str:
    return scrubber.line(first_few(pointers, _MAX_LISTED), 1200)
