"""Finds the list of sources with which a model closes its text."""

import re
from typing import NamedTuple

from ask_google.citations.words import UNSPACED_SCRIPTS
from ask_google.markdown.outline import Outline
from ask_google.models import REDIRECT_HOST

SOURCES_WORD = (
    r"(?i:sources?(?: used| consulted)?|references?|citations?|works cited|quellen?|fuentes?|referencias|références"
    r"|font[ei]s?|referências|bronnen|źródła|kaynaklar|источники?|出典|参考(?:文献|資料|资料)?|来源|來源|출처)"
)
_RULE = r"(?:(?:---+|\*\*\*+)\s{1,4})?"
_NAMED_TITLE = rf"(?:#{{1,6}} )?[*_]{{0,2}}{SOURCES_WORD}[*_:： ]{{0,6}}$"
_ANY_TITLE = r"(?:#{1,6} [^\[\n]{1,60}|\*\*[^\[*\n]{1,60}\*\*[:： ]{0,3}|[^\[.。\n]{1,40}[:：] {0,2})$"
_NAMED_HEADING = re.compile(rf"^{_RULE}{_NAMED_TITLE}|(?<=\n\n)(?=\[\d{{1,3}}\]:? <?http)", re.MULTILINE)
_NUMBERED_LIST = re.compile(
    rf"^{_RULE}(?:(?:{_NAMED_TITLE}|{_ANY_TITLE})\s{{1,4}})?(?=(?:1[.)]|\[\^?1\]:?) )", re.MULTILINE
)
_REFERENCE = re.compile(r"\[(?:\^|cite:\s?)?\d[\d,;–\s-]{0,80}\](?![(:])")
_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]{{1,2}}|[^\s{UNSPACED_SCRIPTS}]+")
_ROW = re.compile(r"\s*+(.+)")
_NUMBERING = re.compile(r"(?:[-*+] +)?(?:\[\^?(\d{1,4})\](?!\():?|(\d{1,4})[.)])|[-*+] |(?=\[|<?http)")
LINK_LABEL = r"(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,40}\]){0,300}+)"
_LINK = re.compile(
    rf"\[{LINK_LABEL}\]\(<?(?P<url>https?://(?:[^\s()<>]|\([^\s()<>]*+\))++)>?\)|(?<!\]\()(?P<bare>https?://[^\s()<>]+)"
)
_MOST_TITLE_WORDS = 5


class SourceListEntry(NamedTuple):
    number: int | None
    label: str
    url: str


class SourceList(NamedTuple):
    start: int
    end: int
    entries: list[SourceListEntry]
    has_remarks: bool = False  # a row says something of its own, which would be lost with the list


def closing_list(outline: Outline) -> SourceList | None:
    return _list_by_shape(outline) or _list_by_heading(outline)


def _list_by_shape(outline: Outline) -> SourceList | None:
    """In any language: the last numbered list, if it holds only links and the text cites by number."""
    text, openings = outline.text, _outside_code(_NUMBERED_LIST, outline)
    if not openings:
        return None
    # A list with a title matches twice: at the title, and at its first row.
    opening = next(opening for opening in openings if opening.end() == openings[-1].end())
    listed = _rows_under(text, opening)
    if not listed or not listed.entries or listed.has_remarks:
        return None
    are_results = all(f"//{REDIRECT_HOST}/" in entry.url for entry in listed.entries)
    is_cited = any(not outline.is_literal(number.start()) for number in _REFERENCE.finditer(text, 0, listed.start))
    return listed if is_cited and (are_results or not text[listed.end :].strip()) else None


def _list_by_heading(outline: Outline) -> SourceList | None:
    """Links that no number refers to may be the answer itself, unless a heading such as `Sources:` says otherwise."""
    if not (headings := _outside_code(_NAMED_HEADING, outline)):
        return None
    return _rows_under(outline.text, next((heading for heading in reversed(headings) if heading[0]), headings[0]))


def _outside_code(pattern: re.Pattern[str], outline: Outline) -> list[re.Match[str]]:
    return [match for match in pattern.finditer(outline.text) if not outline.is_code(match.start())]


def _rows_under(text: str, heading: re.Match[str]) -> SourceList | None:
    """The last row may be cut off."""
    end, at, entries, has_remarks, most_words = heading.end(), heading.end(), [], False, 0
    while (row := _ROW.match(text, at)) and (numbering := _NUMBERING.match(row[1])):
        links = list(_LINK.finditer(row[1]))
        number, at = numbering[1] or numbering[2], row.end()
        most_words = max(most_words, len(_WORD.findall(_LINK.sub("", row[1]))))
        if not links and (at < len(text) or "[" not in row[1]):
            if not number:
                break
            continue  # such as an attached file; it is in the list if a link follows
        has_remarks = most_words > _MOST_TITLE_WORDS
        entries += [
            SourceListEntry(int(number) if number else None, link["label"] or "", link["url"] or link["bare"])
            for link in links
        ]
        end = row.end()
    start = len(text[: heading.start()].rstrip())
    return SourceList(start, end, entries, has_remarks) if start and (entries or not text[end:].strip()) else None
