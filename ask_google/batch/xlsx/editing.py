"""Sets cells and adds columns in a worksheet, and leaves the rest of its XML as it is."""

import re
from collections.abc import Mapping
from copy import deepcopy
from datetime import date
from typing import Self

from lxml import etree
from openpyxl.utils.cell import get_column_letter, range_boundaries
from openpyxl.utils.datetime import to_excel

from ask_google.batch.grid import FORMULA_START, Cell, Formatting, Value, fitted, plain_text, with_address
from ask_google.batch.xlsx.elements import Element, add_child, element_bytes, is_set, ordered_child, stream_document
from ask_google.batch.xlsx.filters import Growth, extend_filter_and_tables
from ask_google.batch.xlsx.hyperlinks import SheetLinks
from ask_google.batch.xlsx.number_formats import epoch_of
from ask_google.batch.xlsx.package import Package
from ask_google.batch.xlsx.reading import RowStream, indexed_cells
from ask_google.batch.xlsx.references import cell_name
from ask_google.batch.xlsx.styles import DEFAULT_ID, Styles

_LINE_POINTS = 15
_TALLEST_ROW_POINTS = 409  # Excel's limit
_HEADER_PADDING = 5  # in characters, which leaves room for a filter's button
_HIDDEN_COLUMN_WIDTH = 24  # for when the user unhides it
_FIRST_INEXACT_INTEGER = 10**15  # Excel keeps 15 digits
_BEFORE_COLUMNS = ("sheetPr", "dimension", "sheetViews", "sheetFormatPr")
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# Matches a control character, or an underscore that would be read as the start of an escape such as "_x000D_".
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f]")


class SheetEditor:
    """Changes one worksheet. The changes reach the package when `finish` is called."""

    def __init__(self, package: Package, styles: Styles, part: str, worksheet: Element, rows: dict[int, bytes]) -> None:
        self._package = package
        self._styles = styles
        self._part = part
        self._worksheet = worksheet  # without its rows
        self._rows = rows  # as XML, which takes far less memory than a tree
        self._links = SheetLinks(package, part, worksheet)
        self._epoch = epoch_of(package)
        self._namespace = f"{{{package.namespace}}}"
        self._widest_row = 0

    @classmethod
    def open(cls, package: Package, styles: Styles, part: str) -> Self:
        """Return an editor for a sheet that the workbook has."""
        rows = {}
        stream = RowStream(package, part)
        for number, row in stream:
            row.set("r", str(number))
            rows[number] = element_bytes(row)
        return cls(package, styles, part, stream.worksheet, rows)

    @classmethod
    def add(cls, package: Package, styles: Styles, name: str, header_row: int) -> Self:
        """Return an editor for a new last sheet, which has a filter, keeps its header in view and fits a page."""
        worksheet = etree.fromstring(
            f'<worksheet xmlns="{package.namespace}" xmlns:r="{package.relationship_namespace}">'
            '<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>'
            '<sheetViews><sheetView workbookViewId="0">'
            f'<pane ySplit="{header_row}" topLeftCell="A{header_row + 1}" activePane="bottomLeft" state="frozen"/>'
            "</sheetView></sheetViews>"
            "<sheetData/>"
            f'<autoFilter ref="A{header_row}:A{header_row}"/>'
            '<pageSetup orientation="landscape" fitToHeight="0"/>'
            "</worksheet>"
        )
        part = package.add_sheet(name, worksheet)
        return cls(package, styles, part, worksheet, rows={})

    def set_cells(self, number: int, cells: Mapping[int, Cell], styled_like: int | None = None) -> None:
        """Write cells into a row, by column index.

        They imitate the style of the row's cell in the column `styled_like`, or of the nearest one at its left.
        """
        row = self._parsed_row(number)
        elements = dict(indexed_cells(row))
        neighbour_style = _nearest_style(elements, styled_like)
        for index, cell in cells.items():
            present_style = _chosen_style(elements.get(index))
            element = etree.SubElement(row, f"{self._namespace}c")
            formatting = self._write_cell(element, cell_name(index + 1, number), cell)
            style = self._styles.derived(neighbour_style, present_style, formatting)
            if cell.number_format:
                style = self._styles.with_number_format(style, cell.number_format)
            element.set("s", style)
            elements[index] = element
        _fit_height(row, cells)
        # A cell without a name would seem to move when another is put before it.
        for index, element in elements.items():
            element.set("r", cell_name(index + 1, number))
        ordered_cells = [elements[index] for index in sorted(elements)]
        row[:] = [*ordered_cells, *row.iterchildren("{*}extLst")]
        row.attrib.pop("spans", None)  # This optional list of the row's used columns is no longer right.
        self._rows[number] = element_bytes(row)
        self._widest_row = max(self._widest_row, max(elements, default=0) + 1)

    def _parsed_row(self, number: int) -> Element:
        if number in self._rows:
            return etree.fromstring(self._rows[number])
        return etree.fromstring(f'<row xmlns="{self._package.namespace}" r="{number}"/>')

    def _write_cell(self, element: Element, name: str, cell: Cell) -> Formatting:
        """Put a cell's value into an empty element, link it, and return all the formatting that it needs."""
        value = cell.value
        formatting = cell.formatting
        if cell.wrap_at:
            formatting |= Formatting.WRAPPED
        self._links.discard(name)
        if cell.url:
            if self._links.try_add(name, cell.url):
                formatting |= Formatting.LINK
            else:
                value = with_address(plain_text(value), cell.url)
        return formatting | self._write_value(element, value)

    def _write_value(self, element: Element, value: Value) -> Formatting:
        """Put a value into an element, as text if Excel has no type for it. Return the formatting of its type."""
        if isinstance(value, bool):
            element.set("t", "b")
            self._write_number(element, "1" if value else "0")
            return Formatting.BOOLEAN
        if isinstance(value, date) and value.year > self._epoch.year + 1:  # Excel has no earlier dates.
            self._write_number(element, plain_text(to_excel(value, self._epoch)))
            return Formatting.DATE
        is_exact_integer = isinstance(value, int) and abs(value) < _FIRST_INEXACT_INTEGER
        if is_exact_integer or isinstance(value, float):
            self._write_number(element, repr(value))
            return Formatting.PLAIN
        text = fitted(plain_text(value))
        if text:
            self._write_text(element, text)
        if FORMULA_START.match(text):  # Unquoted, it would become a formula when someone edits the cell.
            return Formatting.QUOTED
        return Formatting.PLAIN

    def _write_number(self, element: Element, digits: str) -> None:
        etree.SubElement(element, f"{self._namespace}v").text = digits

    def _write_text(self, element: Element, text: str) -> None:
        element.set("t", "inlineStr")
        inline_string = etree.SubElement(element, f"{self._namespace}is")
        text_element = etree.SubElement(inline_string, f"{self._namespace}t")
        text_element.text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
        if text != text.strip():
            text_element.set(_XML_SPACE, "preserve")

    def set_column_width(self, index: int, width: int, *, is_hidden: bool = False) -> None:
        """Set the width of a column, in characters."""
        number = index + 1
        spans = ordered_child(self._worksheet, "cols", after=_BEFORE_COLUMNS)
        for span in list(spans):
            _cut_column_out(span, number)
        hidden = "1" if is_hidden else "0"
        add_child(spans, "col", min=number, max=number, width=width, customWidth=1, hidden=hidden)
        spans[:] = sorted(spans, key=lambda span: int(span.get("min")))

    def add_columns(
        self, growth: Growth, widths: Mapping[str, int], hidden_column: str, styled_like: int | None = None
    ) -> None:
        """Give the added columns their headers and widths, and make the sheet's filter and tables cover them."""
        headers = {index: Cell(name, formatting=Formatting.HEADER) for index, name in growth.added_columns.items()}
        self.set_cells(growth.header_row, headers, styled_like)
        for index, name in growth.added_columns.items():
            if name == hidden_column:
                self.set_column_width(index, _HIDDEN_COLUMN_WIDTH, is_hidden=True)
            else:
                self.set_column_width(index, max(widths[name], len(name) + _HEADER_PADDING))
        extend_filter_and_tables(self._package, self._part, self._worksheet, growth)

    def finish(self) -> None:
        """Hand the sheet to the package. The editor cannot be used after this."""
        for dimension in self._worksheet.iterfind("{*}dimension"):
            _, _, stated_width, _ = range_boundaries(dimension.get("ref"))
            last_column = get_column_letter(max(self._widest_row, stated_width or 1))
            dimension.set("ref", f"A1:{last_column}{max(self._rows, default=1)}")
        # Each row is dropped as it is written, which frees its memory.
        rows = (self._rows.pop(number) for number in sorted(self._rows))
        children = {self._worksheet.find("{*}sheetData"): rows, **self._links.finish()}
        self._package.put(self._part, stream_document(self._worksheet, children))


def _nearest_style(elements: Mapping[int, Element], index: int | None) -> str | None:
    """Return the style of the cell at an index, or of the nearest at its left. Return None if there is no such cell."""
    if index is None:
        return None
    candidates = [candidate for candidate in elements if candidate <= index]
    if not candidates:
        return None
    return str(elements[max(candidates)].get("s", DEFAULT_ID))


def _chosen_style(element: Element | None) -> str | None:
    """Return a cell's style, or None if there is no cell or it only has the default style."""
    if element is None or element.get("s", DEFAULT_ID) == DEFAULT_ID:
        return None
    return str(element.get("s"))


def _cut_column_out(span: Element, number: int) -> None:
    """If a `col` element covers a column, replace it with its parts on either side of that column."""
    first = int(span.get("min"))
    last = int(span.get("max"))
    if not first <= number <= last:
        return
    spans = span.getparent()
    if first < number:
        left_part = deepcopy(span)
        left_part.set("max", str(number - 1))
        spans.append(left_part)
    if number < last:
        right_part = deepcopy(span)
        right_part.set("min", str(number + 1))
        spans.append(right_part)
    spans.remove(span)


def _fit_height(row: Element, cells: Mapping[int, Cell]) -> None:
    """Make a row tall enough for these cells, because LibreOffice fits a row to its text only when that is typed."""
    if is_set(row, "customHeight"):
        return
    line_count = max((_line_count(cell) for cell in cells.values()), default=1)
    height = min(line_count * _LINE_POINTS, _TALLEST_ROW_POINTS)
    if height > float(row.get("ht") or _LINE_POINTS):
        row.set("ht", str(height))


def _line_count(cell: Cell) -> int:
    """Estimate the number of lines that a cell's text takes."""
    if not cell.wrap_at:
        return 1
    line_count = 0
    for paragraph in plain_text(cell.value).split("\n"):
        # A character that is twice as wide has three bytes in UTF-8, so the mean of the two lengths is the width.
        width = (len(paragraph) + len(paragraph.encode())) // 2
        line_count += width // (cell.wrap_at + 1) + 1
    return line_count
