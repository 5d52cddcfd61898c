"""Rows of cells, whichever kind of file they came from: their limits, and finding the header among them."""

import enum
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

from ask_google.errors import InputError

MAX_BATCH_BYTES = 20 << 20
MAX_CELLS = 20_000_000
MAX_SHEET_ROWS = 1 << 20  # Excel's own limit
MAX_SHEET_COLUMNS = 1 << 14
HEADER_WITHIN_ROWS = 20
SPLIT_HINT = "Split it into smaller batches."
FORMULA_START = re.compile(r"\s*[-=+@＝＋－＠]")
_MAX_CELL_UNITS = 32_767  # Excel's limit, in UTF-16 code units
_CUT = "… [cut to fit a cell; the rest is in the .jsonl file]"

Cells = list[str]
Ranges = Sequence["Area"]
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
    PLAIN = 0
    HEADER = enum.auto()
    WRAPPED = enum.auto()
    LEFT = enum.auto()
    ALERT = enum.auto()
    LINK = enum.auto()
    BOOLEAN = enum.auto()
    DATE = enum.auto()
    QUOTED = enum.auto()


class Cell(NamedTuple):
    """One to write."""

    value: Value = None
    url: str | None = None
    formatting: Formatting = Formatting.PLAIN
    wrap_at: int = 0  # its column's width, if its text wraps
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


class Worksheet(NamedTuple):
    workbook: bytes
    name: str
    header_row: int
    sheet: "Sheet"

    @property
    def merged(self) -> Ranges:
        return self.sheet.merged


class Table(NamedTuple):
    columns: Cells
    rows: list[Cells]  # a row may end early, where its last cells are empty
    sheet_rows: Sequence[int] = ()  # the number that a spreadsheet or an editor shows for each row
    separator: str | None = None  # None unless the file is CSV or TSV
    title_rows: int = 0  # above the header, and left out
    repeated_headers: Sequence[int] = ()  # the sheet rows that equal the header, and are left out
    worksheet: Worksheet | None = None
    hidden_rows: Sequence[int] = ()  # the sheet rows that are hidden or filtered out, and are read like the others


class Sheet(NamedTuple):
    rows: dict[int, Cells]  # by the number that Excel shows, without the empty ones
    merged: Ranges = ()
    hidden_rows: Sequence[int] = ()  # hidden by hand or by a filter
    tables: Sequence[ExcelTable] = ()
    sum_cells: Sequence[tuple[int, int]] = ()  # the row number and column index of each formula that sums cells above
    drawings: Sequence[Drawing] = ()
    filter_area: Area | None = None  # that of the sheet's own filter, apart from those of its tables

    def width_from(self, header_row: int) -> int:
        """With the merged cells, which would hide a value, unless they span the entire sheet."""
        merged = (right for _, _, right, bottom in self.merged if bottom >= header_row and right < MAX_SHEET_COLUMNS)
        return max([0, *merged, *(len(cells) for number, cells in self.rows.items() if number >= header_row)])

    def rows_below(self, header_row: int) -> dict[int, Cells]:
        """A cell that is merged over several rows belongs to each of them."""
        rows = {number: cells for number, cells in self.rows.items() if number > header_row}
        for left, top, _, bottom in self.merged:
            if cell := cell_at(rows.get(top, []), left - 1):
                for cells in filter(None, map(rows.get, range(top + 1, bottom + 1))):
                    put_cell(cells, left - 1, cell)
        return rows


def put_cell(cells: Cells, index: int, cell: str) -> None:
    cells += [""] * (index + 1 - len(cells))
    cells[index] = cell


def cell_at(cells: Cells, index: int) -> str:
    return cells[index] if index < len(cells) else ""


def plain_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15G}" if isinstance(value, float) else "" if value is None else str(value)


def with_address(text: str, url: str | None) -> str:
    return f"{text} ({url})" if url and url.rstrip("/") not in text else text


def linked_text(cell: str) -> str:
    return with_address(cell, cell.url) if isinstance(cell, SheetCell) else cell


def fitted(text: str) -> str:
    text = text.replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")  # XML forbids them
    if len(text) > _MAX_CELL_UNITS // 2 and len(units := text.encode("utf-16-le", "replace")) > 2 * _MAX_CELL_UNITS:
        return units[: 2 * (_MAX_CELL_UNITS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
    return text


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def folded(name: str) -> str:
    """A column's name without its case and spacing."""
    return "".join(name.casefold().split())


def header_index(head: Sequence[Cells], names: Iterable[str]) -> int | None:
    """The first row that has any of the names. A title such as "Package" gives way to a wider row just below it."""
    wanted = set(map(folded, names))
    found = [index for index, cells in enumerate(head) if not wanted.isdisjoint(map(folded, cells))]
    if len(found) > 1 and sum(map(filled, head[found[0] : found[1]])) == 1 < filled(head[found[1]]):
        return found[1]
    return found[0] if found else None


def listed(columns: Cells) -> str:
    return ", ".join(f"`{column.strip()}`" for column in columns if column.strip()) or "none"


def too_many_cells(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_CELLS:,} cells, counting the empty ones.", SPLIT_HINT)
