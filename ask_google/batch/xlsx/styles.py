"""Cell styles that are made from those of a workbook, so that added cells look like their neighbours."""

from copy import deepcopy

from lxml import etree
from openpyxl.styles.numbers import is_date_format

from ask_google.batch.grid import Formatting
from ask_google.batch.xlsx.elements import Element, add_child, element_bytes, local_name, ordered_child
from ask_google.batch.xlsx.number_formats import BOOLEAN, GENERAL, ISO_DATE, number_formats
from ask_google.batch.xlsx.package import Package

DEFAULT_ID = "0"  # of the first style, font, fill and number format, which a cell has unless it is given another

# A style sheet is a series of lists, in this order. Excel needs each to begin with these items.
_DEFAULT_ITEMS = {
    "fonts": '<font><sz val="11"/><name val="Calibri"/></font>',
    "fills": '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>',
    "borders": "<border><left/><right/><top/><bottom/><diagonal/></border>",
    "cellStyleXfs": '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>',
    "cellXfs": '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>',
    "cellStyles": '<cellStyle name="Normal" xfId="0" builtinId="0"/>',
}
_BEFORE_UNDERLINE = ("b", "i", "strike", "condense", "extend", "outline", "shadow")
_BEFORE_COLOUR = ("u", "vertAlign", "sz")
_AMBER = "FFFFE699"
_LINK_BLUE = "FF0563C1"
_FIRST_CUSTOM_FORMAT_ID = 164


class Styles:
    """The style sheet of a workbook. A style is known by its position there, as text, which cells hold in `s`."""

    def __init__(self, package: Package) -> None:
        self._namespace = package.namespace
        self._derived_ids: dict[tuple[str | None, str | None, Formatting], str] = {}
        self._reformatted_ids: dict[tuple[str, str], str] = {}
        if part := package.workbook_child("styles"):
            self._root = package.tree(part)
        else:
            self._root = self._new_element("styleSheet")
            package.add_part("styles", "styles.xml", self._root)
        self._add_missing_lists()

    def derived(self, neighbour_id: str | None, present_id: str | None, formatting: Formatting) -> str:
        """Return the id of the style for a cell that we write.

        `neighbour_id` is the style to imitate, if there is one. `present_id` is the style that the cell already has,
        if any, whose number format or colour the user may have chosen.
        """
        key = (neighbour_id, present_id, formatting)
        if key not in self._derived_ids:
            style = self._new_style(neighbour_id, present_id, formatting)
            self._derived_ids[key] = self._find_or_add("cellXfs", style)
        return self._derived_ids[key]

    def with_number_format(self, style_id: str, number_format: str) -> str:
        """Return the id of a style that is like another, but has this number format."""
        key = (style_id, number_format)
        if key not in self._reformatted_ids:
            self._reformatted_ids[key] = self._reformatted(style_id, number_format)
        return self._reformatted_ids[key]

    def _reformatted(self, style_id: str, number_format: str) -> str:
        # A date that follows the reader's country would stop doing so if its format were spelled out.
        if number_formats(self._root)[int(style_id)] == number_format:
            return style_id
        style = deepcopy(self._item("cellXfs", style_id))
        style.set("numFmtId", self._number_format_id(number_format))
        return self._find_or_add("cellXfs", style)

    def _new_style(self, neighbour_id: str | None, present_id: str | None, formatting: Formatting) -> Element:
        neighbour = self._item("cellXfs", neighbour_id)
        style = deepcopy(self._item("cellXfs", present_id or neighbour_id))
        self._set_number_format(style, present_id, formatting)
        if Formatting.ALERT in formatting:
            style.set("fillId", self._amber_fill_id())
        elif self._is_amber(style):
            # The amber is from an earlier run, or marks the neighbour, so it says nothing about this value.
            style.set("fillId", neighbour.get("fillId", DEFAULT_ID) if present_id else DEFAULT_ID)
        style.set("fontId", self._find_or_add("fonts", self._font(neighbour, formatting)))
        style.set("quotePrefix", "1" if Formatting.QUOTED in formatting else "0")
        for attribute in ("applyNumberFormat", "applyFont", "applyFill", "applyAlignment"):
            style.set(attribute, "1")
        _set_alignment(style, formatting, is_new_cell=not present_id, has_neighbour=bool(neighbour_id))
        return style

    def _set_number_format(self, style: Element, present_id: str | None, formatting: Formatting) -> None:
        if Formatting.BOOLEAN in formatting:
            style.set("numFmtId", self._number_format_id(BOOLEAN))
            return
        is_date = Formatting.DATE in formatting
        if present_id and self._format_suits(present_id, is_date=is_date):
            return
        style.set("numFmtId", self._number_format_id(ISO_DATE) if is_date else DEFAULT_ID)

    def _format_suits(self, style_id: str, *, is_date: bool) -> bool:
        """Return whether a style's number format can show a date, or else a number or text."""
        formats = dict(enumerate(number_formats(self._root)))
        number_format = formats.get(int(style_id), "")
        return number_format != BOOLEAN and bool(is_date_format(number_format)) == is_date

    def _number_format_id(self, number_format: str) -> str:
        if number_format == GENERAL:
            return DEFAULT_ID
        formats = ordered_child(self._root, "numFmts")
        for custom in formats:
            if custom.get("formatCode") == number_format:
                return str(custom.get("numFmtId"))
        last_id = max((int(custom.get("numFmtId")) for custom in formats), default=0)
        new_id = max(last_id + 1, _FIRST_CUSTOM_FORMAT_ID)
        add_child(formats, "numFmt", numFmtId=new_id, formatCode=number_format)
        formats.set("count", str(len(formats)))
        return str(new_id)

    def _amber_fill_id(self) -> str:
        fill = self._new_element("fill", f'<patternFill patternType="solid"><fgColor rgb="{_AMBER}"/></patternFill>')
        return self._find_or_add("fills", fill)

    def _is_amber(self, style: Element) -> bool:
        fill = self._item("fills", style.get("fillId"))
        return _AMBER.encode() in element_bytes(fill)

    def _font(self, neighbour: Element, formatting: Formatting) -> Element:
        font = deepcopy(self._item("fonts", neighbour.get("fontId")))
        is_link = Formatting.LINK in formatting
        neighbour_is_link = font.find("{*}u") is not None
        if is_link or neighbour_is_link:
            font[:] = [setting for setting in font if local_name(setting) not in ("u", "color")]
        if is_link:
            ordered_child(font, "u", after=_BEFORE_UNDERLINE)
            ordered_child(font, "color", after=_BEFORE_COLOUR).set("rgb", _LINK_BLUE)
        # If the user has chosen a font for the headers, ours have that one instead of bold.
        has_default_font = neighbour.get("fontId", DEFAULT_ID) == DEFAULT_ID
        if Formatting.HEADER in formatting and has_default_font:
            ordered_child(font, "b")
        return font

    def _item(self, list_name: str, item_id: str | None) -> Element:
        """Return an item of one of the style sheet's lists, or the first item if there is none with this id."""
        items = ordered_child(self._root, list_name)
        if item_id and int(item_id) < len(items):
            return items[int(item_id)]
        return items[0]

    def _find_or_add(self, list_name: str, item: Element) -> str:
        """Return the id of an item in one of the lists. It is added unless an earlier run has added its like."""
        items = ordered_child(self._root, list_name)
        content = _content(item)
        for index, candidate in enumerate(items):
            if _content(candidate) == content:
                return str(index)
        items.append(item)
        items.set("count", str(len(items)))
        return str(len(items) - 1)

    def _add_missing_lists(self) -> None:
        earlier_lists = ["numFmts"]
        for list_name, default_xml in _DEFAULT_ITEMS.items():
            items = ordered_child(self._root, list_name, after=earlier_lists)
            if len(items) == 0:
                items.extend(self._new_element(list_name, default_xml))
            earlier_lists.append(list_name)

    def _new_element(self, tag: str, inner_xml: str = "") -> Element:
        return etree.fromstring(f'<{tag} xmlns="{self._namespace}">{inner_xml}</{tag}>')


def _set_alignment(style: Element, formatting: Formatting, *, is_new_cell: bool, has_neighbour: bool) -> None:
    alignment = ordered_child(style, "alignment")
    if is_new_cell and Formatting.HEADER not in formatting:  # The neighbour's alignment is for its own kind of value.
        alignment.attrib.update({"horizontal": "general", "indent": "0", "wrapText": "0"})
    if Formatting.LEFT in formatting:  # The indent parts the text from a number at its left.
        alignment.attrib.update({"horizontal": "left", "indent": "1"})
    if Formatting.WRAPPED in formatting:
        alignment.set("wrapText", "1")
    if not has_neighbour:
        alignment.set("vertical", "top")


def _content(item: Element) -> list[tuple[str, dict[str, str]]]:
    """Return an item's tags and attributes, which are equal for two items that mean the same."""
    return [(element.tag, dict(element.attrib)) for element in item.iter()]
