"""The input's rows with their results beside them, as CSV or TSV that is safe to open in Excel."""

import codecs
import csv
import json
import re
from collections.abc import Container, Iterable
from itertools import count
from types import SimpleNamespace
from typing import IO

from ask_google.batch.grid import Cells, folded
from ask_google.batch.job import Job
from ask_google.batch.records import Record
from ask_google.batch.rows import Row
from ask_google.safety.scrubbing import REDACTED, fix_surrogates

_MAX_CELL_UNITS = 32_767  # Excel's limit, in UTF-16 code units
_CUT = "… [cut to fit a cell; the rest is in the .jsonl file]"
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?[$€£¥]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%€]?")
# Narrower, for the user's own cells: "@angular/core" and "+44 20 7946 0000" can call nothing.
_CALL = re.compile(r"\s*+(?:=|[-+@].*(?:\b[^\W\d]\w*+\s*+\(|\|))", re.DOTALL)
_WHOLE = ""  # the JSON Pointer to all of the data


class ResultTable:
    def __init__(self, job: Job, *, tabs: bool = False) -> None:
        self._batch, self._scrubber, schema = job.batch, job.scrubber, job.schema
        self._separator = "\t" if tabs else (job.batch.table.separator or ",").replace("\t", ",")
        self._fields: list[str] | None = None if schema is None else list(schema.get("properties") or [_WHOLE])

    def write(self, file: IO[bytes], records: Iterable[Record | None]) -> None:
        def write_line(line: str) -> None:
            file.write(self._scrubber.secrets.sub(REDACTED, fix_surrogates(line)).encode())

        table = self._batch.table
        file.write(codecs.BOM_UTF8)  # without it, Excel takes UTF-8 for the local code page
        writer = csv.writer(SimpleNamespace(write=write_line), delimiter=self._separator)
        writer.writerow([*self._input_cells(table.columns), *map(_inert, self._added_columns())])
        for row, cells, record in zip(self._batch.rows, table.rows, records, strict=True):
            writer.writerow([*self._input_cells(cells), *map(_inert, self._result_cells(row, record))])

    def _input_cells(self, cells: Cells) -> Cells:
        table = self._batch.table
        if table.separator is None:  # these were text where they came from, and must stay text
            cells = [f"'{cell}" if _CALL.match(cell) else cell for cell in cells]
        return cells + [""] * (len(table.columns) - len(cells))

    def _added_columns(self) -> Cells:
        values = ["answer"]
        if self._fields is not None:
            values = [(field or "data") + ending for field in self._fields for ending in ("", "_sources")]
        taken = set(map(folded, self._batch.table.columns))
        # Ours are named first, so that `error` is the same column whatever the schema holds.
        ours = [_unused(name, taken) for name in ("sources", "grounding_status", "warnings", "error")]
        return [*(_unused(name, taken) for name in values), *ours]

    def _result_cells(self, row: Row, found: Record | None) -> Cells:
        record = found or {}
        warnings, error = record.get("warnings") or [], ""
        if row.empty_column:
            warnings = [f"Skipped: `{row.empty_column}` is empty."]
        elif not record:
            error = "Not asked yet."
        elif "error" in record:
            error = f"[{record['error']['category']}] {record['error'].get('message', '')}"
            error += f"\nThe answer was: {record['answer']}" if "answer" in record else ""
        values = [record.get("answer", "")] if self._fields is None else _field_cells(self._fields, record)
        sources = _source_lines(record.get("sources") or ())
        return [*values, sources, record.get("grounding_status", ""), "\n".join(warnings), error]


def _field_cells(fields: list[str], record: Record) -> Cells:
    data = record.get("data")
    cited: dict[str, set[int]] = {field: set() for field in fields}
    derived: dict[str, set[int]] = {field: set() for field in fields}
    for pointer, evidence in (record.get("evidence") or {}).items():
        field = pointer[1:].partition("/")[0].replace("~1", "/").replace("~0", "~")
        for numbers in (cited, derived) if evidence.get("derived") else (cited,):
            numbers.get(field, numbers.get(_WHOLE, set())).update(evidence["sources"])
    cells = []
    for field in fields:
        value = data.get(field) if field != _WHOLE and isinstance(data, dict) else data
        cells.append(
            value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
        )
        sources = (source for source in record.get("sources") or () if source["n"] in cited[field])
        cells.append(_source_lines(sources, derived[field]))
    return cells


def _source_lines(sources: Iterable[Record], derived: Container[int] = ()) -> str:
    """`derived` numbers the sources of derived values. The label comes early, as a narrow cell hides a line's end."""
    return "\n".join(
        f"[{each['n']}] {'(derived) ' if each['n'] in derived else ''}{each['title']} {each['url'] or ''}".rstrip()
        for each in sources
    )


def _unused(name: str, taken: set[str]) -> str:
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    free = next(each for each in names if folded(each) not in taken)
    taken.add(folded(free))
    return free


def _inert(text: str) -> str:
    """A cell that fits, and that no spreadsheet takes for a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    if len(text) > _MAX_CELL_UNITS // 2 and len(units := text.encode("utf-16-le", "replace")) > 2 * _MAX_CELL_UNITS:
        return units[: 2 * (_MAX_CELL_UNITS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
    return text
