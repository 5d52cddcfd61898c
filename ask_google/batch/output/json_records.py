"""Turns a row's result into a record, which is one line of the journal, and reads such records back."""

import enum
import hashlib
import json
import sys
from datetime import date, datetime
from typing import Any, NamedTuple

from ask_google.answering.redirects import count_redirect_links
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
    """How far a row got. The best outcome comes first."""

    ANSWERED = enum.auto()
    PROSE_ONLY = enum.auto()  # The search was paid for, and the extraction failed.
    FAILED = enum.auto()


class RowStatus(NamedTuple):
    """What the summary of a batch needs to know about a row."""

    outcome: Outcome
    is_sourced: bool
    unsourced_values: int
    redirect_links: int


class JournalEntry:
    """A record that is held as its line, since parsed JSON takes several times the memory."""

    __slots__ = ("identity", "line", "options_key", "row", "stamp", "status")

    def __init__(self, record: Record, line: bytes | None = None) -> None:
        self.line = line or json_line(record)
        self.identity = row_identity(record["id"], record["question"])
        self.row = record.get("row") if isinstance(record.get("row"), int) else None
        self.stamp = answer_stamp(record)
        # Nearly all entries have the same options, so they share one string.
        self.options_key = sys.intern(json.dumps(record.get("options")))
        self.status = _status(record)

    @property
    def is_answer(self) -> bool:
        return self.status.outcome is Outcome.ANSWERED

    def record(self) -> Record:
        record: Record = json.loads(self.line)
        return record

    def replace(self, record: Record) -> None:
        """Hold a revised record of the same answer."""
        self.line = json_line(record)
        self.status = _status(record)

    def renumber(self, row: int | None) -> None:
        self.line = json_line(self.record() | {"row": row})
        self.row = row


def json_line(value: object) -> bytes:
    return f"{to_json(value)}\n".encode()


def row_identity(row_id: Any, question: str) -> str:
    """Return a row's id and question as one JSON text, by which a rerun finds the row's result."""
    return json.dumps([row_id, question])


def identity_of(row: Row) -> str:
    return row_identity(row.id, row.question)


def question_in(identity: str) -> str:
    _, question = json.loads(identity)
    return str(question)


def answer_stamp(record: Record) -> str:
    """Return a short digest that names an answer whichever links it has, or an empty string if there is no answer."""
    if not record or "error" in record:
        return ""
    content = json.dumps([record.get("asked_at"), record.get("text"), record.get("data")])
    return hashlib.sha256(content.encode()).hexdigest()[:6]


def is_record(value: Any) -> bool:
    """Return whether a parsed line is a row's answer or failure."""
    if not isinstance(value, dict) or "id" not in value or "question" not in value:
        return False
    error = value.get("error")
    is_failure = isinstance(error, dict) and "category" in error
    return is_failure or "grounding_status" in value


def _status(record: Record) -> RowStatus:
    if "error" not in record:
        outcome = Outcome.ANSWERED
    elif "grounding_status" in record:
        outcome = Outcome.PROSE_ONLY
    else:
        outcome = Outcome.FAILED
    # Batch output 1 has no `is_sourced`.
    is_sourced = bool(record.get("is_sourced", record.get("sources")))
    evidence = record.get("evidence") or {}
    unsourced_pointers = [pointer for pointer in evidence if not evidence[pointer]["sources"]]
    return RowStatus(outcome, is_sourced, len(unsourced_pointers), count_redirect_links(sources_of(record)))


def row_record(row: Row, result: Result, options: Fingerprint, scrubber: Scrubber, prose: Record | None) -> Record:
    """Return the record of a row's result. `prose` is the earlier record, if only its extraction was repeated."""
    fields: Record = {}
    answer = result.answer if isinstance(result, ExtractionError) else result
    if isinstance(answer, CitedAnswer):
        fields = _repeated_extraction_fields(answer, prose) if prose else _answer_fields(row, answer)
    if isinstance(result, AskGoogleError):
        fields["error"] = error_object(result, scrubber)
    # The question as it was read replaces the masked one, because that is what a rerun looks for.
    question = scrubber.json(row.question)
    return {**id_and_row(row, scrubber), **fields, "question": question, "format": FORMAT, "options": options}


def id_and_row(row: Row, scrubber: Scrubber) -> Record:
    """Return the two fields that say which row a line of JSON is about."""
    return {"id": scrubber.json(row.id), "row": row.number}


def _answer_fields(row: Row, answer: CitedAnswer) -> Record:
    fields = answer_object(answer) | {"is_sourced": answer.is_sourced}
    if was_masked(row, answer):
        fields["warnings"] = [*answer.warnings, f"A secret was masked, so the question was: {answer.question}"]
    return fields


def _repeated_extraction_fields(answer: CitedAnswer, prose: Record) -> Record:
    earlier_fields = {name: value for name, value in prose.items() if name not in ("id", "row", "error")}
    extracted_fields = {name: value for name, value in answer_object(answer).items() if name in _SET_BY_EXTRACTION}
    return earlier_fields | extracted_fields


def shared_record(record: Record, row: Row, scrubber: Scrubber) -> Record:
    """Return a result for a further row that asks the same. It has no usage, so that the lines add up to the cost."""
    shared = record | id_and_row(row, scrubber)
    if "usage" in record:
        shared["usage"] = dict.fromkeys(record["usage"], 0)
    return shared


def asked_at(record: Record) -> datetime | None:
    """Return the local time at which a row was asked. Batch output 1 and 2 do not record it."""
    if "asked_at" not in record:
        return None
    return datetime.fromisoformat(record["asked_at"]).astimezone()


def asked_on(record: Record) -> date | None:
    moment = asked_at(record)
    return moment.date() if moment else None


def sources_of(record: Record) -> tuple[Source, ...]:
    return tuple(Source(source["n"], source["title"], source["url"]) for source in record.get("sources") or ())


def citations_of(record: Record) -> tuple[Citation, ...]:
    citations = record["citations"]
    return tuple(Citation(citation["start"], citation["end"], tuple(citation["sources"])) for citation in citations)


def prose_answer(record: Record) -> CitedAnswer:
    """Return as much of a stored answer as an extraction reads or adds to."""
    diagnostics = dict(record["diagnostics"])
    diagnostics["router"] = Route(**diagnostics["router"]) if "router" in diagnostics else None
    diagnostics["notes"] = tuple(diagnostics.get("notes", ()))
    return CitedAnswer(
        text=record["text"],
        sources=sources_of(record),
        citations=citations_of(record),
        warnings=tuple(record["warnings"]),
        usage=Usage(**record["usage"]),
        diagnostics=Diagnostics(**diagnostics),
    )


def was_masked(row: Row, answer: CitedAnswer) -> bool:
    """Return whether the row's own question had a secret. Those in the context are reported once for the batch."""
    return answer.question.count(MASK) > row.question.count(MASK)
