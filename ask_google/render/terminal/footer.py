"""What stands under an answer in a terminal, in as few lines as will do: sources, queries and warnings."""

from bisect import bisect_right
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.style import Style

from ask_google.models import CitedAnswer, Source
from ask_google.render.terminal.short_urls import with_short_urls
from ask_google.render.terminal.wrapping import DIM, Line, Piece, wrap

WARNING = Style(color="yellow")
_LONGEST_WARNING_URL = 60  # a warning can name five
_SHORTEST_TITLE = 16


def title_style(url: str | None, *, hyperlinks: bool) -> Style:
    return Style(color="cyan", link=url if hyperlinks else None)


def warnings_lines(warnings: Sequence[str], width: int) -> list[Line]:
    text = "\n".join(f"Warning: {warning}" for warning in warnings)
    # No links: a warning may hold only the start of a URL.
    return wrap(with_short_urls(text, WARNING, hyperlinks=False, longest=_LONGEST_WARNING_URL), width) if text else []


def sources_lines(sources: Sequence[Source], width: int, *, hyperlinks: bool, open_command: str | None) -> list[Line]:
    """Titles flow across the line. The longest are cut if the list would take more than a line for every two."""
    if not sources:
        return []
    mentions = open_command and not hyperlinks and any(source.url for source in sources)
    styles = [title_style(source.url, hyperlinks=hyperlinks) for source in sources]

    def flowed(longest: int) -> list[Line]:
        pieces = [Piece("Sources: ", DIM)]
        for source, style in zip(sources, styles, strict=True):
            title = _cut(source.title, longest)
            pieces += [
                Piece(f"[{source.n}] ", DIM, unbreakable=True),
                Piece(title, style, unbreakable=True),
                Piece("  "),
            ]
        return wrap([*pieces, Piece(f"({open_command})", DIM, unbreakable=True)] if mentions else pieces, width)

    lengths = range(_SHORTEST_TITLE, max(width - len(f"Sources: [{sources[-1].n}] "), _SHORTEST_TITLE) + 1)
    most_lines = max(len(sources) // 2 + 1, 3)
    if len(lines := flowed(lengths[-1])) <= most_lines:
        return lines
    fitting = bisect_right(lengths, most_lines, key=lambda longest: len(flowed(longest)))
    return flowed(lengths[max(fitting - 1, 0)])


def queries_lines(answer: CitedAnswer, width: int, *, hyperlinks: bool) -> list[Line]:
    """None is cut or left out: Google's terms ask that its search suggestions be shown with the answer."""
    urls: dict[str, str | None] = dict.fromkeys(answer.search_queries)
    urls |= {each.query: each.url for each in answer.search_suggestions}
    pieces = [Piece("Searched:", DIM)]
    for query, url in urls.items():
        pieces += [
            Piece(" "),
            Piece(query, title_style(url, hyperlinks=hyperlinks)),
            Piece(" ·", DIM, unbreakable=True),
        ]
    return wrap(pieces[:-1], width) if urls else []


def _cut(title: str, longest: int) -> str:
    return title if cell_len(title) <= longest else set_cell_size(title, longest - 1).rstrip() + "…"
