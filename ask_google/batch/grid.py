"""Rows of cells, whichever kind of file they came from: their types, their limits, and finding their header.

A row's number counts from 1, as a spreadsheet shows it. A column's index counts from 0.
"""

import enum
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

from ask_google.errors import InputError

MAX_BATCH_BYTES = 20 << 20
MAX_CELLS = 20_000_000
HEADER_WITHIN_ROWS = 20
SPLIT_HINT = "Split it into smaller batches."
WRAPPED_TEXT_WIDTH = 40  # This is the width, in characters, of a column whose text wraps.

# These limits are Excel's own.
MAX_SHEET_ROWS = 1 << 20
MAX_SHEET_COLUMNS = 1 << 14
_MAX_CELL_UNITS = 32_767  # in UTF-16 code units
_BYTES_PER_UNIT = 2
_CUT_NOTE = "… [cut to fit a cell; the rest is in the .jsonl file]"

# Matches the start of a text that a spreadsheet would take for a formula, such as "=1+1" or " @SUM(A1)".
FORMULA_START = re.compile(r"\s*[-=+@＝＋－＠]")

Cells = list[str]
Value = str | int | float | bool | date | None


class SheetCell(str):
    """The text that a workbook shows in a cell, together with what else the cell holds."""

    UNCALCULATED = "=?"  # the `value` of a formula that has none saved

    __slots__ = ("exact", "number_format", "url", "value")
    value: Value
    exact: str  # the text with every digit, even if the cell shows a rounded number
    url: str | None
    number_format: str | None  # the format that shows a number or a date as this text

    def __new__(
        cls,
        displayed: str,
        value: Value,
        exact: str | None = None,
        url: str | None = None,
        number_format: str | None = None,
    ) -> Self:
        cell = super().__new__(cls, displayed)
        cell.value = value
        cell.exact = displayed if exact is None else exact
        cell.url = url
        cell.number_format = number_format
        return cell

    @classmethod
    def of(cls, cell: str) -> Self:
        """Return any cell as a `SheetCell`. Plain text is its own value."""
        return cell if isinstance(cell, cls) else cls(cell, cell)

    @classmethod
    def linked(cls, cell: str, url: str) -> Self:
        """Return a copy of a cell that links to an address."""
        original = cls.of(cell)
        return cls(original, original.value, original.exact, url, original.number_format)


class Formatting(enum.Flag):
    """How a cell that we write into a workbook differs from its neighbour."""

    PLAIN = 0
    HEADER = enum.auto()
    WRAPPED = enum.auto()
    LEFT = enum.auto()  # aligned to the left, even if it is a number
    ALERT = enum.auto()  # filled with amber
    LINK = enum.auto()
    BOOLEAN = enum.auto()
    DATE = enum.auto()
    QUOTED = enum.auto()  # kept as text even when someone edits it


class Cell(NamedTuple):
    """A cell that we want a table to have. A CSV table uses only its value."""

    value: Value = None
    url: str | None = None
    formatting: Formatting = Formatting.PLAIN
    wrap_at: int = 0  # its column's width in characters, or 0 if its text does not wrap
    number_format: str | None = None  # if None, it is chosen by the value's type


class Area(NamedTuple):
    """A rectangle of cells. Its rows and columns count from 1, and include the edges."""

    left: int
    top: int
    right: int
    bottom: int

    def has_column(self, index: int) -> bool:
        """Return whether it covers the column with this index, which counts from 0."""
        return self.left <= index + 1 <= self.right

    def overlaps(self, other: "Area") -> bool:
        shares_columns = self.left <= other.right and other.left <= self.right
        shares_rows = self.top <= other.bottom and other.top <= self.bottom
        return shares_columns and shares_rows


class ExcelTable(NamedTuple):
    """A range that was made a table in Excel, with Insert > Table."""

    name: str
    area: Area
    has_totals_row: bool
    is_connected: bool  # whether a query or an XML map fills it


class Drawing(NamedTuple):
    """Something that lies over a sheet's cells."""

    kind: str  # "chart", "picture" or "shape"
    area: Area


@dataclass(frozen=True)
class Insertion:
    """New rows in the middle of a sheet, which push down the rows below them."""

    after: int  # the last row that stays where it is
    count: int

    def moved(self, number: int) -> int:
        """Return the number that a row has after the insertion."""
        return number + self.count if number > self.after else number


class Sheet(NamedTuple):
    """All the rows of a worksheet or a CSV file, and what stands on or over them."""

    rows: dict[int, Cells]  # by number, without the empty ones
    merged: Sequence[Area] = ()
    hidden_rows: Sequence[int] = ()  # hidden by hand or by a filter
    tables: Sequence[ExcelTable] = ()
    sum_cells: Sequence[tuple[int, int]] = ()  # the row number and column index of each formula that sums cells above
    drawings: Sequence[Drawing] = ()
    filter_area: Area | None = None  # that of the sheet's own filter, apart from those of its tables

    def width_from(self, header_row: int) -> int:
        """Return how many columns are in use from the header down."""
        widths = [len(cells) for number, cells in self.rows.items() if number >= header_row]
        # An empty merged cell would hide a value that we put under it. But if it spans the entire sheet, there is no
        # room beyond it.
        for area in self.merged:
            if area.bottom >= header_row and area.right < MAX_SHEET_COLUMNS:
                widths.append(area.right)
        return max(widths, default=0)

    def rows_below(self, header_row: int) -> dict[int, Cells]:
        """Return the rows below the header. A cell that is merged over several rows is put into each of them."""
        rows = {number: cells for number, cells in self.rows.items() if number > header_row}
        for area in self.merged:
            index = area.left - 1
            merged_cell = cell_at(rows.get(area.top, []), index)
            if not merged_cell:
                continue
            for number in range(area.top + 1, area.bottom + 1):
                if rows.get(number):
                    put_cell(rows[number], index, merged_cell)
        return rows


class Worksheet(NamedTuple):
    """The place in a workbook where a table was found. A workbook output starts as a copy of that workbook."""

    workbook: bytes  # the whole file
    name: str
    header_row: int
    sheet: Sheet


class InputTable(NamedTuple):
    """The header and the rows of a batch's input, without whatever else the file holds."""

    columns: Cells
    rows: list[Cells]  # A row may end early, where its last cells are empty.
    sheet_rows: Sequence[int] = ()  # the number that a spreadsheet or an editor shows for each row
    separator: str | None = None  # None unless the file is CSV or TSV
    title_rows: int = 0  # how many rows stand above the header, and are left out
    repeated_headers: Sequence[int] = ()  # the sheet rows that equal the header, and are left out
    worksheet: Worksheet | None = None  # None unless the file is a workbook
    hidden_rows: Sequence[int] = ()  # the sheet rows that are hidden or filtered out, and are read like the others


def put_cell(cells: Cells, index: int, cell: str) -> None:
    """Set a cell of a row, lengthening the row if it ends before that."""
    missing_count = index + 1 - len(cells)
    cells.extend([""] * missing_count)
    cells[index] = cell


def cell_at(cells: Cells, index: int) -> str:
    """Return a cell of a row, or an empty one if the row ends before it."""
    return cells[index] if index < len(cells) else ""


def plain_text(value: Value) -> str:
    """Return a value as a spreadsheet's formula bar shows it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15G}"
    return str(value)


def with_address(text: str, url: str | None) -> str:
    """Return a link's text followed by its address in brackets, unless the text has the address already."""
    if not url or url.rstrip("/") in text:
        return text
    return f"{text} ({url})"


def linked_text(cell: str) -> str:
    """Return a cell's text, with the address that the cell links to, if there is one."""
    return with_address(cell, cell.url) if isinstance(cell, SheetCell) else cell


def is_uncalculated(cell: str) -> bool:
    """Return whether a cell is a formula whose value the workbook has not saved."""
    return isinstance(cell, SheetCell) and cell.value == SheetCell.UNCALCULATED


def fitted(text: str) -> str:
    """Return a text as a cell can hold it: within Excel's limit, and without the two characters that XML forbids."""
    text = text.replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    if len(text) <= _MAX_CELL_UNITS // 2:  # No character takes more than two units.
        return text
    encoded = text.encode("utf-16-le", "replace")
    if len(encoded) <= _MAX_CELL_UNITS * _BYTES_PER_UNIT:
        return text
    kept_bytes = (_MAX_CELL_UNITS - len(_CUT_NOTE)) * _BYTES_PER_UNIT
    return encoded[:kept_bytes].decode("utf-16-le", "ignore") + _CUT_NOTE


def filled_count(cells: Cells) -> int:
    """Return how many of a row's cells have more than spaces in them."""
    return len([cell for cell in cells if cell.strip()])


def folded(name: str) -> str:
    """Return a column's name without its case and spacing, for comparing it with another."""
    return "".join(name.casefold().split())


def header_index(rows: Sequence[Cells], names: Iterable[str]) -> int | None:
    """Return the index of the first row that has any of these column names, or None if no row has."""
    wanted = {folded(name) for name in names}
    candidates = [index for index, cells in enumerate(rows) if wanted.intersection(map(folded, cells))]
    if not candidates:
        return None
    if len(candidates) > 1:
        # A lone title such as "Package" gives way to a wider row just below it that has the name too.
        first, second = candidates[:2]
        cells_before_second = sum(filled_count(cells) for cells in rows[first:second])
        if cells_before_second == 1 and filled_count(rows[second]) > 1:
            return second
    return candidates[0]


def listed(columns: Cells) -> str:
    """Return names for a message, as in "`Vendor`, `Spend`"."""
    names = [f"`{column.strip()}`" for column in columns if column.strip()]
    return ", ".join(names) or "none"


def too_many_cells(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_CELLS:,} cells, counting the empty ones.", SPLIT_HINT)
