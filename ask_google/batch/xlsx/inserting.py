"""Inserts empty rows into a worksheet, and keeps everything in the workbook that refers to its cells right.

This does what Insert > Sheet Rows does in Excel, with one difference: a range that ends at the row above the new ones,
such as that of a total, grows to take them in.
"""

import re
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from ask_google.batch.grid import MAX_SHEET_ROWS, Insertion
from ask_google.batch.xlsx.elements import Element, add_child, local_name, remove
from ask_google.batch.xlsx.package import Package
from ask_google.batch.xlsx.reading import indexed_cells, row_number
from ask_google.batch.xlsx.references import Corner, Reference, cell_name, copied_formula, rewrite_references

# The kinds of part that belong to a sheet and can name cells.
_ATTACHED_KINDS = ("table", "pivotTable", "comments", "threadedComment", "drawing", "vmlDrawing", "ctrlProp")
_CHART_KINDS = ("chart", "chartEx")
# The elements whose text is a formula, and the attributes whose value is one.
_FORMULA_TAGS = {
    "f",
    "formula",
    "formula1",
    "formula2",
    "definedName",
    "calculatedColumnFormula",
    "totalsRowFormula",
    "FmlaLink",
    "FmlaRange",
}
_FORMULA_ATTRIBUTES = ("location", "textlink", "fmlaLink", "fmlaRange", "linkedCell", "listFillRange")
# Matches the start tag of a formula or a link within the workbook, without which a sheet refers to no other.
_REFERRING_XML = re.compile(rb"[<:](?:f|formula[12]?)[ >]| location=")
# A note's anchor is a list of eight numbers. These two are its top and bottom rows.
_ROW_POSITIONS_IN_NOTE_ANCHOR = (2, 6)


class InsertionError(Exception):
    """The rows cannot be inserted safely. The message is a clause that names what is in the way."""


def insert_rows(package: Package, part: str, insertion: Insertion, header_row: int, question_column: int) -> Package:
    """Return the workbook with empty rows in one of its sheets, styled like the row above them.

    `header_row` and the index `question_column` say which table gets the rows. `package` cannot be used afterwards.
    """
    _RowInserter(package, part, insertion, header_row, question_column).run()
    return package.reopened()


class _RowInserter:
    """Makes one insertion. Its "own sheet" is the one that gets the rows."""

    def __init__(
        self, package: Package, part: str, insertion: Insertion, header_row: int, question_column: int
    ) -> None:
        self._package = package
        self._part = part
        self._sheet_name = package.sheet_name(part)
        self._insertion = insertion
        self._header_row = header_row
        self._question_column = question_column

    def run(self) -> None:
        package = self._package
        self._update_own_sheet()
        for part in self._other_sheet_parts():
            self._update_other_sheet(part)
        self._update_formulas(package.workbook, is_on_own_sheet=False)
        for cache in package.related_trees(package.workbook_part, "pivotCacheDefinition"):
            self._update_pivot_source(cache)
        # This lists the cells that have formulas. Excel calls a wrong list damage, and makes a missing one again.
        package.remove_related(package.workbook_part, "calcChain")
        package.recalculate_on_load()

    def _update_own_sheet(self) -> None:
        worksheet = self._package.tree(self._part)
        sheet_data = worksheet.find("{*}sheetData")
        _name_rows_and_cells(sheet_data)
        _expand_shared_formulas(sheet_data)
        self._check_array_formulas(sheet_data)
        for formula in list(sheet_data.iter("{*}f")):
            self._update_own_cell_formula(formula)
        self._move_rows(sheet_data)
        other_sections = [section for section in worksheet.iterchildren(etree.Element) if section is not sheet_data]
        for root in [*other_sections, *self._attached_trees(self._part)]:
            self._update_formulas(root, is_on_own_sheet=True)
            self._update_places(root)
        self._update_charts(self._part)

    def _update_other_sheet(self, part: str) -> None:
        with self._package.open(part) as file:
            can_refer_to_cells = _REFERRING_XML.search(file.read())
        if can_refer_to_cells:  # This spares us parsing the sheet of evidence, which is large.
            sheet = self._package.tree(part)
            for sheet_data in sheet.iterfind("{*}sheetData"):
                _name_rows_and_cells(sheet_data)
                _expand_shared_formulas(sheet_data)
            self._update_formulas(sheet, is_on_own_sheet=False)
            formulas = sheet.findall("{*}sheetData/{*}row/{*}c/{*}f")
            if any(self._mentions_own_sheet(formula.text or "") for formula in formulas):
                for formula in formulas:
                    _drop_saved_number(formula.getparent())
        for root in self._attached_trees(part):
            self._update_formulas(root, is_on_own_sheet=False)
        self._update_charts(part)

    def _mentions_own_sheet(self, formula: str) -> bool:
        """Return whether a formula has the name of the sheet that gets the rows, or of one of that sheet's tables."""
        names = [self._sheet_name.replace("'", "''")]
        names += [table.get("displayName", "") for table in self._package.related_trees(self._part, "table")]
        return any(name.casefold() in formula.casefold() for name in names)

    def _update_charts(self, sheet_part: str) -> None:
        for drawing in self._package.related_parts(sheet_part, "drawing"):
            for kind in _CHART_KINDS:
                for chart in self._package.related_trees(drawing, kind):
                    self._update_chart(chart)

    def _update_chart(self, chart: Element) -> None:
        # A chart names the sheet in each of its ranges, so it does not matter which sheet it stands on.
        for data_range in chart.iter("{*}f", "{*}sqref"):
            data_range.text = self._moved_formula(data_range.text or "", is_on_own_sheet=False)

    def _other_sheet_parts(self) -> list[str]:
        package = self._package
        worksheets = package.related_parts(package.workbook_part, "worksheet")
        chart_sheets = package.related_parts(package.workbook_part, "chartsheet")
        return [part for part in worksheets + chart_sheets if part != self._part]

    def _attached_trees(self, sheet_part: str) -> Iterator[Element]:
        """Yield the root of each of a sheet's tables, notes, drawings and controls."""
        for kind in _ATTACHED_KINDS:
            try:
                yield from self._package.related_trees(sheet_part, kind)
            except etree.XMLSyntaxError:  # Excel's own controls are not always well-formed XML.
                raise InsertionError("a note or a control in the workbook cannot be read") from None

    # The rows themselves

    def _move_rows(self, sheet_data: Element) -> None:
        after = self._insertion.after
        rows = {int(row.get("r")): row for row in sheet_data.iterchildren("{*}row")}
        # Rows below the last one that has cells only carry a format, and may reach the end of the sheet.
        for number, row in rows.items():
            new_number = self._insertion.moved(number)
            if new_number <= MAX_SHEET_ROWS:
                _renumber_row(row, new_number)
            elif len(row) == 0:
                remove(row)
            else:
                raise InsertionError("the sheet has no rows to spare")
        for number in range(after + self._insertion.count, after, -1):
            new_row = _empty_copy(rows[after])
            _renumber_row(new_row, number)
            rows[after].addnext(new_row)

    def _check_array_formulas(self, sheet_data: Element) -> None:
        """Refuse if one formula fills several rows as far as the new ones, since it cannot be split or extended."""
        for formula in sheet_data.iterfind("{*}row/{*}c/{*}f[@ref]"):
            area = Reference.parse(formula.get("ref"))
            fills_several_rows = area.first.row < area.last.row
            if fills_several_rows and area.first.row <= self._insertion.after <= area.last.row:
                raise InsertionError(f"one formula fills all of {area.cells}")

    # Formulas

    def _update_own_cell_formula(self, formula: Element) -> None:
        cell = formula.getparent()
        place = Corner.parse(cell.get("r"))
        former_text = formula.text or ""
        formula.text = self._moved_formula(former_text, is_on_own_sheet=True, place=place)
        for attribute in ("ref", "r1", "r2"):  # the cells that an array or a what-if table fills, and its inputs
            if cells := formula.get(attribute):
                formula.set(attribute, self._moved(Reference.parse(cells)).cells)
        is_below_table = place.row > self._insertion.after
        uses_whole_table = formula.text != former_text or "[#Totals]" in former_text
        is_in_question = place.column == self._question_column + 1  # A rerun must still be able to read it.
        if is_below_table or (uses_whole_table and not is_in_question):
            _drop_saved_number(cell)

    def _update_formulas(self, root: Element, *, is_on_own_sheet: bool) -> None:
        """Rewrite each formula in or below an element, such as that of a named range or of a conditional format."""
        for element in root.iter(etree.Element):
            tag = local_name(element)
            if tag in _FORMULA_TAGS and element.text:
                element.text = self._moved_formula(element.text, is_on_own_sheet=is_on_own_sheet)
            attributes = ("val",) if tag == "cfvo" else _FORMULA_ATTRIBUTES  # `cfvo` is a colour scale's threshold
            for attribute in attributes:
                if formula := element.get(attribute):
                    element.set(attribute, self._moved_formula(formula, is_on_own_sheet=is_on_own_sheet))

    def _moved_formula(self, formula: str, *, is_on_own_sheet: bool, place: Corner | None = None) -> str:
        """Return a formula as it must read afterwards. `place` is its cell, if that is on the sheet of the new rows."""

        def rewrite(reference: Reference) -> Reference:
            if reference.sheet is None:
                is_affected = is_on_own_sheet
            else:
                is_affected = reference.sheet.casefold() == self._sheet_name.casefold()
            if not is_affected:
                self._check_run_of_sheets(reference)
                return reference
            if place:
                self._check_total_by_cells(reference, place)
            return self._moved(reference, grows=self._should_grow(reference, place))

        return rewrite_references(formula, rewrite)

    def _should_grow(self, reference: Reference, place: Corner | None) -> bool:
        """Return whether a range that ends just above the new rows means "down to the last row of the table"."""
        first = reference.first
        last = reference.last
        is_whole_rows = not first.column
        spans_columns = is_whole_rows or first.column != last.column
        is_across_one_row = first.row == last.row and spans_columns
        if is_across_one_row:
            return False
        begins_at_top = first.row <= self._header_row + 1
        if place is None:
            return begins_at_top
        is_below_table = place.row > self._insertion.after
        if is_below_table or last.is_row_absolute:
            return True
        # In the last row, SUM(B$2:B9) is a running total, which ends at its own row.
        return begins_at_top and place.row != self._insertion.after

    def _check_total_by_cells(self, reference: Reference, place: Corner) -> None:
        """Refuse a total such as =B2+B3+B4, which would leave the new rows out."""
        after = self._insertion.after
        is_last_cell_of_column = reference.first.row == after and reference.first.column == place.column
        if place.row > after and is_last_cell_of_column and not reference.is_range:
            raise InsertionError(f"the formula in {place} names its cells one by one, and would leave them out")

    def _check_run_of_sheets(self, reference: Reference) -> None:
        """Refuse a reference such as Jan:Mar!B9, which names the same cell on each sheet, if ours is to move."""
        first_sheet, _, last_sheet = (reference.sheet or "").partition(":")
        names = self._package.tab_names() if last_sheet else []
        if first_sheet not in names or last_sheet not in names:
            return
        includes_own_sheet = names.index(first_sheet) <= names.index(self._sheet_name) <= names.index(last_sheet)
        if includes_own_sheet and reference.last.row > self._insertion.after:
            raise InsertionError(f"a formula uses {reference.cells} on each of the sheets {reference.sheet}")

    def _update_pivot_source(self, cache: Element) -> None:
        for source in cache.iterfind(".//{*}worksheetSource[@ref]"):
            if source.get("sheet") == self._sheet_name:
                area = Reference.parse(source.get("ref"))
                source.set("ref", self._moved(area, grows=self._should_grow(area, None)).cells)

    # What stands on the sheet's cells: tables, filters, merges, links, formats, notes and drawings

    def _update_places(self, root: Element) -> None:
        for element in root.iter(etree.Element):
            tag = local_name(element)
            if element.get("ref"):
                self._update_area(element)
            if element.get("sqref") and tag != "selection":  # The cursor stays where it is.
                element.set("sqref", self._moved_rule_ranges(element.get("sqref")))
            if tag == "sqref" and element.text:
                element.text = self._moved_rule_ranges(element.text)
            elif tag in ("row", "Row") and element.text:  # the corner of a drawing, or the cell of a note
                element.text = self._moved_row_index(element.text)
            elif tag == "Anchor" and element.text:
                element.text = self._moved_note_anchor(element.text)
            elif tag == "rowBreaks":
                for page_break in element:
                    page_break.set("id", self._moved_row_index(page_break.get("id", "0")))

    def _update_area(self, element: Element) -> None:
        """Move the `ref` of an element. Our own table and filter grow, and nothing else may be split."""
        tag = local_name(element)
        area = Reference.parse(element.get("ref"))
        is_ours = area.first.column <= self._question_column + 1 <= area.last.column
        if area.first.row <= self._insertion.after < area.last.row:
            self._check_can_split(element, area, is_ours=is_ours)
        grows = is_ours and tag in ("table", "autoFilter", "sortState")
        if tag == "sortCondition":  # It is one column of its `sortState`, which has been moved already.
            sorted_area = Reference.parse(element.getparent().get("ref"))
            grows = sorted_area.last.row > self._insertion.after
        element.set("ref", self._moved(area, grows=grows).cells)

    def _check_can_split(self, element: Element, area: Reference, *, is_ours: bool) -> None:
        tag = local_name(element)
        if tag == "mergeCell":
            raise InsertionError(f"they would split the merged cell {area.cells}")
        if tag == "location":
            raise InsertionError(f"they would split the pivot table at {area.cells}")
        if tag == "table" and not is_ours:
            raise InsertionError(f"they would split the table `{element.get('displayName')}` at {area.cells}")

    def _moved_rule_ranges(self, ranges: str) -> str:
        """Move a list such as "A2:A9 C2:C9". The new rows get the formats and validations of the row above them."""
        return " ".join(self._moved(Reference.parse(cells), grows=True).cells for cells in ranges.split())

    def _moved_note_anchor(self, anchor: str) -> str:
        numbers = anchor.split(",")
        for position in _ROW_POSITIONS_IN_NOTE_ANCHOR:
            numbers[position] = " " + self._moved_row_index(numbers[position])
        return ",".join(numbers)

    def _moved_row_index(self, index: str) -> str:
        """Move a row that is counted from 0."""
        return str(self._insertion.moved(int(index) + 1) - 1)

    def _moved(self, reference: Reference, *, grows: bool = False) -> Reference:
        """Return where some cells are afterwards. With `grows`, a range that ends above the new rows takes them in."""
        first_row = self._insertion.moved(reference.first.row)
        last_row = self._insertion.moved(reference.last.row)
        if grows and reference.is_range and last_row == self._insertion.after:
            last_row += self._insertion.count
        first = reference.first._replace(row=min(first_row, MAX_SHEET_ROWS))
        last = reference.last._replace(row=min(last_row, MAX_SHEET_ROWS))
        return reference._replace(first=first, last=last)


def _drop_saved_number(cell: Element) -> None:
    """Remove a formula's saved result if it is a number, which may leave out the new rows.

    Excel calculates everything again when we ask it to, but LibreOffice calculates only the formulas without a result.
    """
    if cell.get("t", "n") == "n":
        for saved_value in cell.findall("{*}v"):
            remove(saved_value)


def _name_rows_and_cells(sheet_data: Element) -> None:
    """Give every row and cell its `r`, which some programs leave out where it follows from the one before."""
    number = 0
    for row in sheet_data.iterchildren("{*}row"):
        number = row_number(row, number)
        _renumber_row(row, number)


def _renumber_row(row: Element, number: int) -> None:
    row.set("r", str(number))
    for index, cell in indexed_cells(row):
        cell.set("r", cell_name(index + 1, number))


def _empty_copy(row: Element) -> Element:
    """Return a row that has the styles of another, but not its values, its height or its being hidden."""
    copy = deepcopy(row)
    copy.clear()
    for cell in row.iterfind("{*}c[@s]"):
        add_child(copy, "c", r=cell.get("r"), s=cell.get("s"))
    return copy


def _expand_shared_formulas(sheet_data: Element) -> None:
    """Give each cell a formula of its own.

    A formula that was filled down is stored once, and the other cells take it by their distance from the first. That
    no longer holds when only some of them, or of the cells that they use, have moved.
    """
    originals: dict[str, tuple[str, Corner]] = {}
    for formula in sheet_data.iterfind("{*}row/{*}c/{*}f[@t='shared']"):
        place = Corner.parse(formula.getparent().get("r"))
        text, origin = originals.setdefault(formula.get("si"), (formula.text or "", place))
        formula.text = copied_formula(text, place.row - origin.row, place.column - origin.column)
        for attribute in ("t", "si", "ref"):
            formula.attrib.pop(attribute, None)
