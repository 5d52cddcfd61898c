"""The `open` command, which opens a source of a past answer in the browser."""

from typing import Annotated

import typer

from ask_google.cli.console import command, counted, note, one_line, show
from ask_google.cli.options import examples
from ask_google.cli.parsing import Command
from ask_google.errors import InputError
from ask_google.models import Source
from ask_google.store.history import Exchange, History
from ask_google.system.desktop import open_in_browser

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google open 2", "ask-google open 1 --from 12 --print")

_LONGEST_QUOTED_TITLE = 70


@app.command(cls=Command, epilog=EXAMPLES)
def open(
    number: Annotated[int, typer.Argument(metavar="N", help="The source's number.")] = 1,
    from_id: Annotated[
        int | None, typer.Option("--from", metavar="ID", help="The answer, as `history` lists it.")
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Print the URL instead.")] = False,
) -> None:
    """Open a source of the last answer in the browser."""
    with command() as config, History(config.require()) as history:
        answer_id = history.latest_id() if from_id is None else from_id
        exchange = history.conversation(answer_id)[-1]
        source = _numbered_source(exchange, number)
        if not source.url:
            raise InputError(f"Source {number} has no web address.", _show_hint(exchange))
        if not only_print and open_in_browser(source.url):
            note(f"Opened {one_line(source.title, _LONGEST_QUOTED_TITLE)}.")
        else:
            show(source.url)


def _numbered_source(exchange: Exchange, number: int) -> Source:
    for source in exchange.sources:
        if source.n == number:
            return source
    sources = counted(len(exchange.sources), "source") if exchange.sources else "no sources"
    raise InputError(f"There is no source {number}: answer {exchange.id} has {sources}.", _show_hint(exchange))


def _show_hint(exchange: Exchange) -> str:
    return f"`ask-google history show {exchange.id}` shows that answer."
