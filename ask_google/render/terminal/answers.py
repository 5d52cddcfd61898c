"""An answer for a person at a terminal."""

import os
from collections.abc import Iterable, Sequence

from rich.console import Console

from ask_google.models import CitedAnswer, Source
from ask_google.render.markdown import summary_line
from ask_google.render.terminal.footer import WARNING, queries_lines, sources_lines, warnings_lines
from ask_google.render.terminal.marker_tags import tagged_answer, tagged_by_comparing
from ask_google.render.terminal.wrapping import BOLD, DIM, Line, Piece, print_lines, wrap
from ask_google.safety.scrubbing import Scrubber

_LINKING_TERMINALS = ("iterm", "wezterm", "vscode", "ghostty", "hyper", "kitty", "alacritty", "foot", "warp")


def make_console(*, stderr: bool = False) -> Console:
    """A console that reads no markup, so that no text can style or link itself."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def shows_hyperlinks() -> bool:
    """Whether OSC 8 links are known to work. Where they do not, a linked URL would simply be lost."""
    env = os.environ
    if forced := env.get("FORCE_HYPERLINK"):
        return forced != "0"
    if "TMUX" in env or env.get("TERM", "").startswith(("screen", "tmux", "dumb")):
        return False
    names = f"{env.get('TERM_PROGRAM')} {env.get('TERM')}".lower()
    return any(name in names for name in _LINKING_TERMINALS) or "WT_SESSION" in env or "VTE_VERSION" in env


def print_cited(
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
    """A stored answer under a heading of plain text. Without `uncited_text`, no marker can be found and styled."""
    text, listed = scrubber.text(text), tuple(sources)
    if uncited_text is not None:
        text = tagged_by_comparing(text, scrubber.text(uncited_text))
    _print_apart(
        console,
        wrap([Piece(scrubber.text(heading), BOLD)], console.width) if heading else [],
        _text_lines(console, text, listed, scrubber, hyperlinks=hyperlinks),
        [
            *sources_lines(listed, console.width, hyperlinks=hyperlinks, open_command=open_command),
            *warnings_lines([scrubber.text(warning) for warning in warnings], console.width),
        ],
    )


def print_answer(
    console: Console, answer: CitedAnswer, scrubber: Scrubber, *, hyperlinks: bool, open_command: str | None = None
) -> None:
    _print_apart(
        console,
        _text_lines(console, tagged_answer(answer), answer.sources, scrubber, hyperlinks=hyperlinks),
        _closing_lines(answer, console.width, hyperlinks=hyperlinks, open_command=open_command),
    )


def print_footer(console: Console, answer: CitedAnswer, *, hyperlinks: bool, open_command: str | None = None) -> None:
    """All but the text, for when that goes elsewhere. A log or a pipe gets whole URLs, and no wrapping."""
    if console.is_terminal:
        print_lines(console, _closing_lines(answer, console.width, hyperlinks=hyperlinks, open_command=open_command))
        return
    lines = [f"Warning: {warning}" for warning in answer.warnings]
    lines += [f"[{source.n}] {source.title} {source.url or ''}".rstrip() for source in answer.sources]
    lines += [f"Searched: {query}" for query in answer.search_queries]
    console.out(*lines, summary_line(answer), sep="\n", highlight=False)


def print_unfinished(console: Console, text: str, scrubber: Scrubber) -> None:
    """Nothing has checked the links in this text, so each shows its address."""
    _print_apart(
        console,
        _text_lines(console, scrubber.text(text), (), scrubber, hyperlinks=False),
        wrap([Piece("Interrupted: this answer is unfinished and uncited.", WARNING)], console.width),
    )


def _text_lines(
    console: Console, text: str, sources: Iterable[Source], scrubber: Scrubber, *, hyperlinks: bool
) -> list[Line]:
    from ask_google.render.terminal.rich_markdown import WebMarkdown

    return WebMarkdown(text, scrubber, hyperlinks=hyperlinks, width=console.width, sources=sources).lines(console)


def _closing_lines(answer: CitedAnswer, width: int, *, hyperlinks: bool, open_command: str | None) -> list[Line]:
    return [
        *sources_lines(answer.sources, width, hyperlinks=hyperlinks, open_command=open_command),
        *queries_lines(answer, width, hyperlinks=hyperlinks),
        *wrap([Piece(summary_line(answer), DIM)], width),
        *warnings_lines(answer.warnings, width),  # last, since the top of a long answer scrolls away
    ]


def _print_apart(console: Console, *sections: list[Line]) -> None:
    """In one write, with a blank line between the sections that have anything."""
    print_lines(console, [line for section in sections if section for line in ([], *section)][1:])
