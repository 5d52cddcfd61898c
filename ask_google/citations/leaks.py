"""Finds the model's internal citation tags, such as `[cite: 3]`, which name no page and mean nothing to a reader."""

import re
from collections.abc import Collection, Iterator

from ask_google.markdown.outline import Outline, Region
from ask_google.safety.edits import Edit

_NO_BREAK_SPACE = "\u00a0"
_SPACES = f" \t{_NO_BREAK_SPACE}"
_FULL_STOPS = (".", "!", "?", "。")

# A leaked tag is often cut short, so most of the closing quotes and brackets in these patterns are optional.
_SEPARATOR = r"[,;][ ]?"
_QUOTED_STRING = r"""
    (?: " (?: \\. | [^"\\\n] )*+ "?
      | ' (?: \\. | '(?=\w) | [^'\\\n] )*+ '?       # An apostrophe inside a word does not close the string.
    )
"""
# An example is `PerQueryResult(index='1.2', snippet='It is out', …)`.
_SEARCH_RESULT = rf"""
    PerQueryResult \(
        (?: \w+ = (?: {_QUOTED_STRING} | [\d.]*+ ) (?:,[ ]?)? | … | \.\.\. )*+
    \)?
"""
_DOTTED_NUMBER = r"\d{1,3}\.\d{1,3}\.\d{1,3}"
_LEAK = re.compile(
    rf"""
    \[
    (?: cite_ (?:start|end) \]                                                      # [cite_start]
      | (?:cite:[ ]?)? {_SEARCH_RESULT} (?: {_SEPARATOR} {_SEARCH_RESULT} )*+ \]?   # [PerQueryResult(index='1')]
      | cite:[ ]?
        (?: (?: [^\W\d]*+ [\d.]++ (?:{_SEPARATOR})? )++ (?:\]|$)                    # [cite: source_8, 3]
          | [\d.,;– -]*+ (?:\]|$)                                                   # [cite: 1-3]
          | \d+ (?: (?:\.|{_SEPARATOR}) \d+ )*+ (?! [\d.,;– -]*+ \] )               # [cite: 1, 2 and prose goes on
        )
      | (?P<dotted> {_DOTTED_NUMBER} (?: {_SEPARATOR} {_DOTTED_NUMBER} )*+ ) \] (?![(:])    # [1.1.2]
    )
    (?<! \] (?=\(http) )        # The label of a link is no leak.
    """,
    re.MULTILINE | re.VERBOSE,
)
# This matches what needs no space before it: a space, closing punctuation, closing emphasis or the end of the text.
_END_OF_PHRASE = re.compile(r"[\s.,;:!?)\]|。、，]|[*_]{1,3}(?!\w)|\Z")


def leaked_tags(outline: Outline, claim_ends: Collection[int] = ()) -> Iterator[Region]:
    """Yield each leaked tag that is outside code and formulas.

    A dotted tag such as `[1.1.2]` could be a version number, so it counts only where a citation would stand: right
    after another tag, or at one of the `claim_ends`, which are the positions at which cited claims end.
    """
    previous_leak_end = None
    for match in _LEAK.finditer(outline.text.replace(_NO_BREAK_SPACE, " ")):
        leak = Region(*match.span())
        if outline.is_literal(leak.start):
            continue
        if match["dotted"] and not _stands_as_citation(outline, leak, claim_ends, previous_leak_end):
            continue
        previous_leak_end = leak.end
        yield leak


def removal_edits(outline: Outline, regions: list[Region]) -> list[Edit]:
    """Return edits that delete these sorted regions, with the spaces that would be left over beside them."""
    text = outline.text
    edits = []
    for start, end in _join_neighbours(text, regions):
        if _opens_line(outline, start):
            while text.startswith(" ", end):
                end += 1
        elif _END_OF_PHRASE.match(text, end):
            # Anywhere else the space before the region stays, or two words would run together.
            start = _start_of_spaces_before(text, start)
        edits.append(Edit(start, end))
    return edits


def _stands_as_citation(
    outline: Outline, tag: Region, claim_ends: Collection[int], previous_leak_end: int | None
) -> bool:
    """Return whether a dotted tag such as `[1.1.2]` stands where a citation would, and so is no version number."""
    if _opens_line(outline, tag.start):
        return False

    gap_start = _start_of_spaces_before(outline.text, tag.start)
    follows_leak = gap_start == previous_leak_end
    follows_claim = any(position in claim_ends for position in range(gap_start, tag.start + 1))
    follows_full_stop = outline.text.endswith(_FULL_STOPS, 0, gap_start)
    ends_claim = tag.end in claim_ends
    return follows_leak or follows_claim or (follows_full_stop and ends_claim)


def _join_neighbours(text: str, regions: list[Region]) -> list[Region]:
    """Join the regions that have only spaces between them."""
    joined: list[Region] = []
    for region in regions:
        if joined and _start_of_spaces_before(text, region.start) <= joined[-1].end:
            joined[-1] = Region(joined[-1].start, region.end)
        else:
            joined.append(region)
    return joined


def _start_of_spaces_before(text: str, position: int) -> int:
    while position > 0 and text[position - 1] in _SPACES:
        position -= 1
    return position


def _opens_line(outline: Outline, position: int) -> bool:
    line = outline.line_at(position)
    return line is not None and line.start == position
