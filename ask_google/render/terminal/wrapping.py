"""Breaks styled text into lines. Unlike Rich's wrapping, it can keep a piece whole, and it pads nothing."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment, SegmentLines
from rich.style import Style

Line = list[Segment]
PLAIN = Style.null()
DIM = Style(dim=True)
BOLD = Style(bold=True)

_GAP_OR_WORD = re.compile(r"\n|[ \t]+|[^ \t\n]+")


class Piece(NamedTuple):
    text: str
    style: Style = PLAIN
    unbreakable: bool = False  # if it is wider than the screen, the terminal wraps it, and it still copies as one line


class _Word(NamedTuple):
    gap: Segment  # what comes before it: spaces, or a line break
    pieces: list[Piece]


def wrap(pieces: Iterable[Piece], width: int, *, margin: int = 0) -> list[Line]:
    """Lines for a screen of `width` cells, on which the caller puts `margin` cells before each."""
    full = max(width - margin, 2)
    lines: list[Line] = [[]]
    room = full
    for gap, word in _words(pieces):
        sizes = [cell_len(piece.text) for piece in word]
        if gap.text == "\n" or (lines[-1] and len(gap.text) + sum(sizes) > room):
            lines.append([])
            room = full
        elif lines[-1]:
            lines[-1].append(gap)
            room -= len(gap.text)
        for (text, style, unbreakable), size in zip(word, sizes, strict=True):
            if size <= room or (unbreakable and size > full):
                lines[-1].append(Segment(text, style))
                room = room - size if size <= room else min((room - size) % width, full)
                continue
            # Chinese and Japanese have no spaces to break at.
            used = full - room
            first, *rest = ["", text] if unbreakable else chop_cells(" " * used + text, full)
            lines[-1].append(Segment(first[used:], style))
            lines += [[Segment(part, style)] for part in rest]
            room = full - cell_len(rest[-1] if rest else first)
    return lines


def _words(pieces: Iterable[Piece]) -> Iterator[_Word]:
    word = _Word(Segment(""), [])
    for piece in pieces:
        for part in [piece.text] if piece.unbreakable else _GAP_OR_WORD.findall(piece.text):
            if piece.unbreakable or part[0] not in " \t\n":
                word.pieces.append(Piece(part, piece.style, piece.unbreakable))
                continue
            if word.pieces or word.gap.text == part == "\n":
                yield word
            elif word.gap.text == "\n":
                continue
            word = _Word(Segment(part.replace("\t", " "), piece.style), [])
    if word.pieces:
        yield word


def line_width(line: Line) -> int:
    return sum(cell_len(segment.text) for segment in line)


def print_lines(console: Console, lines: Iterable[Line]) -> None:
    console.print(SegmentLines((list(Segment.simplify(line)) for line in lines), new_lines=True), crop=False)
