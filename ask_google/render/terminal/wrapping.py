"""Breaks styled text into lines. Unlike Rich's wrapping, this can keep a piece whole, and it pads nothing.

All widths are in the screen's cells, of which a Chinese character or an emoji takes two.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment, SegmentLines
from rich.style import Style

Line = list[Segment]
"""One line of styled text, without its line break. An empty list is a blank line."""

PLAIN = Style.null()
DIM = Style(dim=True)
BOLD = Style(bold=True)

_WIDEST_CHARACTER = 2
_LINE_BREAK_SPACES_OR_WORD = re.compile(r"\n|[ \t]+|[^ \t\n]+")


class Piece(NamedTuple):
    """Some text in one style."""

    text: str
    style: Style = PLAIN
    unbreakable: bool = False
    """Whether to keep it on one line. If it is too wide the terminal wraps it, and it still copies as one line."""


class _Word(NamedTuple):
    """The pieces between two gaps. There are several if the style changes inside the word, as in `**bold**,`."""

    gap_before: Segment
    """A run of spaces or a single line break. It is empty at the start of the text."""
    pieces: list[Piece]


def wrap(pieces: Iterable[Piece], width: int, *, margin: int = 0) -> list[Line]:
    """Return lines for a screen of this `width`, on which the caller will put `margin` cells before each line."""
    filler = _LineFiller(width, margin)
    for word in _words(pieces):
        filler.add_word(word)
    return filler.lines


def line_width(line: Line) -> int:
    """Return the number of cells that a line takes on the screen."""
    return sum(cell_len(segment.text) for segment in line)


def print_lines(console: Console, lines: Iterable[Line]) -> None:
    """Print lines as they are, leaving it to the terminal to wrap any that is too wide."""
    # Joining neighbours of one style saves escape codes.
    simplified_lines = [list(Segment.simplify(line)) for line in lines]
    console.print(SegmentLines(simplified_lines, new_lines=True), crop=False)


class _LineFiller:
    """Puts as many words on each line as fit there."""

    def __init__(self, screen_width: int, margin: int) -> None:
        self.lines: list[Line] = [[]]
        self._screen_width = screen_width
        self._line_width = max(screen_width - margin, _WIDEST_CHARACTER)
        self._room = self._line_width  # This many cells are still free on the last line.

    def add_word(self, word: _Word) -> None:
        word_width = 0
        for piece in word.pieces:
            word_width += cell_len(piece.text)

        gap = word.gap_before
        if gap.text == "\n":
            self._start_line()
        elif self.lines[-1]:  # At the start of a line, a gap of spaces is dropped.
            if len(gap.text) + word_width <= self._room:
                self.lines[-1].append(gap)
                self._room -= len(gap.text)
            else:
                self._start_line()

        if word_width > self._room:
            self._add_long_word(word)
            return
        for piece in word.pieces:
            self.lines[-1].append(Segment(piece.text, piece.style))
        self._room -= word_width

    def _add_long_word(self, word: _Word) -> None:
        """Add a word that is wider than a whole line, piece by piece."""
        for piece in word.pieces:
            width = cell_len(piece.text)
            if width <= self._room:
                self.lines[-1].append(Segment(piece.text, piece.style))
                self._room -= width
            elif piece.unbreakable:
                self._add_whole(piece, width)
            else:
                self._add_in_parts(piece)

    def _start_line(self) -> None:
        self.lines.append([])
        self._room = self._line_width

    def _add_whole(self, piece: Piece, width: int) -> None:
        """Add an unbreakable piece for which the current line has no room."""
        if width <= self._line_width:
            self._start_line()
            self._room -= width
        else:
            # It fits on no line, so the terminal will wrap it. The text goes on in what is left of its last row.
            overflow = width - self._room
            room_on_last_row = -overflow % self._screen_width  # This is what the overflow lacks to fill whole rows.
            self._room = min(room_on_last_row, self._line_width)
        self.lines[-1].append(Segment(piece.text, piece.style))

    def _add_in_parts(self, piece: Piece) -> None:
        """Break a piece wherever a line is full, since Chinese and Japanese have no spaces to break at."""
        # Spaces stand in for what the current line holds already, so that the first part is cut to the room left.
        used_width = self._line_width - self._room
        parts = chop_cells(" " * used_width + piece.text, self._line_width)
        self.lines[-1].append(Segment(parts[0][used_width:], piece.style))
        for part in parts[1:]:
            self.lines.append([Segment(part, piece.style)])
        self._room = self._line_width - cell_len(parts[-1])


def _words(pieces: Iterable[Piece]) -> Iterator[_Word]:
    """Group pieces into words. A blank line becomes a word with no pieces, and spaces beside a line break vanish."""
    word = _Word(Segment(""), [])
    for piece in pieces:
        if piece.unbreakable:
            word.pieces.append(piece)
            continue

        for part in _LINE_BREAK_SPACES_OR_WORD.findall(piece.text):
            is_gap = part[0] in " \t\n"
            if not is_gap:
                word.pieces.append(Piece(part, piece.style))
                continue

            at_line_start = not word.pieces and word.gap_before.text == "\n"
            if at_line_start and part != "\n":
                continue
            if word.pieces or at_line_start:
                yield word
            word = _Word(Segment(part.replace("\t", " "), piece.style), [])
    if word.pieces:
        yield word
