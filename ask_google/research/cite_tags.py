"""Reads a research report's own markers and source list as pages and supports."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ask_google.citations.claims import Claims
from ask_google.citations.leaks import leaked_markers, removals
from ask_google.citations.source_lists import SourceList, closing_list
from ask_google.citations.spans import character_offsets
from ask_google.engines.protocol import Page, Support
from ask_google.markdown.outline import Outline, Region
from ask_google.safety.edits import Edit, edited
from ask_google.safety.scrubbing import Scrubber, fix_surrogates

_NUMBERED = re.compile(r"\[cite: ?([\d,;– -]+)\]")
_RANGE = re.compile(r"\b(\d{1,4})(?: ?[–-] ?(\d{1,4}))?\b")
_LONGEST_RANGE = 50


@dataclass(frozen=True)
class Annotation:
    """A page behind the marker at `offset`, in UTF-8 bytes of the whole report."""

    offset: int
    page: Page


@dataclass(frozen=True)
class Report:
    text: str
    pages: tuple[Page, ...]
    supports: tuple[Support, ...]


def read_report(text: str, annotations: Sequence[Annotation] = ()) -> Report:
    """Annotations replace a list that is missing or cut short. A marker that neither explains just goes."""
    text = fix_surrogates(text)
    byte_offsets = [max(annotation.offset, 0) for annotation in annotations]
    characters = character_offsets(text.encode(), byte_offsets)
    text, offsets = Scrubber().text_keeping(text, [characters[offset] for offset in byte_offsets])
    outline = Outline(text)
    listed = closing_list(outline) or SourceList(len(text), len(text), [])
    markers = [marker for marker in leaked_markers(outline) if not listed.start <= marker.start < listed.end]

    entries = {entry.number or place: Page(entry.url, entry.label) for place, entry in enumerate(listed.entries, 1)}
    annotated = _by_marker(markers, offsets, annotations)
    cited_pages = []
    for marker in markers:
        numbers = _numbers(text[marker.start : marker.end])
        known = [entries[number] for number in numbers if number in entries]
        cited_pages.append(known if numbers and len(known) == len(numbers) else annotated[marker] or known)
    unlisted = [page for pages in cited_pages for page in pages] if entries else [each.page for each in annotations]
    indexes = {page: index for index, page in enumerate(dict.fromkeys([*entries.values(), *unlisted]))}

    edits = sorted([*removals(outline, markers), Edit(listed.start, listed.end)])
    text, positions = edited(text, edits, [marker.start for marker in markers])
    finder = Claims(Outline(text))
    claims: dict[Region, list[int]] = defaultdict(list)
    for position, pages in zip(positions, cited_pages, strict=True):
        if (claim := finder.before(position)) and pages:
            claims[claim] += [indexes[page] for page in pages]
    return Report(text, tuple(indexes), _supports(text, claims))


def _numbers(marker: str) -> list[int]:
    numbered = _NUMBERED.fullmatch(marker.replace("\u00a0", " "))
    ranges = _RANGE.findall(numbered[1]) if numbered else []
    return [number for first, last in ranges for number in range(int(first), int(last or first) + 1)[:_LONGEST_RANGE]]


def _by_marker(
    markers: list[Region], offsets: Sequence[int], annotations: Sequence[Annotation]
) -> dict[Region, list[Page]]:
    starts = [marker.start for marker in markers]
    pages: dict[Region, list[Page]] = defaultdict(list)
    for offset, annotation in zip(offsets, annotations, strict=True):
        if (count := bisect_right(starts, offset)) and offset < markers[count - 1].end:
            pages[markers[count - 1]].append(annotation.page)
    return pages


def _supports(text: str, claims: dict[Region, list[int]]) -> tuple[Support, ...]:
    supports, characters, byte_count = [], 0, 0
    for (start, end), pages in sorted(claims.items()):
        byte_count += len(text[characters:start].encode())
        characters = start
        supports.append(Support(byte_count, text[start:end], tuple(dict.fromkeys(pages))))
    return tuple(supports)
