"""Lays out the sources, the searches and the warnings under an answer, in as few lines as will do."""

from bisect import bisect_right
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.style import Style

from ask_google.models import CitedAnswer, Source
from ask_google.render.terminal.short_urls import with_short_urls
from ask_google.render.terminal.wrapping import DIM, Line, Piece, wrap

WARNING = Style(color="yellow")

_LONGEST_WARNING_URL = 60  # This is shorter than in an answer, because one warning can name five URLs.
_SHORTEST_TITLE = 16
_SOURCE_LINES_ALWAYS_ALLOWED = 3


def title_style(url: str | None, *, hyperlinks: bool) -> Style:
    """Return the style of a source's title or a search, which links to its URL where the terminal can."""
    return Style(color="cyan", link=url if hyperlinks else None)


def sources_lines(sources: Sequence[Source], width: int, *, hyperlinks: bool, open_command: str | None) -> list[Line]:
    """Return the sources' titles, several to a line, and the command that opens one if they cannot be clicked.

    If the list would take more than about one line for every two sources, the longest titles are shortened.
    """
    if not sources:
        return []

    styles = [title_style(source.url, hyperlinks=hyperlinks) for source in sources]
    needs_command = not hyperlinks and any(source.url for source in sources)

    def lay_out(title_width: int) -> list[Line]:
        pieces = [Piece("Sources: ", DIM)]
        for source, style in zip(sources, styles, strict=True):
            pieces.append(Piece(f"[{source.n}] ", DIM, unbreakable=True))
            pieces.append(Piece(_shorten_title(source.title, title_width), style, unbreakable=True))
            pieces.append(Piece("  "))
        if open_command and needs_command:
            pieces.append(Piece(f"({open_command})", DIM, unbreakable=True))
        return wrap(pieces, width)

    most_lines = max(len(sources) // 2 + 1, _SOURCE_LINES_ALWAYS_ALLOWED)
    widest_title = max(width - len(f"Sources: [{sources[-1].n}] "), _SHORTEST_TITLE)
    lines = lay_out(widest_title)
    if len(lines) <= most_lines:
        return lines

    # Wider titles take more lines, so a binary search finds the widest that fit.
    title_widths = range(_SHORTEST_TITLE, widest_title + 1)
    fitting_count = bisect_right(title_widths, most_lines, key=lambda title_width: len(lay_out(title_width)))
    if fitting_count == 0:
        return lay_out(_SHORTEST_TITLE)
    return lay_out(title_widths[fitting_count - 1])


def queries_lines(answer: CitedAnswer, width: int, *, hyperlinks: bool) -> list[Line]:
    """Return every search in full, since Google's terms ask that its search suggestions be shown with the answer."""
    urls_by_query: dict[str, str | None] = dict.fromkeys(answer.search_queries)
    for suggestion in answer.search_suggestions:
        urls_by_query[suggestion.query] = suggestion.url
    if not urls_by_query:
        return []

    pieces = [Piece("Searched:", DIM)]
    for index, (query, url) in enumerate(urls_by_query.items()):
        if index > 0:
            pieces.append(Piece(" ·", DIM, unbreakable=True))
        pieces.append(Piece(" "))
        pieces.append(Piece(query, title_style(url, hyperlinks=hyperlinks)))
    return wrap(pieces, width)


def warnings_lines(warnings: Sequence[str], width: int) -> list[Line]:
    """Return the warnings, each starting on a line of its own."""
    if not warnings:
        return []
    text = "\n".join(f"Warning: {warning}" for warning in warnings)
    # The URLs are not linked, because a warning may hold only the start of one.
    pieces = with_short_urls(text, WARNING, hyperlinks=False, longest=_LONGEST_WARNING_URL)
    return wrap(pieces, width)


def _shorten_title(title: str, width: int) -> str:
    """Shorten a title to this many of the screen's cells, of which a Chinese character takes two."""
    if cell_len(title) <= width:
        return title
    return set_cell_size(title, width - 1).rstrip() + "…"
