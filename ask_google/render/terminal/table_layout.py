"""Lays a table out in columns, or row by row where columns would break its code or its URLs."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment

from ask_google.render.terminal.wrapping import BOLD, DIM, Line, Piece, line_width, wrap
from ask_google.safety.scrubbing import shorten

Row = list[list[Piece]]

_GUTTER = 2
_NARROWEST = 4
_LONGEST_LABEL = 30


def table_lines(rows: list[Row], delimiters: list[str], width: int, *, margin: int) -> list[Line]:
    """The first row is the header. A column's delimiter, such as `--:`, gives its alignment."""
    alignments = [each.endswith(":") * (0.5 if each.startswith(":") else 1) for each in delimiters]
    widths = _column_widths(rows, width - margin - _GUTTER * (len(alignments) - 1))
    if widths is None:
        return list(_row_by_row(rows, width, margin))
    header, *body = (list(_row_lines(row, widths, alignments)) for row in rows)
    rule = [Segment("─" * (sum(widths) + _GUTTER * (len(widths) - 1)), DIM)]
    return [*header, rule, *(line for row in body for line in row)]


def _column_widths(rows: list[Row], room: int) -> list[int] | None:
    """The widest columns give way first, and none gets narrower than a piece that must stay unbroken."""
    bounds = []
    for column in zip(*rows, strict=True):
        most = max(cell_len(line) for cell in column for line in _text(cell).split("\n"))
        unbreakable = max((cell_len(piece.text) for cell in column for piece in cell if piece.unbreakable), default=0)
        bounds.append((max(unbreakable, min(most, _NARROWEST)), most))

    def capped(cap: int) -> list[int]:
        return [max(least, min(most, cap)) for least, most in bounds]

    fitting = bisect_right(range(room + 1), room, key=lambda cap: sum(capped(cap)))
    return capped(fitting - 1) if fitting else None


def _row_lines(row: Row, widths: list[int], alignments: list[float]) -> Iterator[Line]:
    """An alignment is the share of a cell's padding that goes before its text."""
    for cells in zip_longest(*map(wrap, row, widths)):
        line: Line = []
        owed = 0  # spaces are written only when something follows them
        for cell, width, alignment in zip(cells, widths, alignments, strict=True):
            padding = width - line_width(cell or [])
            if cell:
                before = int(padding * alignment)
                line += [Segment(" " * (owed + before)), *cell]
                owed = -before
            owed += padding + _GUTTER
        yield line


def _text(cell: list[Piece]) -> str:
    return "".join(piece.text for piece in cell)


def _row_by_row(rows: list[Row], width: int, margin: int) -> Iterator[Line]:
    """Each cell after its column's name. If the names do not say all that the header does, it is a row too."""
    names = [_text(cell).replace("\n", " ") for cell in rows[0]]
    labels = [shorten(name, _LONGEST_LABEL) for name in names]
    for index, row in enumerate(rows[1:] if labels == names and rows[1:] else rows):
        if index:
            yield []
        for label, cell in zip(labels, row, strict=True):
            yield from wrap([Piece(label and f"{label}: ", BOLD), *cell], width, margin=margin)
