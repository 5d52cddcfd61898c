"""A batch's results: the record of each row, and which earlier records belong to which of today's rows."""

import enum
import json
from collections import defaultdict, deque
from typing import Any, NamedTuple

from ask_google.batch.fingerprint import Fingerprint
from ask_google.batch.rows import Row
from ask_google.errors import AskGoogleError, ExtractionError
from ask_google.models import Answer
from ask_google.render.objects import answer_object, error_object
from ask_google.safety.masking import MASK
from ask_google.safety.scrubbing import Scrubber

FORMAT = 2

Record = dict[str, Any]


class Outcome(enum.Enum):
    """Best first."""

    ANSWERED = enum.auto()
    PROSE_ONLY = enum.auto()  # the search was paid for, and the extraction failed
    FAILED = enum.auto()


class Results(NamedTuple):
    by_row: dict[int, Record]  # each row's best record
    records: list[Record]  # what the file should hold, in its order
    pending: list[Row]

    @property
    def answered(self) -> list[Record]:
        return [record for record in self.by_row.values() if outcome(record) is Outcome.ANSWERED]


def nothing_answered(rows: list[Row]) -> Results:
    return Results({}, [], [row for row in rows if not row.empty_column])


def row_record(row: Row, result: Answer | AskGoogleError, options: Fingerprint, scrubber: Scrubber) -> Record:
    record: Record = {}
    answer = result.answer if isinstance(result, ExtractionError) else result
    if isinstance(answer, Answer):
        record |= answer_object(answer) | {"is_sourced": answer.is_sourced}
        if was_masked(row, answer):
            record["warnings"] = [*answer.warnings, f"A secret was masked, so the question was: {answer.question}"]
    if isinstance(result, AskGoogleError):
        record["error"] = error_object(result, scrubber)
    # The question as it was read is what a rerun looks for.
    row_id, question = scrubber.json([row.id, row.question])
    return {"id": row_id, "row": row.number, **record, "question": question, "format": FORMAT, "options": options}


def was_masked(row: Row, answer: Answer) -> bool:
    """In the row's own question. The context's secrets are told of once, for the whole batch."""
    return answer.question.count(MASK) > row.question.count(MASK)


def is_record(value: Any) -> bool:
    if not isinstance(value, dict) or not {"id", "question"} <= value.keys():
        return False
    return "grounding_status" in value or (isinstance(value.get("error"), dict) and "category" in value["error"])


def outcome(record: Record) -> Outcome:
    if "error" not in record:
        return Outcome.ANSWERED
    return Outcome.PROSE_ONLY if "grounding_status" in record else Outcome.FAILED


def is_sourced(record: Record) -> bool:
    return bool(record.get("is_sourced", record.get("sources")))


class Matcher:
    """Pairs records with rows by id and question. Rows that are alike each need a record of their own."""

    def __init__(self, rows: list[Row], scrubber: Scrubber) -> None:
        self._rows = nothing_answered(rows).pending
        self._keys = {row.number: json.dumps(scrubber.json([row.id, row.question])) for row in self._rows}

    def results(self, records: list[Record]) -> Results:
        """A paid answer whose row has left the input stays, with no row number."""
        keys = [json.dumps([record["id"], record["question"]]) for record in records]
        numbers, wanted = self._row_numbers(records, keys), set(self._keys.values())
        kept, by_row = [], {}
        for index, record in enumerate(records):
            if number := numbers.get(index):
                by_row[number] = record | {"row": number}
                kept.append(by_row[number])
            elif (found := outcome(record)) is Outcome.ANSWERED or (
                found is Outcome.PROSE_ONLY and keys[index] not in wanted
            ):
                kept.append(record | {"row": None})
        answered = {number for number, record in by_row.items() if outcome(record) is Outcome.ANSWERED}
        return Results(by_row, kept, [row for row in self._rows if row.number not in answered])

    def _row_numbers(self, records: list[Record], keys: list[str]) -> dict[int, int]:
        """The row of each record that has one, by the record's index."""
        free, numbers = dict(self._keys), {}
        for wanted in Outcome:
            latest_first = [index for index in reversed(range(len(records))) if outcome(records[index]) is wanted]
            for index in latest_first:
                number = records[index].get("row")
                if isinstance(number, int) and free.get(number) == keys[index]:
                    numbers[index] = number
                    del free[number]
            free_by_key = defaultdict[str, deque[int]](deque)
            for number, key in free.items():
                free_by_key[key].append(number)
            for index in latest_first:
                if index not in numbers and (alike := free_by_key.get(keys[index])):
                    numbers[index] = alike.popleft()
                    del free[numbers[index]]
        return numbers
