"""Search results as Markdown, as a short JSON object, and for a terminal."""

from typing import TYPE_CHECKING, Any

from ask_google.models.listings import Results
from ask_google.render.markdown import link
from ask_google.safety.scrubbing import escape_markdown, shorten

if TYPE_CHECKING:
    from rich.console import Console

_BRIEF_LISTINGS = 5
_BRIEF_ENTRIES = 20
_BRIEF_CHARS = 300
_BRIEF_PROSE_CHARS = 2000
_PICTURE_FIELDS = ("faviconUrl", "thumbnailUrl")


def closing_lines(results: Results) -> list[str]:
    lines = []
    if results.pending_ms is not None:
        lines.append(f"Still pending: ask again in {results.pending_ms / 1000:g} s.")
    elif not results.sections:
        lines.append("No results.")
    if results.next_cursor:
        lines.append(f"Next cursor: {results.next_cursor}")
    if results.id:
        credit = {True: " · cached, no credit used", False: " · the search cost one credit", None: ""}
        lines.append(f"id={results.id}{credit[results.cached]}")
    return lines


def listings_markdown(results: Results, *, brief: bool = False) -> str:
    def text(value: str, limit: int = _BRIEF_CHARS) -> str:
        return shorten(value, limit) if brief else value

    blocks = [f"# {escape_markdown(text(results.query))}"] if results.query else []
    for section in results.sections:
        heading, items, prose = section.heading, section.items, section.text
        lines = [
            f"## {heading}",
            *([escape_markdown(text(prose, _BRIEF_PROSE_CHARS)) + "\n"] if prose else []),
        ]
        for number, item in enumerate(items[: _BRIEF_LISTINGS if brief else None], 1):
            lines.append(f"{number}. {link(text(item.title), item.url)}")
            lines += [f"   {escape_markdown(text(extra))}" for extra in (item.details, item.snippet) if extra]
        blocks.append("\n".join(lines).rstrip())
    return "\n\n".join([*blocks, "\n".join(closing_lines(results))]).rstrip()


def brief_object(value: Any, *, pictures: bool, name: str = "") -> Any:
    """Short arrays and short prose; a URL or cursor that is shortened is useless, so those stay whole."""
    if isinstance(value, dict):
        return {
            key: brief_object(item, pictures=pictures, name=key)
            for key, item in value.items()
            if pictures or key not in _PICTURE_FIELDS
        }
    if isinstance(value, list):
        return [brief_object(item, pictures=pictures, name=name) for item in value[:_BRIEF_ENTRIES]]
    if isinstance(value, str) and not name.lower().endswith(("url", "cursor", "website", "id")):
        return shorten(value, _BRIEF_PROSE_CHARS if name == "text" else _BRIEF_CHARS)
    return value


def print_listings(console: "Console", results: Results, *, hyperlinks: bool) -> None:
    from rich.segment import Segment

    from ask_google.render.terminal.footer import title_style
    from ask_google.render.terminal.wrapping import BOLD, DIM, PLAIN, Line, Piece, print_lines, wrap

    lines: list[Line] = []
    for section in results.sections:
        lines += wrap([Piece(section.heading, BOLD), Piece(f"\n{section.text or ''}")], console.width)
        for number, item in enumerate(section.items, 1):
            pieces = [Piece(item.title, title_style(item.url, hyperlinks=hyperlinks))]
            if item.url and not hyperlinks:
                pieces += [Piece("\n"), Piece(item.url, DIM, unbreakable=True)]
            extras = ((item.details, DIM), (item.snippet, PLAIN))
            pieces += [Piece(f"\n{extra}", style) for extra, style in extras if extra]
            label = f"{number:>2}. "
            first, *rest = wrap(pieces, console.width, margin=len(label))
            lines += [[Segment(label, DIM), *first], *(line and [Segment(" " * len(label)), *line] for line in rest)]
        lines.append([])
    print_lines(console, lines + [[Segment(line, DIM)] for line in closing_lines(results)])
