"""Changes a text while positions in it keep pointing at the same characters."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple


class Edit(NamedTuple):
    """The replacement of the characters from `start` to `end` with `text`. By default they are deleted."""

    start: int
    end: int
    text: str = ""


def apply_edits(text: str, edits: Sequence[Edit], positions: Sequence[int]) -> tuple[str, Sequence[int]]:
    """Apply sorted edits that do not overlap, and return the new text and the positions in it.

    A position inside an edit moves to that edit's end.
    """
    if not edits:
        return text, positions

    parts = []
    shifts = []  # Each is how far the text after that edit has moved.
    shift = 0
    previous_end = 0
    for edit in edits:
        parts += [text[previous_end : edit.start], edit.text]
        previous_end = edit.end
        shift += len(edit.text) - (edit.end - edit.start)
        shifts.append(shift)
    parts.append(text[previous_end:])

    starts = [edit.start for edit in edits]
    new_positions = []
    for position in positions:
        edits_before = bisect_left(starts, position)
        if edits_before == 0:
            new_positions.append(position)
        else:
            last = edits_before - 1
            new_positions.append(max(position, edits[last].end) + shifts[last])
    return "".join(parts), new_positions
