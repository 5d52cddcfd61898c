"""An answer for a person at a terminal."""

import os
from collections.abc import Iterable

from rich.console import Console
from rich.style import Style
from rich.text import Text

from ask_google.models import Answer, Source
from ask_google.render.markdown import footer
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


def print_link(console: Console, label: str, title: str, url: str | None, *, hyperlinks: bool) -> None:
    console.print(Text.assemble((label, "dim"), (title, Style(color="cyan", link=url if hyperlinks else None))))
    if url and not hyperlinks:
        console.print(Text(" " * len(label) + url, "dim"), soft_wrap=True)


def print_cited(
    console: Console,
    text: str,
    sources: Iterable[Source],
    scrubber: Scrubber,
    *,
    hyperlinks: bool,
    open_command: str | None = None,
) -> None:
    from ask_google.render.rich_markdown import WebMarkdown

    console.print(WebMarkdown(text, scrubber, hyperlinks=hyperlinks, width=console.width))
    _print_sources(console, sources, hyperlinks=hyperlinks, open_command=open_command)


def print_answer(
    console: Console, answer: Answer, scrubber: Scrubber, *, hyperlinks: bool, open_command: str | None = None
) -> None:
    with console:  # one write
        _print_warnings(console, answer)
        print_cited(
            console, answer.cited_text, answer.sources, scrubber, hyperlinks=hyperlinks, open_command=open_command
        )
        _print_closing(console, answer, hyperlinks=hyperlinks)


def print_apparatus(console: Console, answer: Answer, *, hyperlinks: bool, open_command: str | None = None) -> None:
    """All but the text, for when that goes elsewhere."""
    with console:
        _print_warnings(console, answer)
        _print_sources(console, answer.sources, hyperlinks=hyperlinks, open_command=open_command)
        _print_closing(console, answer, hyperlinks=hyperlinks)


def _print_warnings(console: Console, answer: Answer) -> None:
    for warning in answer.warnings:
        console.print(Text(f"Warning: {warning}\n", "yellow"))


def _print_sources(console: Console, sources: Iterable[Source], *, hyperlinks: bool, open_command: str | None) -> None:
    for source in sources:
        if source.n == 1:
            mention = f" ({open_command})" if open_command and not hyperlinks else ""
            console.print(Text.assemble(("\nSources", "bold"), (mention, "dim")))
        print_link(console, f"[{source.n}] ", source.title, source.url, hyperlinks=hyperlinks)


def _print_closing(console: Console, answer: Answer, *, hyperlinks: bool) -> None:
    if queries := dict.fromkeys(answer.search_queries, "") | {
        each.query: each.url for each in answer.search_suggestions
    }:
        console.print(Text("\nSearch queries performed", "bold"))
        for query, url in queries.items():
            print_link(console, "- ", query, url or None, hyperlinks=hyperlinks)
    console.print(Text(f"\n{footer(answer)}", "dim"))
