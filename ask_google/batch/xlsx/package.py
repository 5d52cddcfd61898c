"""A workbook as a zip of XML parts, which find each other through relationships (ECMA-376, part 2).

openpyxl would drop shapes, slicers and every formula's saved value from a copy, and calamine reads no number formats.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import IO, Any

from lxml import etree

from ask_google.batch.grid import SPLIT_HINT
from ask_google.errors import InputError

Element = Any  # lxml has no type hints

_MAX_UNPACKED_BYTES = 100 << 20
_SAVE_HINT = "Save it as .xlsx, or as CSV UTF-8."
_OTHER_FORMATS = {
    "xl/workbook.bin": "an Excel binary workbook (.xlsb)",
    "content.xml": "an OpenDocument file (.ods)",
    "index/document.iwa": "an Apple Numbers file",
}
_SCHEMAS = "http://schemas.openxmlformats.org"
_NO_RELATIONSHIPS = f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"/>'
_CONTENT_TYPES = "[Content_Types].xml"
_SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_RELATIONSHIPS_TYPE = "application/vnd.openxmlformats-package.relationships+xml"
_MACRO_WORKBOOK_TYPE = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_CHILDREN_MARK = "children go here"
_BLANK_PARTS = {
    _CONTENT_TYPES: f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="xml" ContentType="application/xml"/></Types>',
    "_rels/.rels": f'{_NO_RELATIONSHIPS[:-2]}><Relationship Id="rId1" Target="xl/workbook.xml" '
    f'Type="{_SCHEMAS}/officeDocument/2006/relationships/officeDocument"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns="{_SCHEMAS}/spreadsheetml/2006/main" '
    f'xmlns:r="{_SCHEMAS}/officeDocument/2006/relationships">'
    "<bookViews><workbookView/></bookViews><sheets/></workbook>",
}


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError):
        raise
    except Exception as error:  # a damaged file fails anywhere in the zip, its XML or its values
        raise InputError(f"{name} is a damaged workbook or zip file ({error}).", _SAVE_HINT) from error


def local_name(element: Element) -> str:
    """Strict Open XML has the same elements in other namespaces."""
    return str(element.tag).rpartition("}")[2]


def add_child(parent: Element, tag: str, /, **attributes: object) -> Element:
    namespace = parent.tag[: parent.tag.find("}") + 1]
    return etree.SubElement(parent, namespace + tag, {key: str(value) for key, value in attributes.items()})


def ordered_child(parent: Element, tag: str, predecessors: str) -> Element:
    """Finds or adds it. Excel refuses elements that are out of the schema's order."""
    if (found := parent.find(f"{{*}}{tag}")) is None:
        earlier = [index for index, each in enumerate(parent, 1) if local_name(each) in predecessors.split()]
        parent.insert(max(earlier, default=0), found := add_child(parent, tag))
    return found


def relationship_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def free_ids(relationships: Element) -> Iterator[str]:
    taken = {each.get("Id") for each in relationships}
    return (f"rId{n}" for n in count(1) if f"rId{n}" not in taken)


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def serialized(root: Element, children: Mapping[Element, Iterable[bytes]]) -> Iterator[bytes]:
    """A part, with more children for some elements, in their order. As a tree they would take ten times the memory."""
    for parent in children:
        parent.append(etree.Comment(_CHILDREN_MARK))
    xml = etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
    start, *rest = xml.split(f"<!--{_CHILDREN_MARK}-->".encode())
    # On its own, each child declared the root's namespaces again.
    declared = (f' xmlns{f":{prefix}" if prefix else ""}="{uri}"' for prefix, uri in root.nsmap.items())
    repeated = re.compile("|".join(map(re.escape, declared)).encode())
    yield start
    for elements, after in zip(children.values(), rest, strict=True):
        for tag, bracket, content in (each.partition(b">") for each in elements):
            yield repeated.sub(b"", tag) + bracket + content
        yield after


def serialized_child(parent: Element, tag: str, /, **attributes: str) -> bytes:
    """With the parent's prefixes. The parent is left as it was."""
    xml: bytes = etree.tostring(child := add_child(parent, tag, **attributes), encoding="UTF-8")
    parent.remove(child)
    return xml


class Package:
    def __init__(self, data: bytes, name: str, *, is_input: bool = False) -> None:
        self.name, self.is_input = name, is_input  # an output is larger than an input may be
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._stored = {_part_key(each.filename): each for each in self._archive.infolist() if not each.is_dir()}
        self._changed: dict[str, tuple[str, Element | Iterator[bytes]]] = {}
        # zipfile never gives more of a part than its stated size.
        if is_input and sum(each.file_size for each in self._stored.values()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to more than 100 MB.", SPLIT_HINT)
        self.workbook_part = next(iter(self.related("", "officeDocument").values()), "xl/workbook.xml")
        if self.workbook_part not in self or self.workbook_part.endswith(".bin"):
            kind = next((kind for part, kind in _OTHER_FORMATS.items() if part in self), "a zip file with no workbook")
            raise InputError(f"{name} is {kind}, which cannot be read.", _SAVE_HINT)
        self.workbook = self.tree(self.workbook_part)
        self.namespace: str = etree.QName(self.workbook).namespace
        is_strict = not self.namespace.startswith(_SCHEMAS)
        self.relationship_namespace = (
            "http://purl.oclc.org/ooxml/officeDocument" if is_strict else f"{_SCHEMAS}/officeDocument/2006"
        ) + "/relationships"

    @classmethod
    def blank(cls) -> "Package":
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for part, xml in _BLANK_PARTS.items():
                archive.writestr(part, xml)
        return cls(data.getvalue(), "")

    def __contains__(self, part: str) -> bool:
        return _part_key(part) in self._stored or _part_key(part) in self._changed

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._stored[_part_key(part)])

    def tree(self, part: str) -> Element:
        """Changes to it are saved."""
        if _part_key(part) not in self._changed:
            self.put(part, etree.parse(self.open(part), etree.XMLParser(resolve_entities=False)).getroot())
        return self._changed[_part_key(part)][1]

    def put(self, part: str, content: Element | Iterator[bytes]) -> None:
        self._changed[_part_key(part)] = part, content

    def flag(self, element: str, attribute: str) -> bool:
        return any(each.get(attribute) in ("1", "true") for each in self.workbook.iterfind(f"{{*}}{element}"))

    def relationships(self, part: str) -> Element:
        if (path := relationships_part(part)) not in self:
            self.put(path, etree.fromstring(_NO_RELATIONSHIPS))
        return self.tree(path)

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts or addresses of this kind that a part refers to, by id."""
        found = (each for each in self.relationships(part) if each.get("Type", "").endswith(f"/{kind}"))
        return {each.get("Id"): _target(part, each) for each in found}

    def related_trees(self, part: str, kind: str) -> list[Element]:
        """Return the root element of each part of this kind that a part refers to. Changes to them are saved."""
        return [self.tree(target) for target in self.related(part, kind).values() if target in self]

    def workbook_child(self, kind: str) -> str | None:
        return next((each for each in self.related(self.workbook_part, kind).values() if each in self), None)

    def sheets(self, *, visible_only: bool = False) -> dict[str, str]:
        """The part of each worksheet, by its name."""
        parts = self.related(self.workbook_part, "worksheet")
        return {
            each.get("name"): part
            for each in self.workbook.iterfind("{*}sheets/{*}sheet")
            if (part := parts.get(relationship_id(each), "")) in self
            and not (visible_only and each.get("state", "visible") != "visible")
        }

    def add_part(self, kind: str, root: Element) -> tuple[str, str]:
        """Returns its name, and the id by which the workbook refers to it."""
        folder, links = posixpath.dirname(self.workbook_part), self.relationships(self.workbook_part)
        # Some readers look for the usual names, and follow no relationship.
        names = (f"worksheets/sheet{n}.xml" for n in count(1)) if kind == "worksheet" else [f"{kind}.xml"]
        target = next(name for name in names if posixpath.join(folder, name) not in self)
        link_id = next(free_ids(links))
        add_child(links, "Relationship", Id=link_id, Type=f"{self.relationship_namespace}/{kind}", Target=target)
        self.put(part := posixpath.join(folder, target), root)
        self._set_content_type(part, _SPREADSHEET_TYPE.format(kind))
        return part, link_id

    def remove_related(self, part: str, kind: str) -> bool:
        """Returns whether there was any."""
        found = self.related(part, kind)
        for link in [each for each in self.relationships(part) if each.get("Id") in found]:
            link.getparent().remove(link)
            self._remove(found[link.get("Id")])
        return bool(found)

    def save(self, file: IO[bytes], *, allows_macros: bool) -> None:
        """The same content gives the same bytes."""
        kind = _MACRO_WORKBOOK_TYPE if allows_macros else _SPREADSHEET_TYPE.format("sheet.main")
        self._set_content_type(self.workbook_part, kind)
        types = self.tree(_CONTENT_TYPES)
        if all(each.get("Extension", "").lower() != "rels" for each in types):
            types.insert(0, add_child(types, "Default", Extension="rels", ContentType=_RELATIONSHIPS_TYPE))
        parts = {key: (each.filename.replace("\\", "/"), None) for key, each in self._stored.items()} | self._changed
        with zipfile.ZipFile(file, "w") as archive:
            for part, content in parts.values():
                if content is None:
                    content = [self.open(part).read()]
                elif not isinstance(content, Iterator):
                    if part.endswith(".rels") and not len(content):
                        continue
                    content = [etree.tostring(content, encoding="UTF-8", xml_declaration=True, standalone=True)]
                (entry := zipfile.ZipInfo(part)).compress_type = zipfile.ZIP_DEFLATED
                with archive.open(entry, "w") as stream:
                    stream.writelines(content)

    def _remove(self, part: str) -> None:
        if self._stored.pop(_part_key(part), None):
            self._set_content_type(part, None)
            for link in list(links := self.relationships(part)):
                links.remove(link)
                self._remove(_target(part, link))

    def _set_content_type(self, part: str, content_type: str | None) -> None:
        types = self.tree(_CONTENT_TYPES)
        for each in [each for each in types if _part_key(each.get("PartName", "")) == _part_key(part)]:
            types.remove(each)
        if content_type:
            add_child(types, "Override", PartName=f"/{part}", ContentType=content_type)


def _part_key(part: str) -> str:
    return part.replace("\\", "/").lstrip("/").lower()


def _target(part: str, relationship: Element) -> str:
    target: str = relationship.get("Target", "")
    if relationship.get("TargetMode") == "External":
        return target
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target)).lstrip("/")
