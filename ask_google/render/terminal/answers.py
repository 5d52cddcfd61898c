"""Prints an answer for a person at a terminal."""

import os
from collections.abc import Iterable, Sequence

from rich.console import Console

from ask_google.models import CitedAnswer, Source
from ask_google.render.markdown import summary_line
from ask_google.render.terminal.footer import WARNING, queries_lines, sources_lines, warnings_lines
from ask_google.render.terminal.marker_tags import tagged_answer, tagged_by_comparing
from ask_google.render.terminal.wrapping import BOLD, DIM, Line, Piece, print_lines, wrap
from ask_google.safety.scrubbing import Scrubber

# These names are looked for in TERM_PROGRAM and TERM.
_TERMINALS_WITH_LINKS = ("iterm", "wezterm", "vscode", "ghostty", "hyper", "kitty", "alacritty", "foot", "warp")
_TERMINALS_WITHOUT_LINKS = ("screen", "tmux", "dumb")


def make_console(*, stderr: bool = False) -> Console:
    """Return a console that reads no markup, so that no text can style or link itself."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def shows_hyperlinks() -> bool:
    """Return whether the terminal is known to show OSC 8 links. In one that does not, a linked URL would be lost."""
    if forced := os.environ.get("FORCE_HYPERLINK"):
        return forced != "0"

    # A multiplexer inherits the variables of the terminal around it, but may not pass links on.
    term = os.environ.get("TERM", "")
    if "TMUX" in os.environ or term.startswith(_TERMINALS_WITHOUT_LINKS):
        return False

    # Windows Terminal sets the first of these, and GNOME Terminal and its relatives set the second.
    if "WT_SESSION" in os.environ or "VTE_VERSION" in os.environ:
        return True
    program = os.environ.get("TERM_PROGRAM", "")
    description = f"{program} {term}".lower()
    return any(name in description for name in _TERMINALS_WITH_LINKS)


def print_answer(
    console: Console, answer: CitedAnswer, scrubber: Scrubber, *, hyperlinks: bool, open_command: str | None = None
) -> None:
    """Print an answer's text and its footer. Without `hyperlinks`, the footer names the `open_command` for a source."""
    text = _text_lines(console, tagged_answer(answer), answer.sources, scrubber, hyperlinks=hyperlinks)
    footer = _footer_lines(answer, console.width, hyperlinks=hyperlinks, open_command=open_command)
    _print_sections(console, text, footer)


def print_footer(console: Console, answer: CitedAnswer, *, hyperlinks: bool, open_command: str | None = None) -> None:
    """Print only the footer, for an answer whose text goes elsewhere. A log or a pipe gets whole, unwrapped URLs."""
    if console.is_terminal:
        print_lines(console, _footer_lines(answer, console.width, hyperlinks=hyperlinks, open_command=open_command))
        return

    lines = [f"Warning: {warning}" for warning in answer.warnings]
    lines += [f"[{source.n}] {source.title} {source.url or ''}".rstrip() for source in answer.sources]
    lines += [f"Searched: {query}" for query in answer.search_queries]
    lines.append(summary_line(answer, says_list_price=True))
    console.out("\n".join(lines), highlight=False)


def print_stored_answer(
    console: Console,
    text: str,
    sources: Iterable[Source],
    scrubber: Scrubber,
    *,
    hyperlinks: bool,
    open_command: str | None = None,
    uncited_text: str | None = None,
    heading: str = "",
    warnings: Sequence[str] = (),
) -> None:
    """Print a stored answer, whose markers are already in its text, under a heading of plain text.

    The markers are found by comparing the text with `uncited_text`. Without that, they are printed as ordinary text.
    """
    sources = tuple(sources)
    text = scrubber.text(text)
    if uncited_text is not None:
        text = tagged_by_comparing(text, scrubber.text(uncited_text))

    heading_lines = []
    if heading:
        heading_lines = wrap([Piece(scrubber.text(heading), BOLD)], console.width)
    text_lines = _text_lines(console, text, sources, scrubber, hyperlinks=hyperlinks)
    footer = sources_lines(sources, console.width, hyperlinks=hyperlinks, open_command=open_command)
    footer += warnings_lines([scrubber.text(warning) for warning in warnings], console.width)
    _print_sections(console, heading_lines, text_lines, footer)


def print_unfinished(console: Console, text: str, scrubber: Scrubber) -> None:
    """Print the text of an answer that was interrupted, with a notice that says so."""
    # Nothing has checked the links in this text, so each shows its address.
    text_lines = _text_lines(console, scrubber.text(text), (), scrubber, hyperlinks=False)
    notice = wrap([Piece("Interrupted: this answer is unfinished and uncited.", WARNING)], console.width)
    _print_sections(console, text_lines, notice)


def _text_lines(
    console: Console, text: str, sources: Iterable[Source], scrubber: Scrubber, *, hyperlinks: bool
) -> list[Line]:
    # This loads Pygments, which is slow, and which a status line or a footer does not need.
    from ask_google.render.terminal.rich_markdown import WebMarkdown

    markdown = WebMarkdown(text, scrubber, hyperlinks=hyperlinks, width=console.width, sources=sources)
    return markdown.lines(console)


def _footer_lines(answer: CitedAnswer, width: int, *, hyperlinks: bool, open_command: str | None) -> list[Line]:
    # Warnings come last, since the top of a long answer scrolls away.
    return [
        *sources_lines(answer.sources, width, hyperlinks=hyperlinks, open_command=open_command),
        *queries_lines(answer, width, hyperlinks=hyperlinks),
        *wrap([Piece(summary_line(answer, says_list_price=True), DIM)], width),
        *warnings_lines(answer.warnings, width),
    ]


def _print_sections(console: Console, *sections: list[Line]) -> None:
    """Print the sections in one write, with a blank line between those that are not empty."""
    lines: list[Line] = []
    for section in sections:
        if lines and section:
            lines.append([])
        lines += section
    print_lines(console, lines)
