"""The second step of a typed answer: reads the model's JSON, and finds each value's evidence."""

import json
import math
from dataclasses import replace
from typing import Any, NamedTuple

from ask_google.fields.evidence import find_evidence, leaves
from ask_google.fields.validation import fault_in
from ask_google.models import Answer, Question
from ask_google.safety.scrubbing import Scrubber

_MOST_NAMED = 20


class Extracted(NamedTuple):
    data: Any
    quotes: dict[str, str]  # by JSON Pointer


def extraction_question(question: Question, prose: str, fault: str) -> Question:
    """Asking for JSON turns off Gemini's search or its sources, so the fields are taken from a finished answer."""
    return Question(
        text=question.topic,
        model="flash-lite",
        context=prose.replace("\\<", "<"),  # a value must not copy our escapes
        instruction=fault and f"Your last reply was not usable. {fault}",
        schema=question.schema,
        task="extract",
    )


def read_extraction(reply: str, question: Question, scrubber: Scrubber) -> Extracted | str:
    """The fields, or what is wrong with the reply."""
    assert question.schema is not None
    try:
        found = json.loads(reply)
        data = scrubber.json(found["data"])
        if not all(math.isfinite(value) for _, value in leaves(data) if isinstance(value, float)):
            return "A number is not finite."
        fault = fault_in(data, question.schema) if isinstance(data, dict | list) else "data is not an object"
    except (ValueError, LookupError, TypeError, RecursionError):
        return "It is not a JSON object with data and evidence."
    entries = found["evidence"] if isinstance(found.get("evidence"), list) else ()
    quotes = {str(each.get("path")): str(each.get("quote") or "") for each in entries if isinstance(each, dict)}
    return fault or Extracted(data, quotes)


def with_fields(answer: Answer, extracted: Extracted, question: Question, scrubber: Scrubber) -> Answer:
    evidence = find_evidence(extracted.data, extracted.quotes, answer.text, answer.citations, str(question.schema))
    warnings = answer.warnings
    if bare := [pointer for pointer, each in evidence.items() if not each.sources]:
        rest = f" and {len(bare) - _MOST_NAMED} more" if len(bare) > _MOST_NAMED else ""
        warnings += (scrubber.line(f"Fields without a source: {', '.join(bare[:_MOST_NAMED])}{rest}.", 1200),)
    return replace(answer, data=extracted.data, evidence=evidence, warnings=warnings)
