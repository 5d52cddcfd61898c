"""Finds the text that each support really refers to.

A support quotes its claim and gives the claim's offset in UTF-8 bytes. The offset is sometimes wrong, and then the
quote decides.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ask_google.citations.words import splits_word
from ask_google.engines.protocol import Support
from ask_google.markdown.outline import Region
from ask_google.safety.scrubbing import fix_surrogates

# These limits hold in each direction. The bytes are shared among all the supports whose offsets are wrong, so that a
# reply with thousands of them cannot take minutes.
_MOST_SEARCHED_BYTES = 20_000_000
_MOST_CANDIDATES = 20

_CONTEXT_BYTES = 8  # This is enough for two characters of any script.
_JOINED_SENTENCES = re.compile(r"(?<=[a-z]\.)[A-Z]")  # This matches at the `S` of `First one.Second one.`


class _Quote(NamedTuple):
    """A support's claim in UTF-8, and the byte offset at which the engine says that it starts."""

    stated_start: int
    content: bytes


def locate(text: str, supports: Sequence[Support]) -> list[Region | None]:
    """Return the characters of each support's claim, or None for a claim that is not in the text."""
    data = text.encode()
    quotes = [_Quote(max(support.start, 0), fix_surrogates(support.text).encode()) for support in supports]
    byte_regions = _find_quotes(data, set(quotes))

    byte_offsets: list[int] = []
    for start, end in byte_regions.values():
        byte_offsets += [start, end]
    positions_by_offset = character_offsets(data, byte_offsets)

    regions = {}
    for quote, (start, end) in byte_regions.items():
        regions[quote] = Region(positions_by_offset[start], positions_by_offset[end])
    return [regions.get(quote) for quote in quotes]


def character_offsets(data: bytes, byte_offsets: Sequence[int]) -> dict[int, int]:
    """Map each byte offset into a UTF-8 text to the number of characters before it, decoding the text only once."""
    characters = {}
    previous_offset = 0
    character_count = 0
    for offset in sorted(set(byte_offsets)):
        character_count += len(data[previous_offset:offset].decode(errors="ignore"))
        characters[offset] = character_count
        previous_offset = offset
    return characters


def _find_quotes(data: bytes, quotes: set[_Quote]) -> dict[_Quote, Region]:
    """Return the bytes that each quote covers, leaving out the quotes that are blank or cannot be found."""
    misplaced = {quote for quote in quotes if not data.startswith(quote.content, quote.stated_start)}
    regions = {}
    for quote in quotes:
        if not quote.content.strip():
            continue
        start: int | None = quote.stated_start
        if quote in misplaced:
            start = _nearest_occurrence(data, quote, reach=_MOST_SEARCHED_BYTES // len(misplaced))
        if start is not None:
            regions[quote] = Region(start, start + len(quote.content))
    return regions


def _nearest_occurrence(data: bytes, quote: _Quote, reach: int) -> int | None:
    """Return the start of the nearest occurrence of the quote that is made of whole words, within `reach` bytes."""
    origin = min(quote.stated_start, len(data))
    length = len(quote.content)

    ahead = data[origin : origin + reach + length]
    starts = [origin + offset for offset in _first_occurrences(ahead, quote.content)]

    # The bytes behind are searched in reverse, because `rfind` can take quadratic time and `find` cannot.
    behind_end = min(origin + length, len(data))
    behind = data[max(origin - reach, 0) : behind_end]
    for offset in _first_occurrences(behind[::-1], quote.content[::-1]):
        starts.append(behind_end - offset - length)

    for start in sorted(starts, key=lambda start: abs(start - origin)):
        if _is_word_boundary(data, start) and _is_word_boundary(data, start + length):
            return start
    return None


def _first_occurrences(data: bytes, content: bytes) -> list[int]:
    offsets: list[int] = []
    search_from = 0
    while len(offsets) < _MOST_CANDIDATES:
        offset = data.find(content, search_from)
        if offset < 0:
            break
        offsets.append(offset)
        search_from = offset + 1
    return offsets


def _is_word_boundary(data: bytes, offset: int) -> bool:
    before = data[max(offset - _CONTEXT_BYTES, 0) : offset].decode(errors="ignore")
    after = data[offset : offset + _CONTEXT_BYTES].decode(errors="ignore")
    # The underscores of `_emphasis_` are no part of the word, just as asterisks would not be.
    context = (before + after).replace("_", "*")
    position = len(before)
    if _JOINED_SENTENCES.match(context, position):
        return True
    return not splits_word(context, position)
