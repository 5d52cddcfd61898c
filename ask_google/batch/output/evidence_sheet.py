"""The sheet that has a row for each value: its quote, how it was checked, and its sources."""

import zlib
from collections.abc import Container

from ask_google.batch.grid import Cell, Formatting, Sheet, cell_at, folded
from ask_google.batch.output.claims import NO_SOURCE, Claim, claims_of
from ask_google.batch.output.json_records import Record, asked_at, asked_on, citations_of
from ask_google.batch.output.merge import Merge, Written, is_same
from ask_google.batch.output.result_merge import RowResult
from ask_google.batch.output.table_columns import header_row
from ask_google.batch.xlsx.editing import SheetEditor
from ask_google.batch.xlsx.filters import Growth
from ask_google.models import Source
from ask_google.render.find_again import FIND_AGAIN, expiry_notice, find_again_url, passages_by_source
from ask_google.safety.scrubbing import shorten

HEADER_ROW = 2
_LEGEND_ROW = 1
_LEGEND = "A quote is Gemini's wording, not the page's. A derived value is the model's reading of its quote."

# These are the columns that every sheet of evidence has, with their widths in characters.
_WIDTHS = {"Row": 7, "Question": 44, "Field": 16, "Value": 20, "Check": 22, "Quote": 64, "Asked on": 12}
_PROSE_WIDTHS = {"Value": 70, "Quote": 10}  # An answer without fields is long, and has no quote.
_SOURCE_COLUMN = "Source"
_SOURCE_WIDTH = 22
_SEARCH_COLUMN = "Find again"
_SEARCH_WIDTH = 14
_LONGEST_TITLE = 40


def source_cell(source: Source, before: str = "", after: str = "") -> Cell:
    """Return a cell that links to a source and shows its title."""
    return Cell(f"{before}{shorten(source.title, _LONGEST_TITLE)}{after}", source.url)


def growth_of(merge: Merge, question_column: int) -> Growth:
    """Return the columns and rows that a merge has added to its sheet."""
    return Growth(merge.header_row, question_column, merge.added_columns, merge.last_row, merge.added_rows)


class EvidenceSheet:
    """Writes a new sheet of evidence, or brings up to date the `saved` one, keeping what the user has done to it."""

    def __init__(
        self, editor: SheetEditor, saved: Sheet | None, key_column: str, written: Written, *, is_prose: bool
    ) -> None:
        self._editor = editor
        self._widths = _WIDTHS | _PROSE_WIDTHS if is_prose else _WIDTHS
        self._redirect_times: set[float] = set()  # when each answer with an expiring link was given
        self.has_changed = False
        if saved:
            self._present_legend = cell_at(saved.rows.get(_LEGEND_ROW, []), 0)
            self.merge = Merge(saved, header_row(saved, [key_column]) or HEADER_ROW, key_column, written, is_new=False)
        else:
            self._present_legend = ""
            self.merge = Merge(Sheet({}), HEADER_ROW, key_column, written, is_new=True)
            for name in (*_WIDTHS, key_column):
                self.merge.column_index(name)

    def add(self, result: RowResult, row_number: int, subject: str) -> None:
        """Write the evidence for a row of the main sheet. `subject` is the row's own words, for its searches."""
        for claim in claims_of(result):
            # The key of a row of evidence is that of its main row, a dot, and a digest that names the value.
            key = f"{result.key}.{zlib.crc32(claim.pointer.encode()):x}"
            if self.merge.is_deleted(key):
                continue
            if key not in self.merge.row_numbers:
                self.merge.add_row(key)
            claim_cells = self._claim_cells(claim, result.record, row_number)
            source_cells = self._source_cells(claim, result.record, subject)
            self._set_row(key, claim_cells | source_cells)

    def finish(self, row_keys: Container[str]) -> None:
        """Empty the evidence of any value that the rows with these keys no longer have, and complete the sheet."""
        merge = self.merge
        keys_without_claims = merge.row_numbers.keys() - merge.written.keys()
        for key in keys_without_claims:
            row_key = key.partition(".")[0]
            if row_key in row_keys:
                self._set_row(key, {})
        self._write_legend()
        widths = {name: self._column_width(name) for name in merge.added_columns.values()}
        styled_like = None if merge.is_new else 0
        growth = growth_of(merge, question_column=0 if merge.is_new else merge.column_index(merge.key_column))
        self._editor.add_columns(growth, widths, merge.key_column, styled_like)
        self._editor.finish()

    def _write_legend(self) -> None:
        text = _LEGEND
        if self._redirect_times:
            text += " " + expiry_notice(min(self._redirect_times))
        legend = Cell(text)
        # The legend has no row or column of its own, so it is recorded under the name of the key column.
        is_ours = self.merge.note_written(self.merge.key_column, "", legend, self._present_legend)
        has_room = self.merge.header_row > _LEGEND_ROW
        if is_ours and has_room and not is_same(legend, self._present_legend):
            self._editor.set_cells(_LEGEND_ROW, {0: legend})
            self.has_changed = True

    def _column_width(self, name: str) -> int:
        if name.startswith(_SEARCH_COLUMN):
            return _SEARCH_WIDTH
        return self._widths.get(name, _SOURCE_WIDTH)

    def _set_row(self, key: str, cells: dict[str, Cell]) -> None:
        """Write these cells, by column, and empty the row's other cells if we wrote them."""
        filled_columns = {folded(name) for name in cells}
        empty_cells = {name: Cell() for name in self.merge.header if folded(name) not in filled_columns}
        changes = self.merge.changes(key, empty_cells | cells | {self.merge.key_column: Cell(key)})
        if changes:
            self._editor.set_cells(self.merge.row_numbers[key], changes)
            self.has_changed = True

    def _claim_cells(self, claim: Claim, record: Record, row_number: int) -> dict[str, Cell]:
        alert = Formatting.ALERT if claim.check == NO_SOURCE else Formatting.PLAIN
        return {
            "Row": Cell(row_number, formatting=Formatting.LEFT),
            "Question": Cell(record["question"], wrap_at=_WIDTHS["Question"]),
            "Field": Cell(_field_label(claim)),
            "Value": Cell(claim.value, formatting=alert | Formatting.LEFT, wrap_at=self._widths["Value"]),
            "Check": Cell(claim.check, formatting=alert),
            "Quote": Cell(claim.quote, wrap_at=_WIDTHS["Quote"]),
            "Asked on": Cell(asked_on(record), formatting=Formatting.LEFT),
        }

    def _source_cells(self, claim: Claim, record: Record, subject: str) -> dict[str, Cell]:
        """Return a link to each of a claim's sources, and a search for each whose link will expire."""
        is_prose = "data" not in record
        passages = {}
        if claim.sources and not claim.quote:
            passages = passages_by_source(record["text"], citations_of(record))
        cells = {}
        for position, source in enumerate(claim.sources, 1):
            marker = f"[{source.n}] " if is_prose else ""
            cells[f"{_SOURCE_COLUMN} {position}"] = source_cell(source, before=marker)
            passage = claim.quote or passages.get(source.n, "")
            search_url = find_again_url(source, passage, subject)
            if search_url:
                cells[f"{_SEARCH_COLUMN} {position}"] = Cell(FIND_AGAIN, search_url)
                if moment := asked_at(record):
                    self._redirect_times.add(moment.timestamp())
        return cells


def _field_label(claim: Claim) -> str:
    """Return the name of a value for a person, such as "sites 1" for the pointer /sites/0."""
    steps = claim.pointer.split("/")[1:]
    if claim.field:
        steps = steps[1:]  # The first step is the field's name, in its escaped form.
    words = [claim.field]
    for step in steps:
        words.append(str(int(step) + 1) if step.isdecimal() else step)
    return " ".join(words).strip()
