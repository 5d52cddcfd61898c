"""Lays a table out in columns, or row by row where columns would break its code or its URLs."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from ask_google.render.terminal.wrapping import BOLD, DIM, Line, Piece, line_width, wrap
from ask_google.safety.scrubbing import shorten

_Cell = list[Piece]
Row = list[_Cell]
_Alignment = Literal["left", "centre", "right"]

_GUTTER = 2  # This many spaces stand between two columns.
_NARROWEST_WRAPPED_COLUMN = 4
_LONGEST_LABEL = 30


class _WidthRange(NamedTuple):
    """The narrowest that a column may be, and the width at which none of its cells wraps."""

    narrowest: int
    widest: int


def table_lines(rows: list[Row], delimiters: list[str], width: int, *, margin: int) -> list[Line]:
    """Return a table's lines. The first row is the header, and each column has a delimiter such as `--:`."""
    gutters_width = _GUTTER * (len(delimiters) - 1)
    column_widths = _column_widths(rows, room=width - margin - gutters_width)
    if column_widths is None:
        return _row_by_row(rows, width, margin)

    alignments = [_alignment(delimiter) for delimiter in delimiters]
    header, *body = rows
    lines = _row_lines(header, column_widths, alignments)
    lines.append([Segment("─" * (sum(column_widths) + gutters_width), DIM)])
    for row in body:
        lines += _row_lines(row, column_widths, alignments)
    return lines


def _alignment(delimiter: str) -> _Alignment:
    if not delimiter.endswith(":"):
        return "left"
    if delimiter.startswith(":"):
        return "centre"
    return "right"


def _column_widths(rows: list[Row], room: int) -> list[int] | None:
    """Return column widths that fit the room, narrowing the widest columns first. Return None if none can fit."""
    width_ranges = [_width_range(column) for column in zip(*rows, strict=True)]

    def widths_under(cap: int) -> list[int]:
        return [max(narrowest, min(widest, cap)) for narrowest, widest in width_ranges]

    # A higher cap makes a wider table, so a binary search finds the highest that fits.
    caps = range(room + 1)
    fitting_count = bisect_right(caps, room, key=lambda cap: sum(widths_under(cap)))
    if fitting_count == 0:
        return None
    return widths_under(caps[fitting_count - 1])


def _width_range(column: Sequence[_Cell]) -> _WidthRange:
    widest_line = 0
    widest_unbreakable = 0
    for cell in column:
        for line in _cell_text(cell).split("\n"):
            widest_line = max(widest_line, cell_len(line))
        for piece in cell:
            if piece.unbreakable:
                widest_unbreakable = max(widest_unbreakable, cell_len(piece.text))

    narrowest_for_words = min(widest_line, _NARROWEST_WRAPPED_COLUMN)
    return _WidthRange(narrowest=max(narrowest_for_words, widest_unbreakable), widest=widest_line)


def _row_lines(row: Row, column_widths: list[int], alignments: list[_Alignment]) -> list[Line]:
    """Return one row's lines, which are as many as its tallest cell needs."""
    wrapped_cells = [wrap(cell, width) for cell, width in zip(row, column_widths, strict=True)]
    lines = []
    for cell_lines in zip_longest(*wrapped_cells):
        line: Line = []
        # Spaces are written only once some text follows them, so that no line ends in padding.
        pending_spaces = 0
        for cell_line, width, alignment in zip(cell_lines, column_widths, alignments, strict=True):
            if not cell_line:
                pending_spaces += width + _GUTTER
                continue
            padding = width - line_width(cell_line)
            left_padding = _left_padding(padding, alignment)
            line.append(Segment(" " * (pending_spaces + left_padding)))
            line += cell_line
            pending_spaces = padding - left_padding + _GUTTER
        lines.append(line)
    return lines


def _left_padding(padding: int, alignment: _Alignment) -> int:
    if alignment == "right":
        return padding
    if alignment == "centre":
        return int(padding / 2)  # Unlike `//`, this gives 0 for a line that is one cell too wide.
    return 0


def _row_by_row(rows: list[Row], width: int, margin: int) -> list[Line]:
    """Return a line such as `Tool: pip` for each cell, with a blank line between the rows."""
    header, *body = rows
    column_names = [_cell_text(cell).replace("\n", " ") for cell in header]
    labels = [shorten(name, _LONGEST_LABEL) for name in column_names]
    # The header is shown as a row too if the labels would not show all its text.
    labels_show_header = len(body) > 0 and labels == column_names
    shown_rows = body if labels_show_header else rows

    lines: list[Line] = []
    for row in shown_rows:
        if lines:
            lines.append([])
        for label, cell in zip(labels, row, strict=True):
            pieces = [Piece(f"{label}: ", BOLD), *cell] if label else cell
            lines += wrap(pieces, width, margin=margin)
    return lines


def _cell_text(cell: _Cell) -> str:
    return "".join(piece.text for piece in cell)
