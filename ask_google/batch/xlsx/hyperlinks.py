"""The links on a worksheet. Each is an element that names its cell, and a relationship that holds its address."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from ask_google.batch.xlsx.elements import Element, child_bytes, ordered_child, remove, stream_document
from ask_google.batch.xlsx.package import Package, free_ids, relationship_id, relationships_part

# Past these limits, Excel calls the file damaged.
_MOST_LINKS = 65_530
_LONGEST_LINK = 2079

_BEFORE_LINKS = (
    "sheetData",
    "sheetCalcPr",
    "sheetProtection",
    "protectedRanges",
    "scenarios",
    "autoFilter",
    "sortState",
    "dataConsolidate",
    "customSheetViews",
    "mergeCells",
    "phoneticPr",
    "conditionalFormatting",
    "dataValidations",
)
# Matches a % that begins no escape, or a character that a URI may not have, such as a space or a bracket.
_NOT_IN_URI = re.compile(r"%(?![0-9A-Fa-f]{2})|[^-\w%/:?@!$&'*+,;=~().]", re.ASCII)


class SheetLinks:
    """Adds and removes the links of one worksheet. A cell is given by its name, such as "C2"."""

    def __init__(self, package: Package, part: str, worksheet: Element) -> None:
        self._package = package
        self._part = part
        self._worksheet = worksheet
        self._existing = {link.get("ref"): link for link in worksheet.iterfind("{*}hyperlinks/{*}hyperlink")}
        self._added: dict[str, str] = {}  # the address for each cell

    def discard(self, cell_name: str) -> None:
        """Remove the link that a cell had in the file, if it had one."""
        if cell_name in self._existing:
            remove(self._existing.pop(cell_name))

    def try_add(self, cell_name: str, url: str) -> bool:
        """Link a cell to an address, and return True, unless that would pass one of Excel's limits."""
        uri = _valid_uri(url)
        if len(uri) > _LONGEST_LINK or len(self._existing) + len(self._added) >= _MOST_LINKS:
            return False
        self._added[cell_name] = uri
        return True

    def finish(self) -> dict[Element, Iterator[bytes]]:
        """Save the addresses, and return the children that the worksheet still needs, for `stream_document`."""
        links = ordered_child(self._worksheet, "hyperlinks", after=_BEFORE_LINKS)
        relationships = self._package.relationships(self._part)
        used_ids = {relationship_id(link) for link in links}
        unused_ids = self._package.related(self._part, "hyperlink").keys() - used_ids
        relationships[:] = [relationship for relationship in relationships if relationship.get("Id") not in unused_ids]
        if not self._added:
            if len(links) == 0:  # The schema does not allow an empty list.
                remove(links)
            return {}
        ids_by_cell = dict(zip(self._added, free_ids(relationships), strict=False))
        addresses = self._new_relationships(relationships, ids_by_cell)
        self._package.put(relationships_part(self._part), stream_document(relationships, {relationships: addresses}))
        return {links: self._new_links(links, ids_by_cell)}

    def _new_relationships(self, parent: Element, ids_by_cell: dict[str, str]) -> Iterator[bytes]:
        link_type = f"{self._package.relationship_namespace}/hyperlink"
        for cell_name, link_id in ids_by_cell.items():
            url = self._added[cell_name]
            yield child_bytes(parent, "Relationship", Id=link_id, Type=link_type, Target=url, TargetMode="External")

    def _new_links(self, parent: Element, ids_by_cell: dict[str, str]) -> Iterator[bytes]:
        for cell_name, link_id in ids_by_cell.items():
            attributes = {"ref": cell_name, self._package.id_attribute: link_id}
            yield child_bytes(parent, "hyperlink", **attributes)


def _valid_uri(url: str) -> str:
    """Escape what a browser accepts and a workbook's schema does not, such as a stray %, a bracket or a second #."""
    address, hash_sign, fragment = url.partition("#")
    return _escaped(address) + hash_sign + _escaped(fragment)


def _escaped(text: str) -> str:
    return _NOT_IN_URI.sub(lambda match: quote(match[0]), text)
