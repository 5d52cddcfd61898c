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
from ask_google.models.answers import UNSOURCED_WARNING_START
from ask_google.safety.scrubbing import Scrubber, first_few

_MAX_LISTED_FIELDS = 20
_MAX_LIST_CHARS = 1200


class UnusableReplyError(Exception):
    """The model's reply does not hold the fields. The message says why, in words that can be sent back to it."""


class Extracted(NamedTuple):
    """The values that the model copied out of an answer, and what it said of where they came from."""

    data: Any
    quotes: dict[str, str]  # The keys are JSON Pointers into `data`.
    language: str  # This should be the answer's BCP 47 tag, but a model wrote it.


def extraction_question(question: Question, prose: str, fault: str) -> Question:
    """Return the request that copies the fields out of a finished answer.

    It is a second request because asking for JSON turns off Gemini's search or its sources.
    `fault` says what was wrong with the previous reply, and is empty on the first try.
    """
    return Question(
        text=question.topic,
        model="flash-lite",
        context=without_escapes(prose),
        instruction=f"Your last reply was not usable. {fault}" if fault else "",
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
    """Return the answer with its data and evidence, and a warning that names any field without a source."""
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
    unsourced = [pointer for pointer, support in evidence.items() if not support.sources]
    derived = [pointer for pointer, support in evidence.items() if support.sources and support.derived]

    warnings = answer.warnings
    if unsourced:
        warnings += (f"{UNSOURCED_WARNING_START}{_list_of_fields(unsourced, scrubber)}.",)
    # This is a note rather than a warning, as every boolean is derived. Each interface prints notes after the sources.
    notes = answer.diagnostics.notes
    if derived:
        notes += (f"derived from the cited text, not copied: {_list_of_fields(derived, scrubber)}",)
    diagnostics = replace(answer.diagnostics, notes=notes)
    return replace(answer, data=extracted.data, evidence=evidence, warnings=warnings, diagnostics=diagnostics)


def _list_of_fields(pointers: list[str], scrubber: Scrubber) -> str:
    return scrubber.line(first_few(pointers, _MAX_LISTED_FIELDS), _MAX_LIST_CHARS)
