"""Reads a worksheet, with each value as Excel shows it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from lxml import etree
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601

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
from ask_google.batch.xlsx.drawings import drawings_on
from ask_google.batch.xlsx.elements import Element, is_set, local_name
from ask_google.batch.xlsx.number_formats import BOOLEAN, GENERAL, date_cell, epoch_of, number_cell, number_formats
from ask_google.batch.xlsx.package import Package, relationship_id
from ask_google.errors import InputError

# These are the values of a cell's `t` attribute that we tell apart.
_NUMBER_TYPE = "n"
_ISO_DATE_TYPE = "d"
_BOOLEAN_TYPE = "b"
_SHARED_STRING_TYPE = "s"
_STRING_TYPE = "str"

# The `value` of a formula that gives empty text. Its cell is not free, although it looks empty.
_EMPTY_FORMULA = "="
# Matches a control character or an underscore as a workbook escapes it, such as "_x000D_".
_ESCAPED_CHARACTER = re.compile(r"_x(?P<code>00[01][0-9A-Fa-f]|005[Ff])_")
# Matches the start of a formula that links to a fixed web address, such as HYPERLINK("https://a.example", "A").
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"(?P<url>https?://[^"]*)"\s*[,)]', re.IGNORECASE)
# Matches a formula that only sums or averages one range, such as "SUM(B2:B9)" or "SUBTOTAL(109,$B$2:$B$9)".
_COLUMN_SUM = re.compile(
    r"""
    \+? (?: SUM\( | AVERAGE\( | SUBTOTAL\( (?:10)?[19], \s* )
    \$? [A-Z]{1,3} \$? \d+ : \$? [A-Z]{1,3} \$? \d+ \)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Matches a formula that only adds two or more cells, such as "B2+B3+B4".
_ADDED_CELLS = re.compile(r"\+?\$?[A-Z]{1,3}\$?\d+(?: *\+ *\$?[A-Z]{1,3}\$?\d+)+", re.IGNORECASE)
_CELL_NAME = re.compile(r"(?P<column>[A-Z]{1,3})\$?(?P<row>\d+)")
_WEB_ADDRESS = re.compile("https?://", re.IGNORECASE)


class RowStream:
    """Parses a worksheet one row at a time, since all of its rows as a tree would take ten times their size."""

    def __init__(self, package: Package, part: str) -> None:
        self._events = etree.iterparse(package.open(part), tag="{*}row", resolve_entities=False)

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        """Yield each row's number and its element, which is emptied when the next one is asked for."""
        number = 0
        for _, row in self._events:
            parent = row.getparent()
            if local_name(parent) != "sheetData":  # The anchor of a form control has a `row` too.
                continue
            number = row_number(row, number)
            yield number, row
            row.clear()
            parent.remove(row)

    @property
    def worksheet(self) -> Element:
        """The root element, without its rows. It is there once they have all been read."""
        return self._events.root


def row_number(row: Element, previous_number: int) -> int:
    """Return a row's number. A row that does not state it follows the one before it."""
    stated_number = row.get("r")
    return int(float(stated_number)) if stated_number else previous_number + 1


def indexed_cells(row: Element) -> Iterator[tuple[int, Element]]:
    """Yield each cell of a row with its column's index. A cell without a name follows the one before it."""
    index = -1
    for cell in row.iterchildren("{*}c"):
        name = cell.get("r")
        if name:
            index = column_index_from_string(name.rstrip("0123456789")) - 1
        else:
            index += 1
        yield index, cell


class _CellFormat(NamedTuple):
    number_format: str = GENERAL
    is_date: bool = False


class SheetReader:
    """Reads the worksheets of one workbook."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._epoch = epoch_of(package)
        # A program that writes formulas may put 0 for their values, and ask Excel to calculate them. In an output the
        # request is ours, and a 0 is real there: LibreOffice saves each FALSE as a formula that gives 0.
        self._has_placeholder_zeros = package.is_input and package.has_setting("calcPr", "fullCalcOnLoad")

    def read(self, part: str) -> Sheet:
        """Return the cells of a worksheet, and what else decides where its table is."""
        rows: dict[int, Cells] = {}
        hidden_rows = []
        sum_cells = []
        cell_count = 0
        character_count = 0
        stream = RowStream(self._package, part)
        for number, row in stream:
            cells = self._row_cells(row)
            cell_count += len(cells)
            character_count += sum(map(len, cells))
            self._check_size(number, cell_count, character_count)
            if not cells:
                continue
            rows[number] = cells
            sum_cells += [(number, index) for index in _columns_summed(row, number)]
            if is_set(row, "hidden"):
                hidden_rows.append(number)
        self._add_links(rows, part, stream.worksheet)
        filter_areas = _areas(stream.worksheet, "{*}autoFilter[@ref]")
        return Sheet(
            rows=dict(sorted(rows.items())),
            merged=_areas(stream.worksheet, "{*}mergeCells/{*}mergeCell"),
            hidden_rows=hidden_rows,
            tables=self._tables(part),
            sum_cells=sum_cells,
            drawings=drawings_on(self._package, part, stream.worksheet),
            filter_area=filter_areas[0] if filter_areas else None,
        )

    def _check_size(self, number: int, cell_count: int, character_count: int) -> None:
        if cell_count > MAX_CELLS or number > MAX_SHEET_ROWS:
            raise too_many_cells(self._package.name)
        if character_count > MAX_BATCH_BYTES and self._package.is_input:
            raise InputError(f"{self._package.name} holds more than 20 MB of text.", SPLIT_HINT)

    def _tables(self, part: str) -> list[ExcelTable]:
        tables = []
        for table in self._package.related_trees(part, "table"):
            area = Area(*range_boundaries(table.get("ref")))
            has_totals_row = table.get("totalsRowCount", "0") != "0"
            is_connected = table.get("tableType", "worksheet") != "worksheet"
            tables.append(ExcelTable(table.get("displayName", ""), area, has_totals_row, is_connected))
        return tables

    def _add_links(self, rows: dict[int, Cells], part: str, worksheet: Element) -> None:
        """Give each cell that links to the web its address."""
        addresses = self._package.related(part, "hyperlink")
        for link in worksheet.iterfind("{*}hyperlinks/{*}hyperlink"):
            url = addresses.get(relationship_id(link), "")
            if not _WEB_ADDRESS.match(url):
                continue
            if fragment := link.get("location"):
                url += f"#{fragment}"
            # An edge is None where the link is on whole rows or whole columns.
            left, top, right, bottom = range_boundaries(link.get("ref"))
            if not bottom:
                continue
            columns = slice((left or 1) - 1, right)
            for number in range(top, bottom + 1):
                cells = rows.get(number, [])
                cells[columns] = [SheetCell.linked(cell, url) if cell else cell for cell in cells[columns]]

    def _row_cells(self, row: Element) -> Cells:
        cells: Cells = []
        for index, element in indexed_cells(row):
            cell = self._cell(element)
            if cell or isinstance(cell, SheetCell):  # A formula takes up its cell even if it shows nothing.
                put_cell(cells, index, cell)
        return cells

    def _cell(self, element: Element) -> str:
        cell_type = element.get("t", _NUMBER_TYPE)
        stored = ""
        formula = None
        for child in element:
            tag = local_name(child)
            if tag == "f":
                formula = child.text or ""
            elif tag == "is":  # an inline string
                cell_type = _STRING_TYPE
                stored = _string_text(child)
            elif tag == "v" and not stored:
                stored = child.text or ""
        if formula is not None:
            return self._formula_cell(formula, cell_type, stored, element)
        if not stored:
            return ""
        return self._value_cell(cell_type, stored, element)

    def _formula_cell(self, formula: str, cell_type: str, stored: str, element: Element) -> str:
        has_no_value = not stored and cell_type != _STRING_TYPE
        is_placeholder = self._has_placeholder_zeros and cell_type == _NUMBER_TYPE and stored == "0"
        if has_no_value or is_placeholder:
            return SheetCell("", SheetCell.UNCALCULATED)
        cell = self._value_cell(cell_type, stored, element)
        if not cell:
            cell = SheetCell("", _EMPTY_FORMULA)
        if link := _LINK_FORMULA.match(formula):
            return SheetCell.linked(cell, link["url"])
        return cell

    def _value_cell(self, cell_type: str, stored: str, element: Element) -> str:
        if cell_type == _SHARED_STRING_TYPE:
            return _unescaped(self._shared_strings[int(stored)])
        if cell_type not in (_NUMBER_TYPE, _ISO_DATE_TYPE, _BOOLEAN_TYPE):
            return _unescaped(stored)
        number_format, is_date = self._formats.get(element.get("s") or "0") or _CellFormat()
        if cell_type == _BOOLEAN_TYPE or number_format == BOOLEAN:
            is_true = stored not in ("0", "false")
            return SheetCell(plain_text(is_true), is_true)
        try:
            if cell_type == _ISO_DATE_TYPE:
                return date_cell(from_ISO8601(stored), number_format)
            if is_date:
                value = from_excel(float(stored), self._epoch, timedelta=is_timedelta_format(number_format))
                return date_cell(value, number_format)
            return number_cell(float(stored), number_format)
        except (ArithmeticError, ValueError):  # It is no number, or is too large to round or to be a date.
            return stored

    @cached_property
    def _shared_strings(self) -> list[str]:
        part = self._package.workbook_child("sharedStrings")
        if not part:
            return []
        strings = []
        for _, item in etree.iterparse(self._package.open(part), tag="{*}si", resolve_entities=False):
            strings.append(_string_text(item))
            item.clear()
        return strings

    @cached_property
    def _formats(self) -> dict[str, _CellFormat]:
        """The format of each cell style, by the style's number as a cell's `s` attribute spells it."""
        part = self._package.workbook_child("styles")
        if not part:
            return {}
        formats = {}
        for index, number_format in enumerate(number_formats(self._package.tree(part))):
            formats[str(index)] = _CellFormat(number_format, is_date_format(number_format))
        return formats


def _areas(worksheet: Element, path: str) -> list[Area]:
    """Return the cells that each element at a path stands on."""
    areas = []
    for element in worksheet.iterfind(path):
        edges = range_boundaries(element.get("ref"))
        if all(edges):  # Whole rows and whole columns lack two of their edges.
            areas.append(Area(*edges))
    return areas


def _columns_summed(row: Element, number: int) -> Iterator[int]:
    """Yield the index of each cell in a row whose formula sums cells above it in its own column."""
    if next(row.iter("{*}f"), None) is None:  # Most rows have no formula, and this finds that out quickly.
        return
    for index, cell in indexed_cells(row):
        summed_cells = _summed_cells(cell.findtext("{*}f") or "")
        column_letter = get_column_letter(index + 1)
        are_all_above = all(column == column_letter and int(digits) < number for column, digits in summed_cells)
        if summed_cells and are_all_above:
            yield index


def _summed_cells(formula: str) -> list[tuple[str, str]]:
    """Return the column and the row of each cell that a formula names, if all that it does is sum them."""
    if _COLUMN_SUM.fullmatch(formula) or _ADDED_CELLS.fullmatch(formula):
        return _CELL_NAME.findall(formula.upper())
    return []


def _string_text(string: Element) -> str:
    """Return the text of a string, joining its formatted runs and leaving out the phonetic guides of Japanese."""
    pieces = []
    for child in string.iterchildren("{*}t", "{*}r"):
        for text in child.iter("{*}t"):
            pieces.append(text.text or "")
    return "".join(pieces)


def _unescaped(text: str) -> str:
    text = _ESCAPED_CHARACTER.sub(lambda match: chr(int(match["code"], 16)), text)
    return text.replace("\r\n", "\n")
