"""Reads a worksheet, with each value as Excel shows it."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from xlfmt import format_value

from ask_google.batch.grid import (
    MAX_BATCH_BYTES,
    MAX_CELLS,
    MAX_SHEET_ROWS,
    SPLIT_HINT,
    Area,
    Cells,
    ExcelTable,
    Sheet,
    SheetCell,
    plain_text,
    put_cell,
    too_many_cells,
)
from ask_google.batch.xlsx.package import Element, Package, local_name, relationship_id
from ask_google.errors import InputError

ISO_DATE = "yyyy-mm-dd"
BOOLEAN = '"TRUE";"TRUE";"FALSE"'  # LibreOffice shows a boolean as 1 without it, and may save it as 1 with it
# The file gives only these formats' numbers, and Excel shows them in the style of the reader's country.
_REGIONAL_FORMATS = {22: f"{ISO_DATE} hh:mm", 32: "h:mm", 33: "h:mm:ss"} | dict.fromkeys(
    (14, *range(27, 32), *range(34, 37), *range(50, 59)), ISO_DATE
)
_LITERAL = r'"[^"]*"|\\.|\[[^\[\]]*\]'
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,)]', re.IGNORECASE)
# Matches a formula that only sums or averages part of one column, such as "SUM(B2:B9)" or "SUBTOTAL(109,$B$2:$B$9)".
_COLUMN_SUM = re.compile(
    r"""
    \+? (?: SUM\( | AVERAGE\( | SUBTOTAL\( (?:10)?[19], \s* )
    \$? (?P<column>[A-Z]+) \$? \d+ : \$? (?P=column) \$? (?P<last_row>\d+) \)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WEB_ADDRESS = re.compile("https?://", re.IGNORECASE)


def stream_rows(package: Package, part: str) -> Iterator[tuple[int, Element]]:
    """Each row with its number, and last 0 with the worksheet that is left without them."""
    number, rows = 0, etree.iterparse(package.open(part), tag="{*}row", resolve_entities=False)
    for _, row in rows:
        if local_name(parent := row.getparent()) == "sheetData":  # a form control's anchor has a `row` too
            yield (number := int(float(row.get("r") or number + 1))), row
            row.clear()
            parent.remove(row)
    yield 0, rows.root


def indexed_cells(row: Element) -> Iterator[tuple[int, Element]]:
    index = -1
    for cell in row.iterchildren("{*}c"):
        index = column_index_from_string(name.rstrip("0123456789")) - 1 if (name := cell.get("r")) else index + 1
        yield index, cell


def number_formats(styles: Element) -> list[str]:
    """That of each cell style."""
    own = {int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    known = BUILTIN_FORMATS | _REGIONAL_FORMATS | own
    return [known.get(int(xf.get("numFmtId") or 0)) or "General" for xf in styles.iterfind("{*}cellXfs/{*}xf")]


def epoch_of(package: Package) -> datetime:
    epoch: datetime = MAC_EPOCH if package.flag("workbookPr", "date1904") else WINDOWS_EPOCH
    return epoch


class SheetReader:
    def __init__(self, package: Package) -> None:
        self._package, self._name = package, package.name
        self._epoch = epoch_of(package)
        # In an output we set the flag ourselves, and LibreOffice saves each FALSE as a formula that gives 0.
        self._is_uncalculated = package.is_input and package.flag("calcPr", "fullCalcOnLoad")

    def read(self, part: str) -> Sheet:
        rows: dict[int, Cells] = {}
        size = chars = 0
        hidden_rows = []
        sum_cells = []
        for number, element in stream_rows(self._package, part):
            cells: Cells = []
            for index, each in indexed_cells(element):
                if (cell := self._cell(each)) or isinstance(cell, SheetCell):
                    put_cell(cells, index, cell)
                if isinstance(cell, SheetCell) and _sums_cells_above(each, number, index):
                    sum_cells.append((number, index))
            if (size := size + len(cells)) > MAX_CELLS or number > MAX_SHEET_ROWS:
                raise too_many_cells(self._name)
            if (chars := chars + sum(map(len, cells))) > MAX_BATCH_BYTES and self._package.is_input:
                raise InputError(f"{self._name} holds more than 20 MB of text.", SPLIT_HINT)
            if cells:
                rows[number] = cells
                if element.get("hidden") in ("1", "true"):
                    hidden_rows.append(number)
        self._add_links(rows, part, element)
        merged = [range_boundaries(each.get("ref")) for each in element.iterfind("{*}mergeCells/{*}mergeCell")]
        merged = [each for each in merged if all(each)]
        return Sheet(dict(sorted(rows.items())), merged, hidden_rows, self._tables(part), sum_cells)

    def _tables(self, part: str) -> list[ExcelTable]:
        tables = []
        for table in self._package.related_trees(part, "table"):
            area = Area(*range_boundaries(table.get("ref")))
            has_totals_row = table.get("totalsRowCount", "0") != "0"
            tables.append(ExcelTable(table.get("displayName", ""), area, has_totals_row))
        return tables

    def _add_links(self, rows: dict[int, Cells], part: str, worksheet: Element) -> None:
        addresses = self._package.related(part, "hyperlink")
        for link in worksheet.iterfind("{*}hyperlinks/{*}hyperlink"):
            if _WEB_ADDRESS.match(url := addresses.get(relationship_id(link), "")):
                url += f"#{link.get('location')}" if link.get("location") else ""
                left, top, right, bottom = range_boundaries(link.get("ref"))
                for cells in filter(None, map(rows.get, range(top or 1, (bottom or 0) + 1))):
                    linked = slice((left or 1) - 1, right)
                    cells[linked] = [SheetCell.linked(cell, url) if cell else cell for cell in cells[linked]]

    def _cell(self, element: Element) -> str:
        kind, stored, formula = element.get("t", "n"), "", None
        for child in element:
            if (tag := local_name(child)) == "f":
                formula = child.text or ""
            elif tag == "is":
                kind, stored = "str", _text(child)
            elif tag == "v":
                stored = stored or child.text or ""
        if formula is None:
            return stored and self._value(kind, stored, element)
        # Programs that write formulas leave the value out, or put 0 and ask Excel to calculate.
        if (not stored and kind != "str") or (self._is_uncalculated and kind == "n" and stored == "0"):
            return SheetCell("", SheetCell.UNCALCULATED)
        cell = self._value(kind, stored, element) or SheetCell("", "=")
        link = _LINK_FORMULA.match(formula)
        return SheetCell.linked(cell, link[1]) if link and _WEB_ADDRESS.match(link[1]) else cell

    def _value(self, kind: str, stored: str, element: Element) -> str:
        if kind not in ("n", "d", "b"):
            text = self._strings[int(stored)] if kind == "s" else stored
            return _ESCAPED_CHARACTER.sub(lambda code: chr(int(code[1], 16)), text).replace("\r\n", "\n")
        pattern, is_date = self._formats.get(element.get("s") or "0", ("General", False))
        if kind == "b" or pattern == BOOLEAN:
            return SheetCell(plain_text(is_true := stored not in ("0", "false")), is_true)
        try:
            value = from_ISO8601(stored) if kind == "d" else float(stored)
            if kind == "n" and is_date:
                value = from_excel(value, self._epoch, timedelta=is_timedelta_format(pattern))
            return _number(value, pattern) if isinstance(value, float) else _date(value, pattern)
        except (ArithmeticError, ValueError):  # no number, or too large to round or to be a date
            return stored

    @cached_property
    def _strings(self) -> list[str]:
        part, strings = self._package.workbook_child("sharedStrings"), []
        for _, item in etree.iterparse(self._package.open(part), tag="{*}si", resolve_entities=False) if part else ():
            strings.append(_text(item))
            item.clear()
        return strings

    @cached_property
    def _formats(self) -> dict[str, tuple[str, bool]]:
        """By style: its number format, and whether that is a date's."""
        if not (part := self._package.workbook_child("styles")):
            return {}
        patterns = number_formats(self._package.tree(part))
        return {str(index): (pattern, is_date_format(pattern)) for index, pattern in enumerate(patterns)}


def _sums_cells_above(cell: Element, row_number: int, index: int) -> bool:
    """Return whether a cell's formula is the sum of cells above it in its own column."""
    match = _COLUMN_SUM.fullmatch(cell.findtext("{*}f") or "")
    if not match:
        return False
    return column_index_from_string(match["column"]) == index + 1 and int(match["last_row"]) < row_number


def _text(item: Element) -> str:
    """Without the phonetic guides of Japanese."""
    return "".join(each.text or "" for child in item.iterchildren("{*}t", "{*}r") for each in child.iter("{*}t"))


def _number(value: float, pattern: str) -> SheetCell:
    plain = plain_text(value)  # as in the formula bar: a cell would cut a bar code to 4.00638E+12
    displayed = plain if pattern.lower() in ("general", "@") else str(format_value(value, pattern)).strip()
    # 007 and 1.10 say more than their numbers do, and 512,714 € says less.
    has_every_digit = re.sub(r"\D", "", plain).strip("0") in re.sub(r"\D", "", displayed)
    return SheetCell(displayed, value, displayed if has_every_digit and "#,#" not in pattern else plain)


def _date(value: Any, pattern: str) -> SheetCell:
    letters = re.sub(_LITERAL, "", pattern).lower()
    # xlfmt knows no eras, and would drop the dots of dd.mm.yyyy.
    escaped = re.sub(rf"({_LITERAL})|\.(?!0)", lambda part: part[1] or r"\.", pattern)
    number = value / timedelta(days=1) if isinstance(value, timedelta) else value
    displayed = str(format_value(number, ISO_DATE if re.search("[beg]", letters) else escaped)).strip()
    if not isinstance(value, datetime):
        return SheetCell(displayed, displayed)
    value, needed = (value.date(), "dy") if value.time() == time.min else (value, "dyh")
    return SheetCell(displayed, value, displayed if set(needed) <= set(letters) else plain_text(value))
