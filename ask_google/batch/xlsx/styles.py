"""Cell styles that are made from those of a workbook, so that added cells look like their neighbours."""

from copy import deepcopy
from functools import cache

from lxml import etree
from openpyxl.styles.numbers import is_date_format

from ask_google.batch.grid import Formatting
from ask_google.batch.xlsx.package import Element, Package, add_child, local_name, ordered_child
from ask_google.batch.xlsx.reading import BOOLEAN, ISO_DATE, number_formats

_ORDER = "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles"
_DEFAULTS = {
    "fonts": '<font><sz val="11"/><name val="Calibri"/></font>',
    "fills": '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>',
    "borders": "<border><left/><right/><top/><bottom/><diagonal/></border>",
    "cellStyleXfs": '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>',
    "cellXfs": '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>',
    "cellStyles": '<cellStyle name="Normal" xfId="0" builtinId="0"/>',
}
_AMBER, _BLUE = "FFFFE699", "FF0563C1"
_FIRST_CUSTOM_FORMAT = 164


class Styles:
    def __init__(self, package: Package) -> None:
        self._namespace = package.namespace
        part = package.workbook_child("styles") or package.add_part("styles", self._parsed("styleSheet"))[0]
        self._root = package.tree(part)
        self.derived = cache(self._derived)

    def _derived(self, neighbour: str | None, own: str | None, formatting: Formatting) -> int:
        """`own` is the style that the cell has. The user may have given it a number format or a colour."""
        beside = self._item("cellXfs", neighbour)
        style = deepcopy(self._item("cellXfs", own or neighbour))
        present = dict(enumerate(number_formats(self._root))).get(int(own or -1), "")
        if Formatting.BOOLEAN in formatting:
            style.set("numFmtId", self._number_format(BOOLEAN))
        elif not own or present == BOOLEAN or is_date_format(present) != (Formatting.DATE in formatting):
            style.set("numFmtId", self._number_format(ISO_DATE) if Formatting.DATE in formatting else "0")
        if Formatting.ALERT in formatting:
            fill = self._parsed("fill", f'<patternFill patternType="solid"><fgColor rgb="{_AMBER}"/></patternFill>')
            style.set("fillId", str(self._index("fills", fill)))
        elif _AMBER.encode() in etree.tostring(self._item("fills", style.get("fillId"))):
            style.set("fillId", beside.get("fillId", "0") if own else "0")
        style.set("fontId", str(self._index("fonts", self._font(beside, formatting))))
        style.set("quotePrefix", str(int(Formatting.QUOTED in formatting)))
        style.attrib.update(dict.fromkeys(("applyNumberFormat", "applyFont", "applyFill", "applyAlignment"), "1"))
        alignment = ordered_child(style, "alignment", "")
        if not own and Formatting.HEADER not in formatting:
            alignment.attrib.update({"horizontal": "general", "indent": "0", "wrapText": "0"})
        if Formatting.LEFT in formatting:  # the indent parts it from a number at its left
            alignment.attrib.update({"horizontal": "left", "indent": "1"})
        if Formatting.WRAPPED in formatting:
            alignment.set("wrapText", "1")
        if not neighbour:
            alignment.set("vertical", "top")
        return self._index("cellXfs", style)

    def _font(self, style: Element, formatting: Formatting) -> Element:
        font = deepcopy(self._item("fonts", style.get("fontId")))
        if Formatting.LINK in formatting or font.find("{*}u") is not None:  # the neighbour may be a link itself
            font[:] = [each for each in font if local_name(each) not in ("u", "color")]
        if Formatting.LINK in formatting:
            ordered_child(font, "u", "b i strike condense extend outline shadow")
            ordered_child(font, "color", "u vertAlign sz").set("rgb", _BLUE)
        if Formatting.HEADER in formatting and not int(style.get("fontId") or 0):
            ordered_child(font, "b", "")
        return font

    def _number_format(self, pattern: str) -> str:
        formats = self._list("numFmts")
        numbers = {each.get("formatCode"): int(each.get("numFmtId")) for each in formats}
        if pattern not in numbers:
            numbers[pattern] = max([_FIRST_CUSTOM_FORMAT, *(int(each.get("numFmtId")) + 1 for each in formats)])
            add_child(formats, "numFmt", numFmtId=numbers[pattern], formatCode=pattern)
            formats.set("count", str(len(formats)))
        return str(numbers[pattern])

    def _item(self, name: str, index: str | None) -> Element:
        items = self._list(name)
        return items[int(index) if index and int(index) < len(items) else 0]

    def _index(self, name: str, item: Element) -> int:
        """Adds it, unless an earlier run has."""
        items, wanted = self._list(name), _content(item)
        if (index := next((n for n, each in enumerate(items) if _content(each) == wanted), len(items))) == len(items):
            items.append(item)
            items.set("count", str(len(items)))
        return index

    def _list(self, name: str) -> Element:
        for each, xml in _DEFAULTS.items():
            if not len(items := ordered_child(self._root, each, _ORDER.partition(each)[0])):
                items.extend(self._parsed(each, xml))
        return ordered_child(self._root, name, "")

    def _parsed(self, tag: str, xml: str = "") -> Element:
        return etree.fromstring(f'<{tag} xmlns="{self._namespace}">{xml}</{tag}>')


def _content(item: Element) -> list[tuple[str, dict[str, str]]]:
    return [(each.tag, dict(each.attrib)) for each in item.iter()]
