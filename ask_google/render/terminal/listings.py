"""Search results for a person at a terminal."""

from rich.console import Console
from rich.segment import Segment

from ask_google.models.listings import Listing, Results
from ask_google.render.search_results import closing_lines
from ask_google.render.terminal.footer import title_style
from ask_google.render.terminal.wrapping import BOLD, DIM, PLAIN, Line, Piece, print_lines, wrap


def print_listings(console: Console, results: Results, *, hyperlinks: bool) -> None:
    """Print each section of the results. With `hyperlinks`, a title is a link, and its URL is not shown."""
    lines: list[Line] = []
    for section in results.sections:
        lines += wrap([Piece(section.heading, BOLD), Piece(f"\n{section.text}")], console.width)
        for number, listing in enumerate(section.items, start=1):
            lines += _listing_lines(listing, number, console.width, hyperlinks=hyperlinks)
        lines.append([])
    for text in closing_lines(results):
        lines.append([Segment(text, DIM)])
    print_lines(console, lines)


def _listing_lines(listing: Listing, number: int, width: int, *, hyperlinks: bool) -> list[Line]:
    pieces = [Piece(listing.title, title_style(listing.url, hyperlinks=hyperlinks))]
    if listing.url and not hyperlinks:
        pieces += [Piece("\n"), Piece(listing.url, DIM, unbreakable=True)]
    if listing.details:
        pieces.append(Piece(f"\n{listing.details}", DIM))
    if listing.snippet:
        pieces.append(Piece(f"\n{listing.snippet}", PLAIN))

    label = f"{number:>2}. "
    indent = Segment(" " * len(label))
    first_line, *other_lines = wrap(pieces, width, margin=len(label))
    lines = [[Segment(label, DIM), *first_line]]
    for line in other_lines:
        lines.append([indent, *line] if line else [])
    return lines
