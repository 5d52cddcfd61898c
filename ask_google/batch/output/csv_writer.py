"""The input's rows with their results beside them, as CSV or TSV that is safe to open in Excel."""

import codecs
import csv
import json
import re
from collections.abc import Container, Iterable, Iterator
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO

from ask_google.batch.grid import FORMULA_START, Cell, Cells, Sheet, Value, fitted, folded, plain_text, put_cell
from ask_google.batch.input.delimited import all_rows
from ask_google.batch.job import Job
from ask_google.batch.output.json_records import Record
from ask_google.batch.output.merge import Written
from ask_google.batch.output.saved_table import (
    NOT_ASKED,
    Columns,
    ResultMerge,
    RowResult,
    RowUpdate,
    asked_on,
    exact_text,
    field_of,
    fields_of,
    free_name,
)
from ask_google.errors import InputError

_NUMBER = re.compile(r"[-+]?[$€£¥]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%€]?")
# Narrower, for the user's own cells: "@angular/core" and "+44 20 7946 0000" can call nothing.
_CALL = re.compile(r"\s*+(?:=|[-+@].*(?:\b[^\W\d]\w*+\s*+\(|\|))", re.DOTALL)
_EDITED = "(edited)"


class ResultTable:
    def __init__(self, job: Job, path: Path, is_edited: bool, written: Written) -> None:
        self._job, table = job, job.batch.table
        self._separator = "\t" if path.suffix.lower() == ".tsv" else (table.separator or ",").replace("\t", ",")
        taken, fields = set(map(folded, table.columns)), fields_of(job)
        # Ours are named first, so that `error` is the same column whatever the schema holds.
        ours = ("sources", "grounding_status", "warnings", "error", "asked_on", "row_key")
        self._names = {name: free_name(name, taken) for name in ours}
        endings = ("",) if job.schema is None else ("", "_sources")
        pairs = {field: [free_name((field or "data") + ending, taken) for ending in endings] for field in fields}
        self._columns = Columns(
            values={field: names[0] for field, names in pairs.items()},
            sources={field: names[1] for field, names in pairs.items() if len(names) > 1},
            status=self._names["error"],
            date=self._names["asked_on"],
            key=self._names["row_key"],
            order=[*chain.from_iterable(pairs.values()), *self._names.values()],
        )
        self._rows = self._read(path) if is_edited else None
        found = None if self._rows is None else Sheet(self._rows)
        self.merge = ResultMerge(job, self._columns, str(path), found, written)
        self.written, self.notices = self.merge.written, list[str]()

    def _read(self, path: Path) -> dict[int, Cells]:
        """Line by line, as a table is far larger than its input."""
        with path.open("rb") as start:
            encoding = "utf-16" if start.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        try:
            with path.open(encoding=encoding) as file:
                rows, self._separator = all_rows(file, self._columns.order, str(path))
        except UnicodeDecodeError:
            hint = "Save it as CSV UTF-8, so that your edits can be kept."
            raise InputError(f"{path} is not UTF-8 text.", hint) from None
        return dict(enumerate(rows, 1))

    def write(self, file: IO[bytes], records: Iterable[Record | None]) -> bool:
        def write_line(line: str) -> None:
            file.write(self._job.scrubber.without_keys(line).encode())

        file.write(codecs.BOM_UTF8)  # without it, Excel takes UTF-8 for the local code page
        writer = csv.writer(SimpleNamespace(write=write_line), delimiter=self._separator)
        updates = self.merge.updates(records, self._result_cells)
        if self._rows is None:
            writer.writerow(self._with_added_columns(list(map(self._input_cell, self.merge.header))))
            writer.writerows(self._updated([], each) for each in updates)
            return True
        has_changed = False
        for each in updates:
            has_changed |= bool(each.cells)
            self._updated(self._rows.setdefault(each.number, []), each)
        self._with_added_columns(self._rows[self.merge.header_row])
        writer.writerows(cells + [""] * (self.merge.width - len(cells)) for cells in self._rows.values())
        return has_changed

    def _with_added_columns(self, header: Cells) -> Cells:
        for index, name in self.merge.added_columns.items():
            put_cell(header, index, _inert(name))
        return header

    def _updated(self, cells: Cells, update: RowUpdate) -> Cells:
        for index, text in update.copied.items():
            put_cell(cells, index, self._input_cell(text))
        for index, cell in update.cells.items():
            put_cell(cells, index, _inert(cell.value))
        return cells

    def _input_cell(self, cell: str) -> str:
        """Unless it came from a CSV file, it was text there, and must stay text."""
        text = exact_text(cell)
        return f"'{text}" if self._job.batch.table.separator is None and _CALL.match(text) else text

    def _result_cells(self, result: RowResult) -> dict[str, Cell]:
        record = result.record
        warnings, error = record.get("warnings") or [], ""
        if result.row.skip_reason:
            warnings = [f"Skipped: {result.row.skip_reason}."]
        elif len(result.edits) == len(result.values):
            record, warnings = record | {"sources": [], "grounding_status": "edited"}, []
        elif not record:
            error = NOT_ASKED
        elif "error" in record:
            error = f"[{record['error']['category']}] {record['error'].get('message', '')}"
            error += f"\nThe answer was: {record['answer']}" if "answer" in record else ""
        sources, status = _source_lines(record.get("sources") or ()), record.get("grounding_status")
        ours = (sources, status, "\n".join(warnings), error, asked_on(record))
        cells = dict(zip(self._names.values(), ours, strict=False))
        cells |= {self._columns.values[field]: value for field, value in result.values.items()}
        cells |= {self._columns.sources[field]: text for field, text in self._field_sources(result)}
        return {column: Cell(value) for column, value in cells.items()}

    def _field_sources(self, result: RowResult) -> Iterator[tuple[str, str]]:
        fields = self._columns.sources
        evidence = [
            (field_of(pointer, fields), each) for pointer, each in (result.record.get("evidence") or {}).items()
        ]
        for field in fields:
            cited = {n for name, each in evidence if name == field for n in each["sources"]}
            derived = {n for name, each in evidence if name == field and each.get("derived") for n in each["sources"]}
            sources = (source for source in result.record.get("sources") or () if source["n"] in cited)
            yield field, _EDITED if field in result.edits else _source_lines(sources, derived)


def _source_lines(sources: Iterable[Record], derived: Container[int] = ()) -> str:
    """`derived` numbers the sources of derived values. The label comes early, as a narrow cell hides a line's end."""
    return "\n".join(
        f"[{each['n']}] {'(derived) ' if each['n'] in derived else ''}{each['title']} {each['url'] or ''}".rstrip()
        for each in sources
    )


def _inert(value: Value) -> str:
    """A cell that fits, and that no spreadsheet takes for a formula."""
    text = json.dumps(value) if isinstance(value, int | float) else plain_text(value)
    return fitted(f"'{text}" if FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text)
