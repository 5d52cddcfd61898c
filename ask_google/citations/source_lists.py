"""Finds the list of sources with which a model closes its text."""

import re
from typing import NamedTuple

from ask_google.citations.words import UNSPACED_SCRIPTS
from ask_google.markdown.outline import Outline
from ask_google.models import REDIRECT_HOST

# This matches "Sources", "References" and the like, in the languages in which models commonly write them.
SOURCES_WORD = (
    r"(?i:sources?(?:[ ]used|[ ]consulted)?|references?|citations?|works[ ]cited|quellen?|fuentes?|referencias"
    r"|références|font[ei]s?|referências|bronnen|źródła|kaynaklar|источники?|出典|参考(?:文献|資料|资料)?|来源|來源|출처)"
)
# This matches what stands between a link's brackets, which may hold escapes and one level of inner brackets.
LINK_LABEL = r"(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,40}\]){0,300}+)"

_OPTIONAL_HORIZONTAL_RULE = r"(?:(?:---+|\*\*\*+)\s{1,4})?"
# Examples are `## Sources` and `**References:**`.
_SOURCES_TITLE = rf"(?:\#{{1,6}}[ ])? [*_]{{0,2}} {SOURCES_WORD} [*_:： ]{{0,6}} $"
_ANY_TITLE = r"""
    (?: \#{1,6} [ ] [^\[\n]{1,60}                   # a heading,
      | \*\* [^\[*\n]{1,60} \*\* [:： ]{0,3}        # a line in bold,
      | [^\[.。\n]{1,40} [:：] [ ]{0,2}             # or a few words and a colon
    ) $
"""

# Each of these two matches what stands above a list's first row, which may be nothing at all.
_TITLED_LIST_OPENING = re.compile(
    rf"""
      ^ {_OPTIONAL_HORIZONTAL_RULE} {_SOURCES_TITLE}
    | (?<=\n\n) (?= \[\d{{1,3}}\] :? [ ] <?http )       # A row such as `[1]: https://…` needs no title.
    """,
    re.MULTILINE | re.VERBOSE,
)
_NUMBERED_LIST_OPENING = re.compile(
    rf"""
    ^ {_OPTIONAL_HORIZONTAL_RULE}
    (?: (?: {_SOURCES_TITLE} | {_ANY_TITLE} ) \s{{1,4}} )?
    (?= (?: 1[.)] | \[\^?1\]:? ) [ ] )                  # The first row starts with `1.`, `1)`, `[1]` or `[^1]:`.
    """,
    re.MULTILINE | re.VERBOSE,
)

# This matches the next line that is not blank.
_NEXT_ROW = re.compile(r"\s*+(?P<content>.+)")
# This matches at the start of a line that could be a row of the list.
_ROW_OPENING = re.compile(
    r"""
      (?:[-*+][ ]+)?
      (?: \[ \^? (?P<bracketed_number>\d{1,4}) \] (?!\() :?     # [3], or [^3]:
        | (?P<plain_number>\d{1,4}) [.)]                        # 3.
      )
    | [-*+][ ]                                                  # a bullet with no number
    | (?= \[ | <?http )                                         # or the link itself
    """,
    re.VERBOSE,
)
_LINK = re.compile(
    rf"""
      \[ {LINK_LABEL} \]
      \( <? (?P<url> https?:// (?: [^\s()<>] | \( [^\s()<>]*+ \) )++ ) >? \)    # [label](https://a.example/b_(c))
    | (?<!\]\() (?P<bare_url> https?:// [^\s()<>]+ )                            # https://a.example
    """,
    re.VERBOSE,
)
# This matches `[3]`, `[^3]`, `[cite: 1, 2]` and `[1-3]`, unless they start a link or a link definition. It only shows
# that the text cites by number, so it takes more forms than written_links.py can turn into citations.
_SIGN_OF_CITING_BY_NUMBER = re.compile(r"\[(?:\^|cite:\s?)?\d[\d,;–\s-]{0,80}\](?![(:])")

# In a script without spaces, two characters count as a word.
_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]{{1,2}}|[^\s{UNSPACED_SCRIPTS}]+")
# A row with more words than this beside its links says something, and does not merely name a page.
_MOST_TITLE_WORDS = 5


class SourceListEntry(NamedTuple):
    """One link in a list of sources, with the number of its row if that has one."""

    number: int | None
    label: str
    url: str


class SourceList(NamedTuple):
    """A list of sources. Its region includes its title and the blank lines above that."""

    start: int
    end: int
    entries: list[SourceListEntry]
    has_remarks: bool = False
    """Whether a row says something of its own, which would be lost if the list were removed."""


def closing_list(outline: Outline) -> SourceList | None:
    """Return the text's own list of sources, if it has one."""
    return _list_by_shape(outline) or _list_by_title(outline)


def _list_by_shape(outline: Outline) -> SourceList | None:
    """Return the last numbered list, under any title, if it holds only links and the text cites by number."""
    openings = _matches_outside_code(_NUMBERED_LIST_OPENING, outline)
    if not openings:
        return None
    # A list with a title matches twice, at its title and at its first row, and both matches end at that row.
    first_row_start = openings[-1].end()
    openings_of_last_list = [opening for opening in openings if opening.end() == first_row_start]

    text = outline.text
    opening_with_title = openings_of_last_list[0]
    source_list = _read_list(text, opening_with_title)
    if source_list is None or not source_list.entries or source_list.has_remarks:
        return None

    references = _SIGN_OF_CITING_BY_NUMBER.finditer(text, 0, source_list.start)
    cites_by_number = any(not outline.is_literal(reference.start()) for reference in references)
    lists_search_results = all(f"//{REDIRECT_HOST}/" in entry.url for entry in source_list.entries)
    ends_text = not text[source_list.end :].strip()
    if cites_by_number and (lists_search_results or ends_text):
        return source_list
    return None


def _list_by_title(outline: Outline) -> SourceList | None:
    """Return the list under a title such as `Sources:`. Without one, a list of links may be the answer itself."""
    openings = _matches_outside_code(_TITLED_LIST_OPENING, outline)
    if not openings:
        return None
    # An empty match is a row such as `[1]: https://…`. With no title, the list starts at the first of those.
    titles = [opening for opening in openings if opening[0]]
    opening = titles[-1] if titles else openings[0]
    return _read_list(outline.text, opening)


def _matches_outside_code(pattern: re.Pattern[str], outline: Outline) -> list[re.Match[str]]:
    return [match for match in pattern.finditer(outline.text) if not outline.is_code(match.start())]


def _read_list(text: str, opening: re.Match[str]) -> SourceList | None:
    """Read the rows that follow a list's opening. Return None if they are no list of sources."""
    start = len(text[: opening.start()].rstrip())
    if start == 0:
        return None  # With nothing before it, the list is the answer.

    entries = []
    end = opening.end()
    # A remark counts only once a row with a link has shown that the list reaches that far.
    has_remarks = False
    has_seen_remark = False
    position = opening.end()
    while row := _NEXT_ROW.match(text, position):
        position = row.end()
        content = row["content"]
        row_opening = _ROW_OPENING.match(content)
        if row_opening is None:
            break

        number = _row_number(row_opening)
        links = list(_LINK.finditer(content))
        if _count_words_beside_links(content) > _MOST_TITLE_WORDS:
            has_seen_remark = True

        is_cut_off_link = row.end() == len(text) and "[" in content
        if links or is_cut_off_link:
            for link in links:
                entries.append(SourceListEntry(number, link["label"] or "", link["url"] or link["bare_url"]))
            end = row.end()
            has_remarks = has_seen_remark
        elif number is None:
            break
        # A numbered row with no link, such as an attached file, belongs to the list only if a later row has a link.

    # A title with no entries is a list only if the text was cut off there.
    if not entries and text[end:].strip():
        return None
    return SourceList(start, end, entries, has_remarks)


def _row_number(row_opening: re.Match[str]) -> int | None:
    digits = row_opening["bracketed_number"] or row_opening["plain_number"]
    return int(digits) if digits else None


def _count_words_beside_links(row: str) -> int:
    return len(_WORD.findall(_LINK.sub("", row)))
