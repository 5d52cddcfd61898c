"""Sets cells and adds columns in a worksheet, and leaves the rest of its XML as it is."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from datetime import date
from urllib.parse import quote

from lxml import etree
from openpyxl.utils.cell import absolute_coordinate, get_column_letter, quote_sheetname, range_boundaries
from openpyxl.utils.datetime import to_excel

from ask_google.batch.grid import FORMULA_START, Cell, Formatting, fitted, plain_text, with_address
from ask_google.batch.output.merge import Merge
from ask_google.batch.xlsx.package import (
    Element,
    Package,
    add_child,
    free_ids,
    ordered_child,
    relationship_id,
    relationships_part,
    serialized,
    serialized_child,
)
from ask_google.batch.xlsx.reading import epoch_of, indexed_cells, stream_rows
from ask_google.batch.xlsx.styles import Styles

# Past these, Excel calls the file damaged.
_MOST_LINKS = 65_530
_LONGEST_LINK = 2079
_LINE_POINTS, _TALLEST_ROW = 15, 409
_MOST_EXACT_NUMBER = 10**15
_BEFORE_COLUMNS = "sheetPr dimension sheetViews sheetFormatPr"

_BEFORE_LINKS = (
    "sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState dataConsolidate "
    "customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations"
)
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f]")
_NOT_IN_URI = re.compile(r"%(?![0-9A-Fa-f]{2})|[^-\w%/:?@!$&'*+,;=~().]", re.ASCII)
_FILTER_NAME = "_xlnm._FilterDatabase"


class SheetEditor:
    def __init__(self, package: Package, styles: Styles, part: str, root: Element | None = None) -> None:
        self._package, self._styles, self._part, self._epoch = package, styles, part, epoch_of(package)
        self._rows: dict[int, bytes] = {}
        for number, element in stream_rows(package, part) if root is None else [(0, root)]:
            if number:
                element.set("r", str(number))
                self._rows[number] = etree.tostring(element, encoding="UTF-8", with_tail=False)
        self._root, self._width = element, 0
        self._links = {each.get("ref"): each for each in self._root.iterfind("{*}hyperlinks/{*}hyperlink")}
        self._new_links: dict[str, str] = {}

    @classmethod
    def added(cls, package: Package, styles: Styles, name: str, header_row: int) -> "SheetEditor":
        """A new last sheet, whose header stays in view, and which prints one page wide."""
        root = etree.fromstring(
            f'<worksheet xmlns="{package.namespace}" xmlns:r="{package.relationship_namespace}">'
            '<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews><sheetView workbookViewId="0">'
            f'<pane ySplit="{header_row}" topLeftCell="A{header_row + 1}" activePane="bottomLeft" state="frozen"/>'
            f'</sheetView></sheetViews><sheetData/><autoFilter ref="A{header_row}:A{header_row}"/>'
            '<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>'
        )
        part, link_id = package.add_part("worksheet", root)
        sheets = package.workbook.find("{*}sheets")
        number = max((int(each.get("sheetId") or 0) for each in sheets), default=0) + 1
        add_child(sheets, "sheet", name=name, sheetId=number).set(f"{{{package.relationship_namespace}}}id", link_id)
        return cls(package, styles, part, root)

    def set_cells(self, number: int, cells: Mapping[int, Cell], styled_like: int) -> None:
        """They take their style from the row's cell in the column `styled_like`, or the next at its left."""
        namespace = self._package.namespace
        row = etree.fromstring(self._rows.get(number) or f'<row xmlns="{namespace}" r="{number}"/>')
        present = dict(indexed_cells(row))
        nearest = max((index for index in present if index <= styled_like), default=None)
        neighbour = None if nearest is None else present[nearest].get("s", "0")
        for index, cell in cells.items():
            own = present[index].get("s") if index in present else None
            present[index] = element = etree.SubElement(row, f"{{{namespace}}}c")
            formatting = self._fill(element, f"{get_column_letter(index + 1)}{number}", cell)
            element.set("s", str(self._styles.derived(neighbour, None if own == "0" else own, formatting)))
        # LibreOffice fits a row to its text only when that is typed.
        height = min(max(map(_line_count, cells.values()), default=1) * _LINE_POINTS, _TALLEST_ROW)
        if height > float(row.get("ht") or _LINE_POINTS) and row.get("customHeight") not in ("1", "true"):
            row.set("ht", str(height))
        for index, element in present.items():
            element.set("r", f"{get_column_letter(index + 1)}{number}")
        row[:] = [*(present[index] for index in sorted(present)), *row.iterchildren("{*}extLst")]
        row.attrib.pop("spans", None)
        self._rows[number] = etree.tostring(row, encoding="UTF-8")
        self._width = max(self._width, max(present, default=0) + 1)

    def _fill(self, element: Element, name: str, cell: Cell) -> Formatting:
        value, formatting, tag = (
            cell.value,
            cell.formatting | (Formatting.WRAPPED if cell.wrap_at else Formatting.PLAIN),
            element.tag.removesuffix("c"),
        )
        if (link := self._links.pop(name, None)) is not None:
            link.getparent().remove(link)
        url = cell.url and _valid_uri(cell.url)
        if url and len(url) <= _LONGEST_LINK and len(self._links) + len(self._new_links) < _MOST_LINKS:
            self._new_links[name], formatting = url, formatting | Formatting.LINK
        elif cell.url:
            value = with_address(plain_text(value), cell.url)
        if isinstance(value, bool):
            element.set("t", "b")
            etree.SubElement(element, f"{tag}v").text = str(int(value))
            return formatting | Formatting.BOOLEAN
        if isinstance(value, date) and value.year > self._epoch.year + 1:  # Excel has no earlier dates
            etree.SubElement(element, f"{tag}v").text = plain_text(to_excel(value, self._epoch))
            return formatting | Formatting.DATE
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < _MOST_EXACT_NUMBER):
            etree.SubElement(element, f"{tag}v").text = repr(value)
        elif text := fitted(plain_text(value)):
            element.set("t", "inlineStr")
            inline = etree.SubElement(etree.SubElement(element, f"{tag}is"), f"{tag}t")
            inline.text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            if text != text.strip():
                inline.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            if FORMULA_START.match(text):  # or it would become one when someone edits the cell
                return formatting | Formatting.QUOTED
        return formatting

    def set_column_width(self, index: int, width: int) -> None:
        """0 hides it."""
        columns, number = ordered_child(self._root, "cols", _BEFORE_COLUMNS), index + 1
        for span in [each for each in columns if int(each.get("min")) <= number <= int(each.get("max"))]:
            for edge, limit in (("max", number - 1), ("min", number + 1)):
                (rest := deepcopy(span)).set(edge, str(limit))
                if int(rest.get("min")) <= int(rest.get("max")):
                    columns.append(rest)
            columns.remove(span)
        add_child(columns, "col", min=number, max=number, width=width or 24, customWidth=1, hidden=int(not width))
        columns[:] = sorted(columns, key=lambda each: int(each.get("min")))

    def add_columns(self, merge: Merge, widths: Mapping[str, int], styled_like: int) -> None:
        """Writes the headers that the merge has added, and with that the sheet is complete."""
        headers = {index: Cell(name, formatting=Formatting.HEADER) for index, name in merge.added_columns.items()}
        self.set_cells(merge.header_row, headers, styled_like)
        for index, name in merge.added_columns.items():
            self.set_column_width(index, 0 if name == merge.key_column else max(widths[name], len(name) + 5))
        self._extend_filters(merge.header_row, merge.added_columns, merge.last_row, merge.added_rows)
        self._finish()

    def _extend_filters(self, header_row: int, names: Mapping[int, str], last_row: int, added_rows: int) -> None:
        """A filter or an Excel table sorts only its own range, which would part the rows from their answers."""
        tables = map(self._package.tree, self._package.related(self._part, "table").values())
        for owner in (*self._root.iterfind("{*}autoFilter"), *tables):
            left, top, right, bottom = range_boundaries(owner.get("ref"))
            # The columns of a query's or an XML map's table are listed in another part too.
            if top != header_row or not right or owner.get("tableType", "worksheet") != "worksheet":
                continue
            if (columns := owner.find("{*}tableColumns")) is None:
                right = max([right, *(index + 1 for index in names)])
            while columns is not None and right in names:
                number = max(int(each.get("id")) for each in columns) + 1
                add_child(columns, "tableColumn", id=number, name=names[right])
                columns.set("count", str(len(columns)))
                right += 1
            totals = int(owner.get("totalsRowCount", 0))
            bottom = max(bottom, last_row) if bottom >= last_row - added_rows and not totals else bottom
            start = f"{get_column_letter(left)}{top}:{get_column_letter(right)}"
            owner.set("ref", f"{start}{bottom}")
            for inner in owner.iterfind("{*}autoFilter"):
                inner.set("ref", f"{start}{bottom - totals}")
            if columns is None:
                self._name_filter_range(owner.get("ref"))

    def _name_filter_range(self, cells: str) -> None:
        """A sheet's filter has its range once more, as a hidden name. Without that, sorting can crash Excel."""
        workbook, parts = self._package.workbook, self._package.related(self._package.workbook_part, "worksheet")
        sheets = enumerate(workbook.iterfind("{*}sheets/{*}sheet"))
        index, sheet = next((n, each) for n, each in sheets if parts.get(relationship_id(each)) == self._part)
        names = ordered_child(workbook, "definedNames", "sheets functionGroups externalReferences")
        if (name := names.find(f"*[@name='{_FILTER_NAME}'][@localSheetId='{index}']")) is None:
            name = add_child(names, "definedName", name=_FILTER_NAME, localSheetId=index, hidden=1)
        name.text = f"{quote_sheetname(sheet.get('name'))}!{absolute_coordinate(cells)}"

    def _finish(self) -> None:
        for dimension in self._root.iterfind("{*}dimension"):
            width = max(self._width, range_boundaries(dimension.get("ref"))[2] or 1)
            dimension.set("ref", f"A1:{get_column_letter(width)}{max(self._rows, default=1)}")
        children = {self._root.find("{*}sheetData"): (self._rows.pop(number) for number in sorted(self._rows))}
        self._package.put(self._part, serialized(self._root, {**children, **self._finish_links()}))

    def _finish_links(self) -> dict[Element, Iterator[bytes]]:
        """Writes their addresses, and returns the elements that the worksheet needs for them."""
        links, namespace = ordered_child(self._root, "hyperlinks", _BEFORE_LINKS), self._package.relationship_namespace
        relationships = self._package.relationships(self._part)
        unused = self._package.related(self._part, "hyperlink").keys() - set(map(relationship_id, links))
        relationships[:] = [each for each in relationships if each.get("Id") not in unused]
        if not self._new_links:
            if not len(links):
                self._root.remove(links)
            return {}
        ids = dict(zip(self._new_links, free_ids(relationships), strict=False))
        kind = f"{namespace}/hyperlink"
        addresses = (
            serialized_child(relationships, "Relationship", Id=ids[name], Type=kind, Target=url, TargetMode="External")
            for name, url in self._new_links.items()
        )
        self._package.put(relationships_part(self._part), serialized(relationships, {relationships: addresses}))
        attributes = ({"ref": name, f"{{{namespace}}}id": link_id} for name, link_id in ids.items())
        return {links: (serialized_child(links, "hyperlink", **each) for each in attributes)}


def _valid_uri(url: str) -> str:
    """A browser takes a stray %, a bracket or a second #, but a workbook's schema does not."""
    return "#".join(_NOT_IN_URI.sub(lambda found: quote(found[0]), part) for part in url.split("#", 1))


def _line_count(cell: Cell) -> int:
    """Roughly. In UTF-8 a character that is twice as wide has three bytes."""
    lines = plain_text(cell.value).split("\n") if cell.wrap_at else [""]
    return sum((len(line) + len(line.encode())) // 2 // (cell.wrap_at + 1) + 1 for line in lines)
