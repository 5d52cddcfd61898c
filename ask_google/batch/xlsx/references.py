"""Finds the references to cells in a formula, and rewrites them.

openpyxl's tokenizer does not serve, because it takes the start of `A1:INDEX(…)` for a function's name.
"""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

from openpyxl.utils.cell import column_index_from_string, get_column_letter

_NAME_CHARACTER = r"""[^\s!"'(),;:+\-*/^&=<>%{}\[\]@#]"""
_QUOTED_SHEET = r"'(?:[^']|'')+'"
_COLUMN = r"\$?[A-Z]{1,3}"
_ROW = r"\$?[0-9]+"
# Matches a reference, such as B2, 'Our vendors'!$B$2:$B$9, A:C or 2:9. The other branches step over what only looks
# like one.
_REFERENCE = re.compile(
    rf"""
    (?<!{_NAME_CHARACTER})
    (?: (?P<sheet> {_QUOTED_SHEET} | (?:\[\d+\])? {_NAME_CHARACTER}+ (?: : {_NAME_CHARACTER}+ )? ) ! )?
    (?P<cells> {_COLUMN}{_ROW} (?: : {_COLUMN}{_ROW} )? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW} )
    (?! {_NAME_CHARACTER} | [(\[!] )
    | "(?:[^"]|"")*"              # text
    | \[ (?:'.|[^\[\]'])* \]      # the name of a table's column
    | {_QUOTED_SHEET}             # a sheet's name before a named range
    """,
    re.VERBOSE,
)
# Matches one end of a reference, such as $B2. Whole columns have only the letters, and whole rows only the digits.
_CORNER = re.compile(r"(?:(?P<column_anchor>\$?)(?P<column>[A-Z]+))?(?:(?P<row_anchor>\$?)(?P<row>[0-9]+))?")


class Corner(NamedTuple):
    """One end of a reference, such as $B2. A corner of whole columns has row 0, and one of whole rows has column 0."""

    column: int
    row: int
    is_column_absolute: bool
    is_row_absolute: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _CORNER.fullmatch(text)
        if not match:
            raise ValueError(f"{text!r} is not the name of a cell")
        column = column_index_from_string(match["column"]) if match["column"] else 0
        return cls(column, int(match["row"] or 0), bool(match["column_anchor"]), bool(match["row_anchor"]))

    def copied(self, rows_down: int, columns_right: int) -> Self:
        """Return what this corner becomes when its formula is copied to another cell."""
        corner = self
        if self.column and not self.is_column_absolute:
            corner = corner._replace(column=self.column + columns_right)
        if self.row and not self.is_row_absolute:
            corner = corner._replace(row=self.row + rows_down)
        return corner

    def __str__(self) -> str:
        text = ""
        if self.column:
            text += "$" if self.is_column_absolute else ""
            text += get_column_letter(self.column)
        if self.row:
            text += "$" if self.is_row_absolute else ""
            text += str(self.row)
        return text


class Reference(NamedTuple):
    """A cell or a range, as a formula names it."""

    sheet: str | None  # without its quotes; None for the formula's own sheet, and "Jan:Mar" for a run of sheets
    first: Corner
    last: Corner  # the same as `first` for one cell
    is_range: bool  # B2:B2 is a range, and B2 is not

    @classmethod
    def parse(cls, cells: str, sheet: str | None = None) -> Self:
        first, colon, last = cells.partition(":")
        return cls(sheet, Corner.parse(first), Corner.parse(last or first), is_range=bool(colon))

    @property
    def cells(self) -> str:
        """The reference without its sheet, such as "B2:B9"."""
        return f"{self.first}:{self.last}" if self.is_range else str(self.first)


def cell_name(column: int, row: int) -> str:
    """Return a cell's name, such as "C2". Both the column and the row count from 1."""
    return f"{get_column_letter(column)}{row}"


def rewrite_references(formula: str, rewrite: Callable[[Reference], Reference]) -> str:
    """Return a formula with the cells of each reference replaced by those that `rewrite` gives for it."""

    def replacement(match: re.Match[str]) -> str:
        if not match["cells"]:
            return match[0]
        reference = Reference.parse(match["cells"], _unquoted(match["sheet"]))
        return match[0].removesuffix(match["cells"]) + rewrite(reference).cells

    return _REFERENCE.sub(replacement, formula)


def copied_formula(formula: str, rows_down: int, columns_right: int) -> str:
    """Return what a formula becomes when it is copied to another cell."""

    def copy(reference: Reference) -> Reference:
        first = reference.first.copied(rows_down, columns_right)
        last = reference.last.copied(rows_down, columns_right)
        return reference._replace(first=first, last=last)

    return rewrite_references(formula, copy)


def _unquoted(sheet: str | None) -> str | None:
    if sheet and sheet.startswith("'"):
        return sheet[1:-1].replace("''", "'")
    return sheet
