"""Changes a text while positions in it keep pointing at the same characters."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def edited(text: str, edits: Sequence[Edit], positions: Sequence[int]) -> tuple[str, Sequence[int]]:
    """Apply sorted edits that do not overlap. A position inside an edit moves to its end."""
    if not edits:
        return text, positions
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start], edit.text]
        done = edit.end
    starts = [edit.start for edit in edits]
    shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in edits)]
    counts = (bisect_left(starts, position) for position in positions)
    return "".join([*parts, text[done:]]), [
        max(position, edits[count - 1].end) + shifts[count] if count else position
        for position, count in zip(positions, counts, strict=True)
    ]
