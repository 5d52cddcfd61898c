"""Reads the `[cite: 1, 2]` markers and the source list of a research report as pages and supports.

Those are what an ordinary answer comes with, so from then on a report is cited like any other answer.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ask_google.citations.claims import ClaimFinder
from ask_google.citations.leaks import leaked_tags, removal_edits
from ask_google.citations.source_lists import SourceList, closing_list
from ask_google.citations.spans import character_offsets
from ask_google.engines.protocol import Annotation, Page, Support
from ask_google.markdown.outline import Outline, Region
from ask_google.safety.edits import Edit, apply_edits
from ask_google.safety.scrubbing import Scrubber, fix_surrogates

# This matches a marker that has only numbers, such as `[cite: 1, 3-5]`.
_NUMBERED_MARKER = re.compile(r"\[cite: ?(?P<numbers>[\d,;– -]+)\]")
# This matches `3`, `3-5` or `3 – 5`.
_NUMBER_OR_RANGE = re.compile(r"\b(?P<first>\d{1,4})(?: ?[–-] ?(?P<last>\d{1,4}))?\b")
_LONGEST_RANGE = 50
_NO_BREAK_SPACE = "\u00a0"


@dataclass(frozen=True)
class Report:
    """A report's text without its markers and its source list, and what those said."""

    text: str
    pages: tuple[Page, ...]
    supports: tuple[Support, ...]


def read_report(text: str, annotations: Sequence[Annotation] = ()) -> Report:
    """Take the markers and the source list out of a report, and return its text with its pages and supports.

    The annotations stand in for a list that is missing or cut short. A marker that neither explains is just removed.
    """
    text, annotation_positions = _scrubbed(text, annotations)
    outline = Outline(text)
    source_list = closing_list(outline) or SourceList(len(text), len(text), [])
    markers = [marker for marker in leaked_tags(outline) if not source_list.start <= marker.start < source_list.end]

    listed_pages = _pages_by_number(source_list)
    annotated_pages = _pages_by_marker(markers, annotation_positions, annotations)
    pages_of_markers = []
    for marker in markers:
        numbers = _numbers_in(text[marker.start : marker.end])
        pages_of_markers.append(_cited_pages(numbers, listed_pages, annotated_pages[marker]))
    all_pages = _all_pages(listed_pages, pages_of_markers, annotations)

    edits = sorted([*removal_edits(outline, markers), Edit(source_list.start, source_list.end)])
    text, marker_positions = apply_edits(text, edits, [marker.start for marker in markers])
    pages_by_claim = _pages_by_claim(text, marker_positions, pages_of_markers)
    return Report(text, all_pages, _supports(text, pages_by_claim, all_pages))


def _scrubbed(text: str, annotations: Sequence[Annotation]) -> tuple[str, Sequence[int]]:
    """Return the scrubbed text, and the position of each annotation in it, in characters."""
    text = fix_surrogates(text)
    byte_offsets = [max(annotation.offset, 0) for annotation in annotations]
    positions_by_offset = character_offsets(text.encode(), byte_offsets)
    return Scrubber().text_with_positions(text, [positions_by_offset[offset] for offset in byte_offsets])


def _pages_by_number(source_list: SourceList) -> dict[int, Page]:
    pages = {}
    for place, entry in enumerate(source_list.entries, start=1):
        number = entry.number or place
        pages[number] = Page(entry.url, entry.label)
    return pages


def _pages_by_marker(
    markers: list[Region], positions: Sequence[int], annotations: Sequence[Annotation]
) -> defaultdict[Region, list[Page]]:
    """Return, for each marker, the pages of the annotations whose positions lie inside it."""
    starts = [marker.start for marker in markers]
    pages: defaultdict[Region, list[Page]] = defaultdict(list)
    for position, annotation in zip(positions, annotations, strict=True):
        markers_begun = bisect_right(starts, position)
        if markers_begun == 0:
            continue
        marker = markers[markers_begun - 1]
        if position < marker.end:
            pages[marker].append(annotation.page)
    return pages


def _numbers_in(marker_text: str) -> list[int]:
    """Return [1, 3, 4, 5] for `[cite: 1, 3-5]`, and nothing for a marker such as `[cite: source_1]`."""
    marker = _NUMBERED_MARKER.fullmatch(marker_text.replace(_NO_BREAK_SPACE, " "))
    if marker is None:
        return []
    numbers: list[int] = []
    for match in _NUMBER_OR_RANGE.finditer(marker["numbers"]):
        first = int(match["first"])
        last = int(match["last"]) if match["last"] else first
        numbers += range(first, last + 1)[:_LONGEST_RANGE]
    return numbers


def _cited_pages(numbers: list[int], listed_pages: dict[int, Page], annotated_pages: list[Page]) -> list[Page]:
    """Return the pages that one marker cites. The source list wins if it has all of the marker's numbers."""
    pages_from_list = [listed_pages[number] for number in numbers if number in listed_pages]
    if numbers and len(pages_from_list) == len(numbers):
        return pages_from_list
    return annotated_pages or pages_from_list


def _all_pages(
    listed_pages: dict[int, Page], pages_of_markers: list[list[Page]], annotations: Sequence[Annotation]
) -> tuple[Page, ...]:
    """Return each of the report's pages once. Those of its source list come first, so that they keep their order."""
    if listed_pages:
        pages = list(listed_pages.values())
        for cited_pages in pages_of_markers:
            pages += cited_pages
    else:
        pages = [annotation.page for annotation in annotations]
    return tuple(dict.fromkeys(pages))


def _pages_by_claim(
    text: str, marker_positions: Sequence[int], pages_of_markers: list[list[Page]]
) -> dict[Region, list[Page]]:
    """Return the pages for each claim, which is the text that stands before the place of a removed marker."""
    claims = ClaimFinder(Outline(text))
    pages_by_claim: dict[Region, list[Page]] = defaultdict(list)
    for position, pages in zip(marker_positions, pages_of_markers, strict=True):
        claim = claims.before(position)
        if claim and pages:
            pages_by_claim[claim] += pages
    return pages_by_claim


def _supports(text: str, pages_by_claim: dict[Region, list[Page]], all_pages: Sequence[Page]) -> tuple[Support, ...]:
    index_of_page = {page: index for index, page in enumerate(all_pages)}
    supports = []
    # A support's start counts bytes. A running count saves encoding the whole text again for each claim.
    previous_start = 0
    start_in_bytes = 0
    for claim in sorted(pages_by_claim):
        start_in_bytes += len(text[previous_start : claim.start].encode())
        previous_start = claim.start
        distinct_pages = dict.fromkeys(pages_by_claim[claim])
        page_indexes = tuple(index_of_page[page] for page in distinct_pages)
        supports.append(Support(start_in_bytes, text[claim.start : claim.end], page_indexes))
    return tuple(supports)
