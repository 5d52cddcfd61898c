"""A workbook as a zip of XML parts, which find each other through relationships (ECMA-376, part 2)."""

import io
import posixpath
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO, NamedTuple, Self

from lxml import etree

from ask_google.batch.grid import SPLIT_HINT
from ask_google.batch.xlsx.elements import Element, add_child, document_bytes, is_set, ordered_child, remove
from ask_google.errors import InputError

PACKAGE_ROOT = ""  # stands for a part where a relationship belongs to the file as a whole

# A part that is only copied costs far less than one that is parsed. The sheet of evidence in our own output is such a
# part when that output is the next batch's input, and it is several times the size of the rows.
_MAX_PARSED_BYTES = 100 << 20
_MAX_UNPACKED_BYTES = 1 << 30
_SAVE_HINT = "Save it as .xlsx, or as CSV UTF-8."
# Other spreadsheets are zip files too. Each is known by a part that only it has.
_OTHER_FORMATS = {
    "xl/workbook.bin": "an Excel binary workbook (.xlsb)",
    "content.xml": "an OpenDocument file (.ods)",
    "index/document.iwa": "an Apple Numbers file",
}

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONSHIP_NAMESPACE = f"{_SCHEMAS}/officeDocument/2006/relationships"
_STRICT_RELATIONSHIP_NAMESPACE = "http://purl.oclc.org/ooxml/officeDocument/relationships"
_RELATIONSHIPS_XML = f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{{}}</Relationships>'

_CONTENT_TYPES_PART = "[Content_Types].xml"
_USUAL_WORKBOOK_PART = "xl/workbook.xml"
_SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_RELATIONSHIPS_TYPE = "application/vnd.openxmlformats-package.relationships+xml"
_MACRO_WORKBOOK_TYPE = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"

_BLANK_PARTS = {
    _CONTENT_TYPES_PART: (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/></Types>'
    ),
    "_rels/.rels": _RELATIONSHIPS_XML.format(
        f'<Relationship Id="rId1" Target="{_USUAL_WORKBOOK_PART}" Type="{_RELATIONSHIP_NAMESPACE}/officeDocument"/>'
    ),
    _USUAL_WORKBOOK_PART: (
        f'<workbook xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_RELATIONSHIP_NAMESPACE}">'
        "<bookViews><workbookView/></bookViews><sheets/></workbook>"
    ),
}
_BEFORE_DEFINED_NAMES = ("sheets", "functionGroups", "externalReferences")


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Turn any failure to make sense of a workbook into an error that names the file."""
    try:
        yield
    except (InputError, OSError):
        raise
    except Exception as error:  # A damaged file can fail anywhere in the zip, its XML or its values.
        raise InputError(f"{name} is a damaged workbook or zip file ({error}).", _SAVE_HINT) from error


def relationship_id(element: Element) -> str:
    """Return the `r:id` by which an element refers to another part, or an empty string if it has none."""
    for name, value in element.items():
        if name.endswith("}id"):
            return str(value)
    return ""


def free_ids(relationships: Element) -> Iterator[str]:
    """Yield the ids that none of these relationships has."""
    taken = {relationship.get("Id") for relationship in relationships}
    for number in count(1):
        if f"rId{number}" not in taken:
            yield f"rId{number}"


def relationships_part(part: str) -> str:
    """Return the name of the part that lists a part's relationships."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class _ChangedPart(NamedTuple):
    name: str
    content: Element | Iterator[bytes]  # a tree, or its XML in pieces


class Package:
    """An open workbook. A part that is neither parsed nor replaced is saved byte for byte."""

    def __init__(self, data: bytes, name: str, *, is_input: bool = False) -> None:
        self.name = name
        self.is_input = is_input  # Only an input has limits on its size, since our output is larger than its input.
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._stored = {_part_key(entry.filename): entry for entry in self._archive.infolist() if not entry.is_dir()}
        self._changed: dict[str, _ChangedPart] = {}
        # The stated sizes can be trusted, because zipfile never gives more of a part than its stated size.
        if is_input and sum(entry.file_size for entry in self._stored.values()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to more than 1 GB.", SPLIT_HINT)
        self._parsed_bytes = 0
        self.workbook_part = self._find_workbook_part()
        self.workbook = self.tree(self.workbook_part)
        self.namespace: str = etree.QName(self.workbook).namespace
        is_strict = not self.namespace.startswith(_SCHEMAS)
        self.relationship_namespace = _STRICT_RELATIONSHIP_NAMESPACE if is_strict else _RELATIONSHIP_NAMESPACE
        self.id_attribute = f"{{{self.relationship_namespace}}}id"  # `r:id`, as lxml spells it

    @classmethod
    def blank(cls) -> Self:
        """Return a new workbook that has no sheets yet."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for part, xml in _BLANK_PARTS.items():
                archive.writestr(part, xml)
        return cls(data.getvalue(), "")

    def _find_workbook_part(self) -> str:
        documents = self.related(PACKAGE_ROOT, "officeDocument").values()
        part = next(iter(documents), _USUAL_WORKBOOK_PART)
        if part in self and not part.endswith(".bin"):
            return part
        for telling_part, description in _OTHER_FORMATS.items():
            if telling_part in self:
                raise InputError(f"{self.name} is {description}, which cannot be read.", _SAVE_HINT)
        raise InputError(f"{self.name} is a zip file with no workbook, which cannot be read.", _SAVE_HINT)

    def __contains__(self, part: str) -> bool:
        key = _part_key(part)
        return key in self._stored or key in self._changed

    def open(self, part: str) -> IO[bytes]:
        """Open a part as it is in the file, without any changes."""
        entry = self._stored[_part_key(part)]
        self._parsed_bytes += entry.file_size
        if self.is_input and self._parsed_bytes > _MAX_PARSED_BYTES:
            raise InputError(f"The sheet to read in {self.name} unpacks to more than 100 MB.", SPLIT_HINT)
        return self._archive.open(entry)

    def tree(self, part: str) -> Element:
        """Return a part's root element. Changes to it are saved with the workbook."""
        key = _part_key(part)
        if key not in self._changed:
            parser = etree.XMLParser(resolve_entities=False)
            self.put(part, etree.parse(self.open(part), parser).getroot())
        return self._changed[key].content

    def put(self, part: str, content: Element | Iterator[bytes]) -> None:
        """Add or replace a part, as a tree or as pieces of XML that are read when the workbook is saved."""
        self._changed[_part_key(part)] = _ChangedPart(part, content)

    def has_setting(self, tag: str, attribute: str) -> bool:
        """Return whether a setting of the workbook is on, such as the attribute `date1904` of `workbookPr`."""
        return any(is_set(element, attribute) for element in self.workbook.iterfind(f"{{*}}{tag}"))

    def defined_names(self) -> Element:
        """Return the workbook's list of named ranges, which is added if it is missing."""
        return ordered_child(self.workbook, "definedNames", after=_BEFORE_DEFINED_NAMES)

    def recalculate_on_load(self) -> None:
        """Ask the program that opens the workbook next to calculate all of its formulas again."""
        settings = ordered_child(self.workbook, "calcPr", after=(*_BEFORE_DEFINED_NAMES, "definedNames"))
        settings.set("fullCalcOnLoad", "1")

    def relationships(self, part: str) -> Element:
        """Return the element that lists a part's relationships. It is empty if the part has none."""
        list_part = relationships_part(part)
        if list_part not in self:
            self.put(list_part, etree.fromstring(_RELATIONSHIPS_XML.format("")))
        return self.tree(list_part)

    def related(self, part: str, kind: str) -> dict[str, str]:
        """Return the parts or addresses of one kind, such as "table", that a part refers to, by relationship id."""
        targets = {}
        for relationship in self.relationships(part):
            if relationship.get("Type", "").endswith(f"/{kind}"):
                targets[relationship.get("Id")] = _target(part, relationship)
        return targets

    def related_parts(self, part: str, kind: str) -> list[str]:
        """Return the parts of one kind that a part refers to, leaving out any that the file lacks."""
        return [target for target in self.related(part, kind).values() if target in self]

    def related_trees(self, part: str, kind: str) -> list[Element]:
        """Return the root element of each part of one kind that a part refers to. Changes to them are saved."""
        return [self.tree(target) for target in self.related_parts(part, kind)]

    def workbook_child(self, kind: str) -> str | None:
        """Return the name of a part that a workbook has at most one of, such as its "styles"."""
        parts = self.related_parts(self.workbook_part, kind)
        return parts[0] if parts else None

    def sheets(self, *, visible_only: bool = False) -> dict[str, str]:
        """Return the part of each worksheet, by the sheet's name."""
        parts_by_id = self.related(self.workbook_part, "worksheet")
        parts_by_name = {}
        for sheet in self._sheet_entries():
            if visible_only and sheet.get("state", "visible") != "visible":
                continue
            part = parts_by_id.get(relationship_id(sheet))
            if part and part in self:
                parts_by_name[sheet.get("name")] = part
        return parts_by_name

    def tab_names(self) -> list[str]:
        """Return the name of every sheet in order, including the sheets that only hold a chart."""
        return [sheet.get("name") for sheet in self._sheet_entries()]

    def sheet_name(self, part: str) -> str:
        """Return the name of the worksheet that a part holds."""
        names_by_part = {sheet_part: name for name, sheet_part in self.sheets().items()}
        return names_by_part[part]

    def _sheet_entries(self) -> list[Element]:
        return list(self.workbook.iterfind("{*}sheets/{*}sheet"))

    def add_sheet(self, name: str, root: Element) -> str:
        """Add a worksheet after the others, and return the name of its part."""
        number = 1
        while self._beside_workbook(f"worksheets/sheet{number}.xml") in self:
            number += 1
        target = f"worksheets/sheet{number}.xml"
        link_id = self.add_part("worksheet", target, root)
        last_sheet_id = max((int(sheet.get("sheetId") or 0) for sheet in self._sheet_entries()), default=0)
        entry = add_child(self.workbook.find("{*}sheets"), "sheet", name=name, sheetId=last_sheet_id + 1)
        entry.set(self.id_attribute, link_id)
        return self._beside_workbook(target)

    def add_part(self, kind: str, target: str, root: Element) -> str:
        """Add a part at a path relative to the workbook's folder, and return the id of its relationship.

        Give it the name that Excel would, because some readers look for that and follow no relationship.
        """
        relationships = self.relationships(self.workbook_part)
        link_id = next(free_ids(relationships))
        link_type = f"{self.relationship_namespace}/{kind}"
        add_child(relationships, "Relationship", Id=link_id, Type=link_type, Target=target)
        part = self._beside_workbook(target)
        self.put(part, root)
        self._set_content_type(part, _SPREADSHEET_TYPE.format(kind))
        return link_id

    def _beside_workbook(self, target: str) -> str:
        return posixpath.join(posixpath.dirname(self.workbook_part), target)

    def remove_related(self, part: str, kind: str) -> bool:
        """Remove the parts of one kind that a part refers to, and return whether there were any."""
        targets = self.related(part, kind)
        for relationship in list(self.relationships(part)):
            if relationship.get("Id") in targets:
                remove(relationship)
                self._remove_part(targets[relationship.get("Id")])
        return bool(targets)

    def _remove_part(self, part: str) -> None:
        """Remove a part, and all the parts that it refers to."""
        if _part_key(part) not in self._stored:
            return
        del self._stored[_part_key(part)]
        self._remove_content_type(part)
        for relationship in list(self.relationships(part)):
            remove(relationship)
            self._remove_part(_target(part, relationship))

    def save(self, file: IO[bytes], *, allows_macros: bool) -> None:
        """Write the workbook. The same content gives the same bytes, since no entry carries the present time."""
        self._complete_content_types(allows_macros=allows_macros)
        with zipfile.ZipFile(file, "w") as archive:
            for key in self._stored | self._changed:
                if key in self._changed:
                    _write_changed_part(archive, self._changed[key])
                else:
                    name = self._stored[key].filename.replace("\\", "/")
                    with self.open(name) as original, _new_entry(archive, name) as copy:
                        shutil.copyfileobj(original, copy)

    def reopened(self) -> "Package":
        """Return a new package in which the changes so far are stored, so that `open` sees them."""
        file = io.BytesIO()
        self.save(file, allows_macros=True)
        return Package(file.getvalue(), self.name)

    def _complete_content_types(self, *, allows_macros: bool) -> None:
        workbook_type = _MACRO_WORKBOOK_TYPE if allows_macros else _SPREADSHEET_TYPE.format("sheet.main")
        self._set_content_type(self.workbook_part, workbook_type)
        # Some programs list each part of relationships by name, which would leave out those that we add.
        types = self.tree(_CONTENT_TYPES_PART)
        extensions = {entry.get("Extension", "").lower() for entry in types}
        if "rels" not in extensions:
            types.insert(0, add_child(types, "Default", Extension="rels", ContentType=_RELATIONSHIPS_TYPE))

    def _set_content_type(self, part: str, content_type: str) -> None:
        self._remove_content_type(part)
        add_child(self.tree(_CONTENT_TYPES_PART), "Override", PartName=f"/{part}", ContentType=content_type)

    def _remove_content_type(self, part: str) -> None:
        for entry in list(self.tree(_CONTENT_TYPES_PART)):
            if _part_key(entry.get("PartName", "")) == _part_key(part):
                remove(entry)


def _write_changed_part(archive: zipfile.ZipFile, part: _ChangedPart) -> None:
    if isinstance(part.content, Iterator):
        pieces = part.content
    elif part.name.endswith(".rels") and len(part.content) == 0:
        return  # A part with no relationships needs no list of them.
    else:
        pieces = iter([document_bytes(part.content)])
    with _new_entry(archive, part.name) as stream:
        stream.writelines(pieces)


def _new_entry(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    return archive.open(entry, "w")


def _part_key(part: str) -> str:
    """Return a part's name in the form for comparing, since programs differ in its case and its slashes."""
    return part.replace("\\", "/").lstrip("/").lower()


def _target(part: str, relationship: Element) -> str:
    """Return the address, or the full name of the part, that one of a part's relationships points to."""
    target: str = relationship.get("Target", "")
    if relationship.get("TargetMode") == "External":
        return target
    absolute = posixpath.join("/", posixpath.dirname(part), target)
    return posixpath.normpath(absolute).lstrip("/")
