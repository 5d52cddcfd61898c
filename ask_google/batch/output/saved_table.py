"""What every table format shares: each row's values, and what the user has done to them since."""

import hashlib
import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import count, islice
from typing import NamedTuple

from ask_google.batch.grid import (
    HEADER_WITHIN_ROWS,
    Cell,
    Cells,
    Insertion,
    Sheet,
    SheetCell,
    Value,
    Worksheet,
    cell_at,
    filled,
    folded,
    plain_text,
    with_address,
)
from ask_google.batch.input.rows import Row
from ask_google.batch.job import Job
from ask_google.batch.output.json_records import Record, row_key
from ask_google.batch.output.merge import Merge, Written, is_same
from ask_google.errors import InputError

ALL_DATA = ""  # the field of a schema without properties, as the JSON Pointer to all of the data
_INPUT = ""  # as a column in `Written`, all of a row's cells in the input
NOT_ASKED = "Not asked yet."
REMAKE_HINT = "Undo that, or move the file away to have it made again from the saved answers."

Records = Iterable[Record | None]


class Columns(NamedTuple):
    """The names of those that a format adds."""

    values: dict[str, str]  # by field
    sources: dict[str, str]  # by field
    status: str  # it has text wherever a row is not answered
    date: str
    key: str
    order: Cells  # all of them


class RowResult(NamedTuple):
    row: Row
    key: str
    record: Record  # empty if the row has not been asked
    values: dict[str, Value]  # by field
    edits: dict[str, str]  # by field, the text that the user has put in its place
    has_answer: bool  # whether the table has held this answer, so that an empty cell was emptied by the user


class Review(NamedTuple):
    """What the user has done to a table, or to the input since saving it."""

    # By `Row.number`:
    cleared: frozenset[int] = frozenset()
    withheld: frozenset[int] = frozenset()  # not answered, and deleted or filled in by hand
    # By the number in the table:
    edited: Sequence[int] = ()  # once for each value
    mismatched: Sequence[int] = ()  # the question or id is not the input's
    orphaned: Sequence[int] = ()  # the input no longer has the question
    outdated: Sequence[int] = ()  # other cells have changed in the input


class RowUpdate(NamedTuple):
    result: RowResult
    number: int  # in the table
    copied: dict[int, str]  # the input's cells, if the row is new to the table
    cells: dict[int, Cell]


def fields_of(job: Job) -> list[str]:
    return ["answer"] if job.schema is None else list(job.schema.get("properties") or [ALL_DATA])


def field_of(pointer: str, fields: Iterable[str]) -> str:
    field = pointer[1:].partition("/")[0].replace("~1", "/").replace("~0", "~")
    return field if field in fields else ALL_DATA


def free_name(name: str, taken: set[str], separator: str = "_") -> str:
    names = (f"{name}{separator}{number}" if number > 1 else name for number in count(1))
    free = next(each for each in names if folded(each) not in taken)
    taken.add(folded(free))
    return free


def asked_at(record: Record) -> datetime | None:
    """In local time. Batch output 1 and 2 do not have it."""
    return datetime.fromisoformat(record["asked_at"]).astimezone() if "asked_at" in record else None


def asked_on(record: Record) -> date | None:
    return moment.date() if (moment := asked_at(record)) else None


def exact_text(cell: str) -> str:
    return with_address(cell.exact, cell.url) if isinstance(cell, SheetCell) else cell


def header_row(sheet: Sheet, names: Iterable[str]) -> int | None:
    wanted = set(map(folded, names))
    head = islice(((n, cells) for n, cells in sheet.rows.items() if filled(cells)), 2 * HEADER_WITHIN_ROWS)
    scores = {number: len(wanted & set(map(folded, cells))) for number, cells in head}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


class ResultMerge(Merge):
    """Of the table that has a row for each row of the batch."""

    def __init__(
        self,
        job: Job,
        columns: Columns,
        name: str,
        found: Sheet | None,
        written: Written,
        origin: Worksheet | None = None,
    ) -> None:
        """With no table `found`, one is begun, in a copy of `origin` if there is one."""
        self._job, self._columns, table = job, columns, job.batch.table
        top, merged = (origin.header_row, origin.merged) if origin else (1, ())
        number = top if found is None else header_row(found, columns.order)
        if number is None:
            raise InputError(f"{name} no longer has the header of its answers, so it was left alone.", REMAKE_HINT)
        sheet = found or Sheet({top: table.columns}, merged)
        super().__init__(sheet, number, columns.key, written, is_new=found is None)
        self.keys = list(_row_keys(job.batch.rows))
        self.former_keys: dict[str, str] = {}  # by the key of a row that was found by its content
        self.insertion: Insertion | None = None
        self.overwritten.add(columns.date)
        alike = defaultdict[str, deque[int]](deque)
        for index in range(self.width):
            alike[folded(cell_at(self.header, index))].append(index)
        self.input_indexes = {
            i: alike[each].popleft() for i, each in enumerate(map(folded, table.columns)) if alike[each]
        }
        if found:
            self._match_by_content(name)
        elif origin:
            self.places = {key: row.sheet_row for key, row in zip(self.keys, job.batch.rows, strict=True)}
        for column in () if found else columns.order:
            self.column_index(column)

    @property
    def row_keys(self) -> set[str]:
        return {*self.keys, *self.former_keys.values()}

    def _match_by_content(self, name: str) -> None:
        """For the rows without a key, as in Batch table 1, and those that were corrected here and in the input."""
        batch = self._job.batch
        if not set(batch.key_columns) <= self.input_indexes.keys():
            if self.has_column(self.key_column):
                return
            raise InputError(
                f"{name} has lost the columns that tell its rows apart, so it was left alone.", REMAKE_HINT
            )
        keys = defaultdict[tuple[str, ...], dict[str, None]](dict)
        inputs = dict(zip(self.keys, batch.table.rows, strict=True))
        for key, cells in inputs.items():
            for form in (str, exact_text):
                keys[tuple(_loose(form(cell_at(cells, index))) for index in batch.key_columns)][key] = None
        unplaced = {content: left for content, alike in keys.items() if (left := self._unplaced(alike))}
        misplaced = []
        for number in self.rows:
            content = tuple(_loose(self._input_cell(number, index)) for index in batch.key_columns)
            key = self.key_at(number)
            if content not in keys:
                continue
            if key in keys[content]:
                self.places[key] = number  # rather than a copy of it that the user made into another row
            elif key in inputs:
                misplaced.append((key, number))
            elif (free := unplaced.get(content)) and (not key or self._can_take(number, inputs[free[0]])):
                self.former_keys[free[0]] = key
                self.adopt(free.popleft(), number, key)
        if len(numbers := [number for key, number in misplaced if self.places[key] == number]) > 1:
            raise InputError(
                f"Row {numbers[0]} of {name} has another row's answers, as if only some columns had been sorted.",
                REMAKE_HINT,
            )

    def _unplaced(self, keys: Iterable[str]) -> deque[str]:
        return deque(each for each in keys if each not in self.places)

    def _input_cell(self, number: int, index: int) -> str:
        """The table's copy of a cell of the input."""
        return cell_at(self.rows[number], self.input_indexes[index])

    def _can_take(self, number: int, cells: Cells) -> bool:
        """Whether a row that had another question now has exactly this one, and no value that the user typed."""
        values = ((column, self.text(number, column)) for column in self._columns.values.values())
        return all(not text or self.has_written(self.key_at(number), column, text) for column, text in values) and all(
            folded(exact_text(self._input_cell(number, index))) == folded(exact_text(cell_at(cells, index)))
            for index in self._job.batch.key_columns
        )

    def _differs(self, number: int, cells: Cells, indexes: Iterable[int]) -> bool:
        pairs = ((self._input_cell(number, i), cell_at(cells, i)) for i in indexes if i in self.input_indexes)
        return any(here != there and _spellings(here).isdisjoint(_spellings(there)) for here, there in pairs)

    def results(self, records: Iterable[Record | None]) -> Iterator[RowResult]:
        for row, key, found in zip(self._job.batch.rows, self.keys, records, strict=True):
            record, number = found or {}, self.places.get(key)
            values = {field: self._value(field, record) for field in self._columns.values}
            has_answer = number in self.rows and bool(record) and "error" not in record and self._has_held(key, record)
            edits = {
                field: text
                for field, column in self._columns.values.items()
                if ((text := self.text(number, column)) or (has_answer and self.has_column(column)))
                and not is_same(Cell(values[field]), text)
                and not self.former_keys.get(key)  # its values answer the former question
            }
            yield RowResult(row, key, record, values, edits, has_answer)

    def review(self, records: Iterable[Record | None]) -> Review:
        batch, cleared, withheld = self._job.batch, set(), set()
        edited, mismatched, outdated = list[int](), [], []
        for result, cells in zip(self.results(records), batch.table.rows, strict=True):
            if result.row.skip_reason:
                continue
            if number := self.places.get(key := result.key, 0):
                is_changed = self.key_at(number) and not self.has_written(self.key_at(number), _INPUT, _joined(cells))
                if self._differs(number, cells, batch.key_columns):
                    mismatched.append(number)
                elif is_changed and self._differs(number, cells, self.input_indexes):
                    outdated.append(number)
            if self._is_cleared(result):
                cleared.add(result.row.number)
                continue
            edited += [number] * len(result.edits)
            is_done = result.record and "error" not in result.record
            if not is_done and (self.is_deleted(key) or len(result.edits) == len(result.values)):
                withheld.add(result.row.number)
        current = set(map(self.places.get, self.keys))
        orphaned = [number for number in self.rows if number not in current and self.key_at(number)]
        return Review(frozenset(cleared), frozenset(withheld), edited, mismatched, orphaned, outdated)

    def updates(
        self, records: Iterable[Record | None], cells_of: Callable[[RowResult], Mapping[str, Cell]]
    ) -> Iterator[RowUpdate]:
        for result, cells in zip(self.results(records), self._job.batch.table.rows, strict=True):
            key, copied = result.key, {}
            if self.is_deleted(key):
                continue
            if key not in self.places:
                self.add_row(key)
                copied = {place: cell_at(cells, index) for index, place in self.input_indexes.items()}
            number, wanted = self.places[key], {self.key_column: Cell(_stamped(key, result.record)), **cells_of(result)}
            for column, cell in cells_of(result._replace(edits={})).items() if result.edits else ():
                self.record(key, column, cell, "")  # Batch table 1 has no record of what it wrote
            self.record(key, _INPUT, Cell(_joined(cells)), "")
            kept = {self._columns.values[field] for field in result.edits}
            if result.has_answer:  # what the user has emptied stays empty, and a column that was deleted stays away
                needed = (*self._columns.values.values(), self.key_column)
                kept |= {column for column in wanted if column not in needed and not self.text(number, column)}
                kept.add(self._columns.date)
            yield RowUpdate(result, number, copied, self.changes(key, wanted, kept))

    def _has_held(self, key: str, record: Record) -> bool:
        """A spreadsheet that stayed open during a run can save a row as it was before its answer came."""
        if stamped := self.text(number := self.places[key], self.key_column):
            return stamped == _stamped(key, record)
        return self.has_column(self._columns.status) and not self.text(number, self._columns.status)

    def _is_cleared(self, result: RowResult) -> bool:
        # If nothing was found, the values were empty from the start.
        columns = self._columns.values.values() if result.edits else set(self._columns.order) - {self.key_column}
        return (
            result.has_answer
            and all(map(self.has_column, self._columns.values.values()))
            and not any(self.text(self.places[result.key], column) for column in columns)
        )

    def _value(self, field: str, record: Record) -> Value:
        if (schema := self._job.schema) is None:
            return record.get("answer")
        data = record.get("data")
        value = data.get(field) if field != ALL_DATA and isinstance(data, dict) else data
        wanted = (schema.get("properties") or {}).get(field)
        if isinstance(value, str) and isinstance(wanted, dict) and wanted.get("format") == "date":
            with suppress(ValueError):
                return date.fromisoformat(value)
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _row_keys(rows: Iterable[Row]) -> Iterator[str]:
    """The letter keeps a spreadsheet from taking one for a number."""
    seen = Counter[str]()
    for row in rows:
        seen[key := row_key(row.id, row.question)] += 1
        yield "k" + hashlib.sha256(f"{key}{seen[key]}".encode()).hexdigest()[:12]


def _stamped(key: str, record: Record) -> str:
    """With the answer that the row holds, whichever links that has."""
    if not record or "error" in record:
        return key
    answer = json.dumps([record.get(name) for name in ("asked_at", "text", "data")])
    return f"{key}-{hashlib.sha256(answer.encode()).hexdigest()[:6]}"


def _joined(cells: Cells) -> str:
    return "\t".join(map(exact_text, cells))


def _spellings(cell: str) -> set[str]:
    return {_loose(each) for each in (cell, exact_text(cell), plain_text(SheetCell.of(cell).value))}


def _loose(text: str) -> str:
    """As a spreadsheet may have saved it, which makes 7 of 007."""
    with suppress(ValueError):
        return repr(float(text.replace(",", ".")))
    return folded(text.removeprefix("'"))
