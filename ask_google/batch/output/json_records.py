"""A row's result as a line of Batch output."""

import enum
import json
import sys
from typing import Any, NamedTuple

from ask_google.batch.fingerprint import Fingerprint
from ask_google.batch.input.rows import Row
from ask_google.errors import AskGoogleError, ExtractionError
from ask_google.models import Citation, CitedAnswer, Diagnostics, Route, Source, Usage
from ask_google.render.objects import answer_object, error_object, to_json
from ask_google.safety.masking import MASK
from ask_google.safety.scrubbing import Scrubber

FORMAT = 3
_SET_BY_EXTRACTION = ("data", "evidence", "warnings", "usage", "diagnostics")

Record = dict[str, Any]
Result = CitedAnswer | AskGoogleError


class Outcome(enum.Enum):
    """Best first."""

    ANSWERED = enum.auto()
    PROSE_ONLY = enum.auto()  # the search was paid for, and the extraction failed
    FAILED = enum.auto()


class RowStatus(NamedTuple):
    outcome: Outcome
    is_sourced: bool
    unsourced_values: int


class JournalEntry:
    """A record, held as its line, since parsed JSON takes several times the memory."""

    __slots__ = ("key", "line", "options_key", "row", "status")

    def __init__(self, record: Record, line: bytes | None = None) -> None:
        self.line = line or json_line(record)
        self.key = row_key(record["id"], record["question"])
        self.row = record.get("row") if isinstance(record.get("row"), int) else None
        self.options_key = sys.intern(json.dumps(record.get("options")))
        self.status = RowStatus(
            _outcome(record),
            bool(record.get("is_sourced", record.get("sources"))),
            sum(not each["sources"] for each in (record.get("evidence") or {}).values()),
        )

    def record(self) -> Record:
        record: Record = json.loads(self.line)
        return record

    def renumber(self, row: int | None) -> None:
        self.line, self.row = json_line(self.record() | {"row": row}), row


def json_line(value: object) -> bytes:
    return f"{to_json(value)}\n".encode()


def row_key(row_id: Any, question: str) -> str:
    return json.dumps([row_id, question])


def is_record(value: Any) -> bool:
    if not isinstance(value, dict) or not {"id", "question"} <= value.keys():
        return False
    return "grounding_status" in value or (isinstance(value.get("error"), dict) and "category" in value["error"])


def _outcome(record: Record) -> Outcome:
    if "error" not in record:
        return Outcome.ANSWERED
    return Outcome.PROSE_ONLY if "grounding_status" in record else Outcome.FAILED


def row_record(row: Row, result: Result, options: Fingerprint, scrubber: Scrubber, prose: Record | None) -> Record:
    """`prose` is the earlier record, if only its extraction was repeated."""
    record: Record = {}
    answer = result.answer if isinstance(result, ExtractionError) else result
    if isinstance(answer, CitedAnswer) and prose:
        record |= {name: value for name, value in prose.items() if name not in ("id", "row", "error")}
        record |= {name: value for name, value in answer_object(answer).items() if name in _SET_BY_EXTRACTION}
    elif isinstance(answer, CitedAnswer):
        record |= answer_object(answer) | {"is_sourced": answer.is_sourced}
        if was_masked(row, answer):
            record["warnings"] = [*answer.warnings, f"A secret was masked, so the question was: {answer.question}"]
    if isinstance(result, AskGoogleError):
        record["error"] = error_object(result, scrubber)
    # The question as it was read is what a rerun looks for.
    row_id, question = scrubber.json([row.id, row.question])
    return {"id": row_id, "row": row.number, **record, "question": question, "format": FORMAT, "options": options}


def sources_of(record: Record) -> tuple[Source, ...]:
    return tuple(Source(each["n"], each["title"], each["url"]) for each in record.get("sources") or ())


def citations_of(record: Record) -> tuple[Citation, ...]:
    return tuple(Citation(each["start"], each["end"], tuple(each["sources"])) for each in record["citations"])


def prose_answer(record: Record) -> CitedAnswer:
    """As much of a stored answer as an extraction reads or adds to."""
    diagnostics = record["diagnostics"]
    router = Route(**diagnostics["router"]) if "router" in diagnostics else None
    return CitedAnswer(
        text=record["text"],
        sources=sources_of(record),
        citations=citations_of(record),
        warnings=tuple(record["warnings"]),
        usage=Usage(**record["usage"]),
        diagnostics=Diagnostics(**diagnostics | {"router": router, "notes": tuple(diagnostics.get("notes", ()))}),
    )


def was_masked(row: Row, answer: CitedAnswer) -> bool:
    """In the row's own question. The context's secrets are told of once, for the whole batch."""
    return answer.question.count(MASK) > row.question.count(MASK)
