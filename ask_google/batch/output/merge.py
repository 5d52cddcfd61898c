"""A three-way merge of a sheet's cells: what we want there, what is there, and what we wrote before.

A row is known by the key in one of its columns, so it may be sorted or moved. A cell is replaced only if we wrote it.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Container, Mapping
from contextlib import suppress
from datetime import date
from functools import cached_property
from unicodedata import normalize
from urllib.parse import unquote

from ask_google.batch.grid import Cell, Sheet, SheetCell, cell_at, fitted, folded, plain_text, with_address

# For each row's key, the digests of all the texts that we have put in its cells. They are joined by spaces, because
# a set for each row would take several times the memory.
Written = dict[str, str]

# A key cell may hold a stamp after the key, as in "k0a1b2c3d4e5f-9f8e7d".
STAMP_SEPARATOR = "-"
# Matches a number whose digits are in groups of three, such as "1,200.5" or "-1 200 000".
_GROUPED_NUMBER = re.compile(r"-?[1-9]\d{0,2}(?P<separator>[.,'’\s])\d{3}(?:(?P=separator)\d{3})*(?:[.,]\d+)?")
# Matches a date in any order and with any separator, such as "04.03.1999" or "3/4/99".
_NUMERIC_DATE = re.compile(r"(\d+)\W(\d+)\W(\d+)")


class Merge:
    """A sheet as it was read, which works out the cells to change and remembers what we write in it."""

    def __init__(self, sheet: Sheet, header_row: int, key_column: str, written: Written, *, is_new: bool) -> None:
        self.is_new = is_new
        self.key_column = key_column
        self.header_row = header_row
        self.header = sheet.rows.get(header_row, [])
        self.width = sheet.width_from(header_row)
        self.added_columns: dict[int, str] = {}
        self.indexes: dict[str, int] = {}  # of each column, by its folded name
        for index, name in enumerate(self.header):
            self.indexes.setdefault(folded(name), index)

        self.rows = sheet.rows_below(header_row)
        self.last_row = max(self.rows, default=header_row)
        self.added_rows = 0
        self.row_numbers: dict[str, int] = {}  # the number of the row that has each key
        for number in self.rows:
            key = self.key_at(number)
            if key:
                self.row_numbers.setdefault(key, number)

        self._written_earlier = written
        self.written: Written = {}

    def has_column(self, name: str) -> bool:
        """Return whether the sheet had this column when it was read."""
        index = self.indexes.get(folded(name))
        return index is not None and index < len(self.header)

    def column_index(self, name: str) -> int:
        """Return the index of a column. A missing one is added at the right."""
        if folded(name) not in self.indexes:
            self.indexes[folded(name)] = self.width
            self.added_columns[self.width] = name
            self.width += 1
        return self.indexes[folded(name)]

    def text(self, number: int, column: str) -> str:
        """Return what a cell held when the sheet was read, with the address of its link."""
        index = self.indexes.get(folded(column))
        if index is None:
            return ""
        return self.text_at(number, index)

    def text_at(self, number: int, index: int) -> str:
        """Return the text of a cell as `text` does, by the index of its column."""
        cell = cell_at(self.rows.get(number, []), index)
        if isinstance(cell, SheetCell):
            return with_address(plain_text(cell.value), cell.url).strip()
        return cell.strip()

    def key_at(self, number: int) -> str:
        """Return the key that a row had when the sheet was read, or an empty string if it had none."""
        key, _, _ = self.text(number, self.key_column).partition(STAMP_SEPARATOR)
        return key

    def has_written(self, key: str, column: str, text: str) -> bool:
        """Return whether an earlier run put this text in the cell."""
        return _text_digest(column, text) in self._written_earlier.get(key, "")

    def keys_that_had(self, column: str, text: str) -> list[str]:
        """Return the keys of all the rows in which an earlier run put this text in the column."""
        return self._keys_by_digest.get(_text_digest(column, text), [])

    @cached_property
    def _keys_by_digest(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key, digests in self._written_earlier.items():
            for digest in digests.split():
                keys[digest].append(key)
        return keys

    def is_deleted(self, key: str) -> bool:
        """Return whether the user has deleted a row that an earlier run wrote."""
        return not self.is_new and key in self._written_earlier and key not in self.row_numbers

    def add_row(self, key: str) -> None:
        """Give the key a new row at the end of the sheet."""
        self.last_row += 1
        self.added_rows += 1
        self.row_numbers[key] = self.last_row

    def inherit(self, key: str, former_key: str) -> None:
        """Let a row that gets a new key replace the cells that we wrote under its former one."""
        self.written[key] = self._digests(key) + self._digests(former_key)

    def changes(self, key: str, wanted: Mapping[str, Cell]) -> dict[int, Cell]:
        """Return the cells to set in the row that has this key, by column index."""
        number = self.row_numbers[key]
        return self.changes_at(number if number in self.rows else None, key, wanted)

    def changes_at(
        self,
        number: int | None,
        key: str,
        wanted: Mapping[str, Cell],
        protected: Container[str] = (),
        overwritten: Container[str] = (),
    ) -> dict[int, Cell]:
        """Return the cells to set, by column index, in the row that was read as `number`, or else in a new one.

        The `protected` columns stay as they are, and the `overwritten` ones are replaced whoever wrote their text.
        """
        changes = {}
        for column, cell in wanted.items():
            present = "" if number is None else self.text(number, column)
            is_ours = self.note_written(key, column, cell, present)
            may_replace = is_ours or column in overwritten or column == self.key_column
            if column in protected or not may_replace:
                continue
            # A new row gets its empty cells too, since they carry its formatting.
            is_in_new_row = number is None and folded(column) in self.indexes
            if is_in_new_row or not is_same(cell, present):
                changes[self.column_index(column)] = cell
        return changes

    def note_written(self, key: str, column: str, cell: Cell, present: str = "") -> bool:
        """Note that we write this cell, and return whether the `present` text is ours to replace."""
        digests = self._digests(key)
        if cell.value not in (None, ""):
            digest = cell_digest(column, cell)
            if digest not in digests:
                digests += f" {digest}"
        self.written[key] = digests
        return not present or _text_digest(column, present) in digests

    def _digests(self, key: str) -> str:
        return self.written.get(key) or self._written_earlier.get(key, "")


def is_same(cell: Cell, present: str) -> bool:
    """Return whether a text is this cell, apart from what a spreadsheet changes when it saves a CSV file."""
    value = cell.value
    if not present:
        return not _cell_text(cell).strip()
    if isinstance(value, bool):
        return present.upper() == plain_text(value)
    if isinstance(value, int | float) and _is_same_number(value, present):
        return True
    if isinstance(value, date) and _is_same_date(value, present):
        return True
    return _comparable(present) == _comparable(_cell_text(cell))


def is_within(cell: Cell, present: str) -> bool:
    """Return whether a text has all of this cell's text in it. An empty cell is within no text."""
    cell_text = _comparable(_cell_text(cell))
    return bool(cell_text) and cell_text in _comparable(present)


def cell_digest(column: str, cell: Cell) -> str:
    """Return the short digest by which a later run recognizes this cell."""
    return _text_digest(column, _cell_text(cell))


def _is_same_number(number: float, text: str) -> bool:
    """Compare the 15 digits that a spreadsheet keeps, however it groups them and whichever decimal mark it writes."""
    readings = [text]
    grouped = _GROUPED_NUMBER.fullmatch(text)
    if grouped:
        readings.append(text.replace(grouped["separator"], ""))
    for reading in readings:
        with suppress(ValueError, OverflowError):
            if plain_text(float(reading.replace(",", "."))) == plain_text(float(number)):
                return True
    return False


def _is_same_date(day: date, text: str) -> bool:
    match = _NUMERIC_DATE.fullmatch(text)
    if not match:
        return False
    spellings = [[day.year, day.month, day.day]]
    for year in (day.year, day.year % 100):
        spellings.append([day.day, day.month, year])
        spellings.append([day.month, day.day, year])
    return [int(part) for part in match.groups()] in spellings


def _cell_text(cell: Cell) -> str:
    return fitted(with_address(plain_text(cell.value), cell.url))


def _comparable(text: str) -> str:
    return normalize("NFC", _normalized(text))  # Some programs save ü as u and a combining mark.


def _normalized(text: str) -> str:
    """Undo what saving may do to a text: escape its address, change its spacing, or put a quote before it."""
    return " ".join(unquote(text).split()).lstrip("' ")


def _text_digest(column: str, text: str) -> str:
    # A CSV table has booleans in lower case, and a spreadsheet saves them in upper case.
    if text in ("true", "false"):
        text = text.upper()
    # Batch table 1 had no "(derived)" among its sources, and its cells are ours all the same.
    text = _normalized(text.replace("(derived) ", ""))
    checksum = zlib.crc32(f"{column}:{text}".encode(errors="replace"))
    return f"{checksum:08x}"
