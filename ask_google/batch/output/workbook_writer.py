"""A copy of the input's workbook, or a new one, with the results beside the rows and a sheet of evidence."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import IO

from ask_google.batch.grid import (
    MAX_SHEET_COLUMNS,
    MAX_SHEET_ROWS,
    SPLIT_HINT,
    Cell,
    Formatting,
    Sheet,
    SheetCell,
    folded,
    plain_text,
)
from ask_google.batch.input.rows import IS_EMPTY, IS_TOTALS
from ask_google.batch.job import Job
from ask_google.batch.output.evidence_sheet import HEADER_ROW, EvidenceSheet, claims_of, source_cell
from ask_google.batch.output.json_records import Record
from ask_google.batch.output.merge import Written
from ask_google.batch.output.saved_table import (
    NOT_ASKED,
    REMAKE_HINT,
    Columns,
    ResultMerge,
    RowResult,
    asked_on,
    fields_of,
    free_name,
    header_row,
)
from ask_google.batch.xlsx.editing import SheetEditor
from ask_google.batch.xlsx.filters import Growth
from ask_google.batch.xlsx.package import PACKAGE_ROOT, Package, reporting_damage
from ask_google.batch.xlsx.reading import SheetReader
from ask_google.batch.xlsx.styles import Styles
from ask_google.errors import InputError

_NEW_SHEET, _EVIDENCE = "Answers", "Evidence"
_PROSE_WIDTH, _NOTES_WIDTH, _TEXT_WIDTH, _NUMBER_WIDTH = 70, 40, 22, 12
_UNSOURCED_WARNING = "Fields without a source: "  # their colour says so


class ResultWorkbook:
    def __init__(self, job: Job, path: Path, is_edited: bool, written: Written) -> None:
        self._job, self._name, self._earlier = job, str(path), written
        self._allows_macros, origin = path.suffix.lower() == ".xlsm", job.batch.table.worksheet
        taken, fields = set(map(folded, job.batch.table.columns)), fields_of(job)
        if len(job.batch.rows) * len(fields) + HEADER_ROW > MAX_SHEET_ROWS:
            raise InputError(f"{path} would need more rows of evidence than a sheet holds.", SPLIT_HINT)
        date_column, notes, key = (free_name(name, taken, " ") for name in ("Asked on", "Notes", "Row key"))
        values = {field: free_name(field or "data", taken, " ") for field in fields}
        sources = {field: free_name(f"{name} source", taken, " ") for field, name in values.items()}
        pairs = [name for field in fields for name in (values[field], sources[field])]
        self._columns = Columns(values, sources, notes, date_column, key, [*pairs, date_column, notes, key])
        self.written: Written = {}
        self.notices: list[str] = []
        with reporting_damage(self._name):
            data = path.read_bytes() if is_edited else origin and origin.workbook
            self._package = Package(data, self._name) if data else Package.blank()
            self._part, found = self._package.sheets().get(origin.name if origin else _NEW_SHEET), None
            if is_edited:
                self._part, found = self._sheet_with(key, self._part) or self._read(self._part)
        self.merge = ResultMerge(job, self._columns, self._name, found, written, origin)
        if self.merge.width > MAX_SHEET_COLUMNS:
            raise InputError(f"{path} would need more columns than a sheet holds.", "Clear the cells at the far right.")

    def _read(self, part: str | None) -> tuple[str, Sheet]:
        if part is None:
            raise InputError(f"{self._name} no longer has the sheet of its answers, so it was left alone.", REMAKE_HINT)
        return part, SheetReader(self._package).read(part)

    def _sheet_with(self, key_column: str, likeliest: str | None) -> tuple[str, Sheet] | None:
        """It may have been renamed."""
        parts = sorted(self._package.sheets().values(), key=lambda part: part != likeliest)
        return next((each for each in map(self._read, parts) if header_row(each[1], [key_column])), None)

    def write(self, file: IO[bytes], records: Iterable[Record | None]) -> bool:
        with reporting_damage(self._name):
            package, merge, styles = self._package, self.merge, Styles(self._package)
            editor = SheetEditor.open(package, styles, self._part) if self._part else self._new_sheet(styles)
            evidence = self._evidence_sheet(styles)
            neighbour = max(merge.input_indexes.values(), default=None) if self._part else None
            has_changed = False
            for update in merge.updates(records, self._result_cells):
                cells = {index: self._input_cell(text) for index, text in update.copied.items()} | update.cells
                if cells:
                    editor.set_cells(update.number, cells, neighbour)
                    has_changed = True
                evidence.add(update.result, update.number)
            evidence.finish({*merge.keys, *merge.former_keys.values()})
            growth = Growth(merge.header_row, merge.added_columns, merge.last_row, merge.added_rows)
            editor.add_columns(growth, self._widths, merge.key_column, neighbour)
            editor.finish()
            self.written = merge.written | evidence.merge.written
            self._drop_what_cannot_stay()
            if not merge.is_new:  # the user's formulas may refer to the answers
                package.recalculate_on_load()
            package.save(file, allows_macros=self._allows_macros)
        return has_changed or evidence.has_changed or merge.is_new

    def _new_sheet(self, styles: Styles) -> SheetEditor:
        editor, table = SheetEditor.add(self._package, styles, _NEW_SHEET, 1), self._job.batch.table
        names = {
            index: Cell(self._scrubbed(name), formatting=Formatting.HEADER) for index, name in enumerate(table.columns)
        }
        editor.set_cells(1, names)
        for index, name in enumerate(table.columns):
            longest = max(len(cells[index]) for cells in (table.columns, *table.rows[:200]) if index < len(cells))
            editor.set_column_width(index, min(max(longest, len(name) + 2) + 2, _NOTES_WIDTH))
        return editor

    def _evidence_sheet(self, styles: Styles) -> EvidenceSheet:
        key, sheets = self._columns.key.replace("Row", _EVIDENCE), self._package.sheets()
        is_prose = self._job.schema is None
        if found := None if self.merge.is_new else self._sheet_with(key, sheets.get(_EVIDENCE)):
            return EvidenceSheet(
                SheetEditor.open(self._package, styles, found[0]), found[1], key, self._earlier, is_prose=is_prose
            )
        taken = {folded(name) for name in self._package.tab_names()}
        editor = SheetEditor.add(self._package, styles, free_name(_EVIDENCE, taken, " "), HEADER_ROW)
        return EvidenceSheet(editor, None, key, self._earlier, is_prose=is_prose)

    def _drop_what_cannot_stay(self) -> None:
        package = self._package
        if not self._allows_macros and package.remove_related(package.workbook_part, "vbaProject"):
            self.notices.append(f"{self._name} does not have the workbook's macros. An .xlsm output keeps them.")
        if package.remove_related(PACKAGE_ROOT, "digital-signature/origin"):
            self.notices.append(f"{self._name} does not have the workbook's digital signature, which any change voids.")

    @cached_property
    def _widths(self) -> dict[str, int]:
        widths = dict.fromkeys(self._columns.sources.values(), _TEXT_WIDTH)
        properties = (self._job.schema or {}).get("properties") or {}
        for field, name in self._columns.values.items():
            wanted = properties[field] if isinstance(properties.get(field), dict) else {}
            is_short = wanted.get("type") in ("integer", "number", "boolean") or wanted.get("format") == "date"
            widths[name] = _PROSE_WIDTH if self._job.schema is None else _NUMBER_WIDTH if is_short else _TEXT_WIDTH
        return widths | {self._columns.date: _NUMBER_WIDTH, self._columns.status: _NOTES_WIDTH}

    def _scrubbed(self, text: str) -> str:
        return self._job.scrubber.without_keys(text)

    def _input_cell(self, text: str) -> Cell:
        """A number only if it reads the same as one, which 007 and 1.10 do not."""
        cell = SheetCell.of(text)
        if isinstance(cell.value, bool | date) and not isinstance(cell.value, datetime):
            return Cell(cell.value, cell.url)
        with suppress(ValueError):
            if plain_text(number := float(cell.exact)) == cell.exact and cell.exact[-1].isdigit():
                return Cell(number, cell.url)
        return Cell(self._scrubbed(cell.exact), cell.url, wrap_at=_NOTES_WIDTH if len(cell) > _NOTES_WIDTH else 0)

    def _result_cells(self, result: RowResult) -> dict[str, Cell]:
        skip_reason = result.row.skip_reason or ""
        if skip_reason == IS_TOTALS or skip_reason.endswith(IS_EMPTY):  # these need no explanation in the table
            return dict.fromkeys(self._columns.order, Cell())
        cells, claims = {}, list(claims_of(result))
        for field, value in result.values.items():
            own = [each for each in claims if each.field == field]
            sources = list(dict.fromkeys(source for each in own for source in each.sources))
            alert = Formatting.ALERT if any(each.is_unsourced for each in own) else Formatting.PLAIN
            if sources:
                source = source_cell(sources[0], after=f" +{len(sources) - 1}" if sources[1:] else "")
            else:
                source = Cell("edited by hand" if field in result.edits else (own and own[0].check.lower()) or None)
            width = self._widths[self._columns.values[field]] if isinstance(value, str) else 0
            cells[self._columns.values[field]] = Cell(value, formatting=alert, wrap_at=width)
            cells[self._columns.sources[field]] = source._replace(formatting=alert | Formatting.LEFT)
        cells[self._columns.date] = Cell(asked_on(result.record), formatting=Formatting.LEFT)
        return cells | {self._columns.status: Cell(_notes(result), wrap_at=_NOTES_WIDTH)}


def _notes(result: RowResult) -> str:
    record = result.record
    if result.row.skip_reason:
        return f"Skipped: {result.row.skip_reason.replace('`', '')}."
    if len(result.edits) == len(result.values):
        return ""
    if not record:
        return NOT_ASKED
    if "error" in record:
        prose = f"\nThe answer was: {record['text']}" if "text" in record else ""
        return f"Failed: {record['error'].get('message', '')}{prose}"
    return "\n".join(each for each in record.get("warnings") or () if not each.startswith(_UNSOURCED_WARNING))
