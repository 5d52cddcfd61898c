"""A three-way merge of a table's rows: what we want there, what is there, and what we wrote before.

A row is known by the key in its last column, so it may be sorted or moved. A cell is replaced only if we wrote it.
"""

import re
import zlib
from collections.abc import Container, Mapping
from contextlib import suppress
from datetime import date
from urllib.parse import unquote

from ask_google.batch.grid import Cell, Sheet, SheetCell, Value, cell_at, fitted, folded, plain_text, with_address

Written = dict[str, str]  # by a row's key, the digests of the texts that we have put in its cells


class Merge:
    def __init__(self, sheet: Sheet, header_row: int, key_column: str, written: Written, *, is_new: bool) -> None:
        self.rows, self.header_row, self.key_column = sheet.rows_below(header_row), header_row, key_column
        self.header = sheet.rows.get(header_row, [])
        self.indexes = {folded(name): index for index, name in reversed(list(enumerate(self.header)))}
        self.width = sheet.width_from(header_row)
        self.last_row = max(self.rows, default=header_row)
        self.added_columns: dict[int, str] = {}
        self.added_rows = 0
        self.is_new, self._earlier = is_new, written
        self.written: Written = {}
        self.overwritten = {key_column}  # the columns in which any text is ours to replace
        self.places = {key: number for number in reversed(self.rows) if (key := self.key_at(number))}

    def key_at(self, number: int) -> str:
        return self.text(number, self.key_column).partition("-")[0]

    def has_column(self, name: str) -> bool:
        """When the table was read."""
        return self.indexes.get(folded(name), len(self.header)) < len(self.header)

    def text(self, number: int | None, column: str) -> str:
        index = self.indexes.get(folded(column))
        cell = "" if index is None else cell_at(self.rows.get(number or 0, []), index)
        return (with_address(plain_text(cell.value), cell.url) if isinstance(cell, SheetCell) else cell).strip()

    def has_written(self, key: str, column: str, text: str) -> bool:
        """In an earlier run."""
        return _digest(column, text) in self._earlier.get(key, "")

    def is_deleted(self, key: str) -> bool:
        return not self.is_new and key in self._earlier and key not in self.places

    def column_index(self, name: str) -> int:
        """A missing column is added at the right."""
        if folded(name) not in self.indexes:
            self.indexes[folded(name)], self.added_columns[self.width] = self.width, name
            self.width += 1
        return self.indexes[folded(name)]

    def add_row(self, key: str) -> int:
        self.last_row, self.added_rows = self.last_row + 1, self.added_rows + 1
        self.places[key] = self.last_row
        return self.last_row

    def adopt(self, key: str, number: int, former_key: str) -> None:
        self.places.setdefault(key, number)
        self.written[key] = self._earlier.get(key, "") + self._earlier.get(former_key, "")

    def changes(self, key: str, wanted: Mapping[str, Cell], kept: Container[str] = ()) -> dict[int, Cell]:
        """The cells to set in a row, by column index."""
        number, changes = self.places[key], {}
        for column, cell in wanted.items():
            present = self.text(number, column)
            is_ours = self.record(key, column, cell, present) or column in self.overwritten
            if column in kept or not is_ours:
                continue
            if not is_same(cell, present) or (number not in self.rows and folded(column) in self.indexes):
                changes[self.column_index(column)] = cell
        return changes

    def record(self, key: str, column: str, cell: Cell, present: str) -> bool:
        """Notes that we write this cell, and returns whether the present text is ours to replace."""
        digests = self.written.get(key) or self._earlier.get(key, "")
        if cell.value not in (None, "") and (digest := _digest(column, _cell_text(cell))) not in digests:
            digests += f" {digest}"
        self.written[key] = digests
        return not present or _digest(column, present) in digests


def is_same(cell: Cell, present: str) -> bool:
    """Apart from what a spreadsheet changes by saving it as CSV."""
    value: Value = cell.value
    if not present:
        return not _cell_text(cell).strip()
    if isinstance(value, bool):
        return present.upper() == plain_text(value)
    if isinstance(value, int | float):
        with suppress(ValueError, OverflowError):
            return present == str(value) or plain_text(float(present.replace(",", "."))) == plain_text(float(value))
    if isinstance(value, date) and (found := re.fullmatch(r"(\d+)\W(\d+)\W(\d+)", present)):
        year, month, day = value.year, value.month, value.day
        orders = [
            (year, month, day),
            *((*pair, each) for pair in ((day, month), (month, day)) for each in (year, year % 100)),
        ]
        return tuple(map(int, found.groups())) in orders
    return _normalized(present) == _normalized(_cell_text(cell))


def _cell_text(cell: Cell) -> str:
    return fitted(with_address(plain_text(cell.value), cell.url))


def _normalized(text: str) -> str:
    # Batch table 1 had no "(derived)".
    return " ".join(unquote(text).replace("(derived) ", "").split()).lstrip("' ")


def _digest(column: str, text: str) -> str:
    text = text.upper() if text in ("true", "false") else text  # as a CSV table has them
    return f"{zlib.crc32(f'{column}:{_normalized(text)}'.encode(errors='replace')):08x}"
