"""Finds the list of sources with which a model closes its text."""

import re
from typing import NamedTuple

from ask_google.citations.outline import Outline

SOURCES_WORD = (
    r"(?i:sources?(?: used| consulted)?|references?|citations?|works cited|quellen?|fuentes?|referencias|références"
    r"|font[ei]s?|referências|bronnen|źródła|kaynaklar|источники?|出典|参考(?:文献|資料|资料)?|来源|來源|출처)"
)
_HEADING = re.compile(
    rf"^(?:(?:---+|\*\*\*+)\s{{1,4}})?(?:#{{1,6}} )?[*_]{{0,2}}{SOURCES_WORD}[*_:： ]{{0,6}}$"
    r"|(?<=\n\n)(?=\[\d{1,3}\]:? <?http)",
    re.MULTILINE,
)
_ROW = re.compile(r"\s*+(.+)")
_NUMBERING = re.compile(r"(?:[-*+] +)?(?:\[\^?(\d{1,4})\](?!\():?|(\d{1,4})[.)])|[-*+] |(?=\[|<?http)")
LABEL = r"(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,40}\]){0,300}+)"
_LINK = re.compile(
    rf"\[{LABEL}\]\(<?(?P<url>https?://(?:[^\s()<>]|\([^\s()<>]*+\))++)>?\)|(?<!\]\()(?P<bare>https?://[^\s()<>]+)"
)
_MOST_TITLE_WORDS = 5


class Entry(NamedTuple):
    number: int | None
    label: str
    url: str


class SourceList(NamedTuple):
    start: int
    end: int
    entries: list[Entry]
    has_remarks: bool = False  # a row says something of its own, which would be lost with the list


def closing_list(outline: Outline) -> SourceList | None:
    """The last heading such as `Sources:`, with the rows of links under it. The last row may be cut off."""
    text = outline.text
    headings = [heading for heading in _HEADING.finditer(text) if not outline.is_code(heading.start())]
    if not headings:
        return None
    heading = next((heading for heading in reversed(headings) if heading[0]), headings[0])
    end, at, entries, has_remarks = heading.end(), heading.end(), [], False
    while (row := _ROW.match(text, at)) and (numbering := _NUMBERING.match(row[1])):
        links = list(_LINK.finditer(row[1]))
        number, at = numbering[1] or numbering[2], row.end()
        if not links and (at < len(text) or "[" not in row[1]):
            if not number:
                break
            continue  # such as an attached file; it is in the list if a link follows
        has_remarks |= len(_LINK.sub("", row[1]).split()) > _MOST_TITLE_WORDS
        entries += [
            Entry(int(number) if number else None, link["label"] or "", link["url"] or link["bare"]) for link in links
        ]
        end = row.end()
    start = len(text[: heading.start()].rstrip())
    return SourceList(start, end, entries, has_remarks) if start and (entries or not text[end:].strip()) else None
