"""Finds the text that each support really refers to."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ask_google.citations.words import splits_word
from ask_google.engines.protocol import Support
from ask_google.safety.scrubbing import fix_surrogates

_SEARCHED_BYTES = 20_000_000  # in each direction, shared among the supports whose offsets are wrong
_MOST_CANDIDATES = 20
_JOINED_SENTENCES = re.compile(r"(?<=[a-z]\.)[A-Z]")


def locate(text: str, supports: Sequence[Support]) -> list[tuple[int, int] | None]:
    """Each support's span in characters; None where its text is not in the answer."""
    data = text.encode()
    claims = [(max(support.start, 0), fix_surrogates(support.text).encode()) for support in supports]
    misplaced = {(start, wanted) for start, wanted in claims if not data.startswith(wanted, start)}
    found = {claim: _nearest(data, *claim, reach=_SEARCHED_BYTES // len(misplaced)) for claim in misplaced}
    spans = []
    for claimed, wanted in claims:
        start = found.get((claimed, wanted), claimed)
        spans.append((start, start + len(wanted)) if start is not None and wanted.strip() else None)
    characters = character_offsets(data, [offset for span in spans if span for offset in span])
    return [span and (characters[span[0]], characters[span[1]]) for span in spans]


def character_offsets(data: bytes, byte_offsets: Sequence[int]) -> dict[int, int]:
    characters, byte_count, character_count = {}, 0, 0
    for offset in sorted(set(byte_offsets)):
        character_count += len(data[byte_count:offset].decode(errors="ignore"))
        characters[offset], byte_count = character_count, offset
    return characters


def _nearest(data: bytes, claimed: int, wanted: bytes, reach: int) -> int | None:
    """The start of the nearest occurrence that is made of whole words."""
    claimed = min(claimed, len(data))
    ahead = data[claimed : claimed + reach + len(wanted)]
    # Reversed, because `rfind` can take quadratic time and `find` cannot.
    behind_end = min(claimed + len(wanted), len(data))
    behind = data[max(claimed - reach, 0) : behind_end][::-1]
    starts = [
        *(claimed + at for at in islice(_occurrences(ahead, wanted), _MOST_CANDIDATES)),
        *(behind_end - at - len(wanted) for at in islice(_occurrences(behind, wanted[::-1]), _MOST_CANDIDATES)),
    ]
    starts.sort(key=lambda start: abs(start - claimed))
    return next((start for start in starts if _is_edge(data, start) and _is_edge(data, start + len(wanted))), None)


def _occurrences(data: bytes, wanted: bytes) -> Iterator[int]:
    at = -1
    while (at := data.find(wanted, at + 1)) >= 0:
        yield at


def _is_edge(data: bytes, offset: int) -> bool:
    before, after = (
        part.decode(errors="ignore") for part in (data[max(offset - 8, 0) : offset], data[offset : offset + 8])
    )
    around = (before + after).replace("_", "*")  # `_emphasis_` is no part of the word
    return not splits_word(around, len(before)) or _JOINED_SENTENCES.match(around, len(before)) is not None
