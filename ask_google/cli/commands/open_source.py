"""`open`: a source of a past answer, in the browser."""

from typing import Annotated

import typer

from ask_google.cli.console import command
from ask_google.cli.options import examples

EXAMPLES = examples("ask-google open 2", "ask-google open 1 --from 12 --print")


def open(
    number: Annotated[int, typer.Argument(metavar="N", help="The source's number.")] = 1,
    from_id: Annotated[
        int | None, typer.Option("--from", metavar="ID", help="The answer, as `history` lists it.")
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Print the URL instead.")] = False,
) -> None:
    """Open a source of this folder's last answer in the browser."""
    with command() as config:
        from ask_google.cli.commands.open_work import run_open

        run_open(config.require(), number, from_id, only_print=only_print)
