"""`usage`: searches, tokens and estimated cost by day."""

from typing import Annotated

import typer

from ask_google.cli.console import command
from ask_google.cli.options import AsJson, examples

EXAMPLES = examples("ask-google usage", "ask-google usage --days 365 --json")


def usage(
    days: Annotated[int, typer.Option(metavar="N", min=1, max=36_500, help="How many days, with today.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Show searches, tokens and estimated cost by day."""
    with command(as_json=as_json) as config:
        from ask_google.cli.commands.usage_work import show_usage

        show_usage(config.require(), days, as_json=as_json)
