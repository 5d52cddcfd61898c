"""The input's rows with their results beside them, as CSV or TSV that is safe to open in Excel."""

import codecs
import csv
import json
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import IO

from ask_google.batch.grid import FORMULA_START, Cell, Cells, Sheet, Value, fitted, folded, plain_text, put_cell
from ask_google.batch.input.delimited import all_rows
from ask_google.batch.job import Job
from ask_google.batch.output.json_records import Record, asked_on
from ask_google.batch.output.merge import Written
from ask_google.batch.output.plain_answers import without_markdown
from ask_google.batch.output.result_merge import NOT_ASKED, Records, ResultMerge, RowResult
from ask_google.batch.output.row_updates import RowUpdate, RowUpdater
from ask_google.batch.output.spellings import exact_text
from ask_google.batch.output.table_columns import Columns, field_of, fields_of, free_name
from ask_google.errors import InputError
from ask_google.safety.scrubbing import Scrubber

# Every table has these columns, after those of its values.
_FIXED_COLUMNS = ("sources", "grounding_status", "warnings", "error", "asked_on", "row_key")
# Matches a number that may start like a formula but is harmless, such as "-5%", "+$1,200" or "-1.5e3".
_NUMBER = re.compile(r"[-+]?[$€£¥]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%€]?")
# Matches a text that could run something as a formula, such as "=A1", "@SUM(1)" or "-2+cmd|x". It is narrower than
# FORMULA_START, so that the user's own "@angular/core" and "+44 20 7946 0000" stay as they are.
_CALL = re.compile(
    r"""
    \s*+
    (?: =
      | [-+@] .* (?: \b[^\W\d]\w*+ \s*+ \(  # a function's name and its bracket
                   | \|                     # the bar of a command for another program
                 )
    )
    """,
    re.DOTALL | re.VERBOSE,
)


class CsvWriter:
    """Writes a CSV or TSV table."""

    def __init__(self, job: Job, path: Path, is_saved_by_user: bool, written: Written) -> None:
        self._job = job
        self._separator = _separator_for(path, job.batch.table.separator)
        taken_names = {folded(name) for name in job.batch.table.columns}
        # These are named first, so that `error` is the same column whatever the schema holds.
        self._fixed_names = {name: free_name(name, taken_names) for name in _FIXED_COLUMNS}
        self._columns = self._name_columns(taken_names)
        self._saved_rows = self._read(path) if is_saved_by_user else None
        saved_sheet = None if self._saved_rows is None else Sheet(self._saved_rows)
        self.merge = ResultMerge(job, self._columns, str(path), saved_sheet, written)
        self.written = self.merge.written
        self.notices: list[str] = []

    def _name_columns(self, taken_names: set[str]) -> Columns:
        values = {}
        sources = {}
        order = []
        for field in fields_of(self._job):
            name = field or "data"
            values[field] = free_name(name, taken_names)
            order.append(values[field])
            if self._job.schema is not None:
                sources[field] = free_name(f"{name}_sources", taken_names)
                order.append(sources[field])
        names = self._fixed_names
        order += names.values()
        return Columns(
            values,
            sources,
            status=names["error"],
            date=names["asked_on"],
            key=names["row_key"],
            order=order,
            all_sources=names["sources"],
        )

    def _read(self, path: Path) -> dict[int, Cells]:
        """Return the rows by number, and adopt their separator. A table is far larger than its input, so it streams."""
        with path.open("rb") as start:
            is_utf16 = start.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        try:
            with path.open(encoding="utf-16" if is_utf16 else "utf-8-sig") as file:
                rows, self._separator = all_rows(file, self._columns.order, str(path))
        except UnicodeDecodeError:
            hint = "Save it as CSV UTF-8, so that your edits can be kept."
            raise InputError(f"{path} is not UTF-8 text.", hint) from None
        return dict(enumerate(rows, 1))

    def write(self, file: IO[bytes], records: Records) -> bool:
        """Write the table, and return whether a cell changed."""
        file.write(codecs.BOM_UTF8)  # Without it, Excel takes UTF-8 for the local code page.
        writer = csv.writer(_LineEncoder(file, self._job.scrubber), delimiter=self._separator)
        updates = RowUpdater(self.merge, self._result_cells).updates(records)
        if self._saved_rows is None:
            header = [self._input_cell(name) for name in self.merge.header]
            self._add_column_names(header)
            writer.writerow(header)
            for update in updates:
                cells: Cells = []
                self._apply(update, cells)
                writer.writerow(cells)
            return True

        rows = {self.merge.moved(number): cells for number, cells in self._saved_rows.items()}
        has_changed = False
        for update in updates:
            self._apply(update, rows.setdefault(update.number, []))
            if update.cells:
                has_changed = True
        self._add_column_names(rows[self.merge.header_row])
        for number in sorted(rows):
            padding = [""] * (self.merge.width - len(rows[number]))
            writer.writerow(rows[number] + padding)
        return has_changed

    def _add_column_names(self, header: Cells) -> None:
        for index, name in self.merge.added_columns.items():
            put_cell(header, index, _inert_text(name))

    def _apply(self, update: RowUpdate, cells: Cells) -> None:
        for index, text in update.copied.items():
            put_cell(cells, index, self._input_cell(text))
        for index, cell in update.cells.items():
            put_cell(cells, index, _inert_text(cell.value))

    def _input_cell(self, cell: str) -> str:
        """Return a cell of the input. What was text in a workbook or in JSON must not become a formula here."""
        text = exact_text(cell)
        is_from_csv = self._job.batch.table.separator is not None
        if not is_from_csv and _CALL.match(text):
            return f"'{text}"
        return text

    def _result_cells(self, result: RowResult) -> dict[str, Cell]:
        cells = {self._fixed_names[name]: Cell(value) for name, value in _fixed_values(result).items()}
        for field, value in result.values.items():
            cells[self._columns.values[field]] = Cell(value)
        for field, column in self._columns.sources.items():
            cells[column] = Cell(_field_sources(result, field))
        return cells


class _LineEncoder:
    """Takes the lines of a CSV writer, and writes them as UTF-8 without any API key."""

    def __init__(self, file: IO[bytes], scrubber: Scrubber) -> None:
        self._file = file
        self._scrubber = scrubber

    def write(self, line: str) -> None:
        self._file.write(self._scrubber.without_keys(line).encode())


def _separator_for(path: Path, input_separator: str | None) -> str:
    if path.suffix.lower() == ".tsv":
        return "\t"
    if input_separator is None or input_separator == "\t":
        return ","
    return input_separator


def _fixed_values(result: RowResult) -> dict[str, Value]:
    """Return a row's value in each of the fixed columns, apart from its key."""
    record = result.record
    values: dict[str, Value] = {
        "sources": _source_lines(record.get("sources") or ()),
        "grounding_status": record.get("grounding_status"),
        "warnings": "\n".join(record.get("warnings") or ()),
        "error": "",
        "asked_on": asked_on(record),
    }
    if result.row.skip_reason:
        values["warnings"] = f"Skipped: {result.row.skip_reason}."
    elif result.is_filled_in_by_hand:
        values.update(sources="", grounding_status="edited", warnings="")
    elif not record:
        values["error"] = NOT_ASKED
    elif "error" in record:
        values["error"] = _failure_text(record)
    return values


def _failure_text(record: Record) -> str:
    error = record["error"]
    text = f"[{error['category']}] {error.get('message', '')}"
    if "answer" in record:
        text += f"\nThe answer was: {without_markdown(record['answer'])}"
    return text


def _field_sources(result: RowResult, field: str) -> str:
    if field in result.edits:
        return "(edited)"
    cited_numbers = set()
    derived_numbers = set()
    for pointer, evidence in (result.record.get("evidence") or {}).items():
        if field_of(pointer, result.values) == field:
            cited_numbers.update(evidence["sources"])
            if evidence.get("derived"):
                derived_numbers.update(evidence["sources"])
    sources = [source for source in result.record.get("sources") or () if source["n"] in cited_numbers]
    return _source_lines(sources, derived_numbers)


def _source_lines(sources: Iterable[Record], derived_numbers: Container[int] = ()) -> str:
    """Return a line for each source. `derived_numbers` are those of the sources that back a derived value."""
    lines = []
    for source in sources:
        # The label comes early, because a narrow cell hides the end of a line.
        label = "(derived) " if source["n"] in derived_numbers else ""
        lines.append(f"[{source['n']}] {label}{source['title']} {source['url'] or ''}".rstrip())
    return "\n".join(lines)


def _inert_text(value: Value) -> str:
    """Return a value as text that fits in a cell, and that no spreadsheet takes for a formula."""
    text = json.dumps(value) if isinstance(value, int | float) else plain_text(value)
    if FORMULA_START.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return fitted(text)
