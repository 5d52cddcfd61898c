"""Prints the history's questions and conversations."""

import time
from collections.abc import Sequence

from ask_google.cli.console import current_scrubber, one_line, show, show_json
from ask_google.cli.formats import Format
from ask_google.render.conversations import (
    exchange_find_again_urls,
    exchange_heading,
    exchange_markdown,
    exchange_object,
)
from ask_google.render.find_again import FIND_AGAIN, expiry_notice
from ask_google.store.history import Exchange, HistoryEntry

_LONGEST_LISTED_QUESTION = 100


def show_entries(entries: Sequence[HistoryEntry]) -> None:
    show("\n".join(_entry_line(entry) for entry in entries))


def show_exchanges(exchanges: Sequence[Exchange], format: Format) -> None:
    if format is Format.JSON:
        show_json([exchange_object(exchange) for exchange in exchanges])
        return
    for exchange in exchanges:
        if format is Format.MARKDOWN:
            show(exchange_markdown(exchange))
        else:
            _show_in_terminal(exchange)
        show("")


def _entry_line(entry: HistoryEntry) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.asked_at))
    follows = f"(after {entry.follows}) " if entry.follows else ""
    return f"{entry.id:>4}  {when}  {follows}{one_line(entry.question, _LONGEST_LISTED_QUESTION)}"


def _show_in_terminal(exchange: Exchange) -> None:
    # These load Rich, which a pipe does not need.
    from ask_google.render.terminal.answers import make_console, print_stored_answer, shows_hyperlinks
    from ask_google.render.terminal.footer import title_style
    from ask_google.render.terminal.wrapping import DIM, Piece, print_lines, wrap

    console = make_console()
    hyperlinks = shows_hyperlinks()
    print_stored_answer(
        console,
        exchange.cited_text,
        exchange.sources,
        current_scrubber(),
        hyperlinks=hyperlinks,
        open_command=f"ask-google open N --from {exchange.id}",
        uncited_text=exchange.text,
        heading=exchange_heading(exchange),
        warnings=exchange.warnings,
    )

    find_again = exchange_find_again_urls(exchange)
    if not find_again:
        return
    pieces = [Piece(expiry_notice(exchange.searched_at), DIM)]
    if hyperlinks:
        pieces.append(Piece(f"\n{FIND_AGAIN.capitalize()}:", DIM))
        for number, url in find_again.items():
            pieces += [Piece(" "), Piece(f"[{number}]", title_style(url, hyperlinks=True))]
    else:
        pieces.append(Piece(" --plain shows those links.", DIM))
    print_lines(console, wrap(pieces, console.width))
