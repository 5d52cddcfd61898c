"""Helpers for the XML elements of a workbook, whichever namespace they are in."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from lxml import etree

Element = Any  # lxml has no type hints

_CHILDREN_PLACEHOLDER = "children go here"


def local_name(element: Element) -> str:
    """Return an element's tag without its namespace, which differs in Strict Open XML."""
    return str(element.tag).rpartition("}")[2]


def is_set(element: Element, attribute: str) -> bool:
    """Return whether a boolean attribute is present and true."""
    return element.get(attribute) in ("1", "true")


def remove(element: Element) -> None:
    """Take an element out of its parent."""
    element.getparent().remove(element)


def add_child(parent: Element, tag: str, /, **attributes: object) -> Element:
    """Append a new element in the parent's namespace, and return it."""
    namespace = parent.tag.removesuffix(local_name(parent))
    return etree.SubElement(parent, namespace + tag, {name: str(value) for name, value in attributes.items()})


def ordered_child(parent: Element, tag: str, after: Container[str] = ()) -> Element:
    """Return the child with this tag. If there is none, add it behind the children whose tags are in `after`.

    Excel refuses a file whose elements are out of the schema's order.
    """
    child = parent.find(f"{{*}}{tag}")
    if child is not None:
        return child
    position = 0
    for index, sibling in enumerate(parent):
        if local_name(sibling) in after:
            position = index + 1
    child = add_child(parent, tag)
    parent.insert(position, child)
    return child


def document_bytes(root: Element) -> bytes:
    """Return an element as a whole XML document."""
    xml: bytes = etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
    return xml


def element_bytes(element: Element) -> bytes:
    """Return the XML of one element, which declares the namespaces that it inherits."""
    xml: bytes = etree.tostring(element, encoding="UTF-8", with_tail=False)
    return xml


def child_bytes(parent: Element, tag: str, /, **attributes: str) -> bytes:
    """Return the XML that a new child would have, with the parent's prefixes. The parent is left as it was."""
    child = add_child(parent, tag, **attributes)
    xml = element_bytes(child)
    parent.remove(child)
    return xml


def stream_document(root: Element, extra_children: Mapping[Element, Iterable[bytes]]) -> Iterator[bytes]:
    """Yield an XML document in pieces, with extra children at the end of some of its elements.

    The children come as XML, because as a tree they would take ten times the memory. Their parents must be listed in
    the order of the document.
    """
    for parent in extra_children:
        parent.append(etree.Comment(_CHILDREN_PLACEHOLDER))
    opening, *continuations = document_bytes(root).split(f"<!--{_CHILDREN_PLACEHOLDER}-->".encode())
    root_declarations = _namespace_declarations(root)
    yield opening
    for children, continuation in zip(extra_children.values(), continuations, strict=True):
        for child in children:
            # Each child was written on its own, so its start tag declares the root's namespaces again.
            start_tag, bracket, content = child.partition(b">")
            yield root_declarations.sub(b"", start_tag) + bracket + content
        yield continuation


def _namespace_declarations(root: Element) -> re.Pattern[bytes]:
    """Return a pattern that matches each namespace declaration of an element, such as ` xmlns:r="…"`."""
    declarations = []
    for prefix, uri in root.nsmap.items():
        attribute = f"xmlns:{prefix}" if prefix else "xmlns"
        declarations.append(re.escape(f' {attribute}="{uri}"'))
    return re.compile("|".join(declarations).encode())
