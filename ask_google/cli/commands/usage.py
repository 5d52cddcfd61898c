"""`usage`: searches, tokens and estimated cost by day."""

from datetime import date, timedelta
from typing import Annotated

import typer

from ask_google.cli.console import command, show, show_json
from ask_google.cli.options import AsJson, examples
from ask_google.cli.parsing import Command
from ask_google.config.settings import Settings
from ask_google.store.spending import days_since, total_of

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google usage", "ask-google usage --days 365 --json")


@app.command(cls=Command, epilog=EXAMPLES)
def usage(
    days: Annotated[int, typer.Option(metavar="N", min=1, max=36_500, help="How many days, with today.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Show searches, tokens and estimated cost by day."""
    with command(as_json=as_json) as config:
        _show_usage(config.require(), days, as_json=as_json)


_ROW = "{:<10}  {:>9}  {:>8}  {:>12}  {:>13}  {}"


def _show_usage(settings: Settings, days: int, *, as_json: bool) -> None:
    rows = days_since(settings, date.today() - timedelta(days=days - 1))
    total = total_of(rows)
    limit = settings.daily_search_limit
    if as_json:
        show_json({"days": [vars(row) for row in rows], "total": vars(total), "daily_search_limit": limit})
        return
    lines = [_ROW.format("Day", "Questions", "Searches", "Input tokens", "Output tokens", "Estimated cost")]
    for row in (*rows, total):
        unknown = f" + {row.unpriced_questions} of unknown price" if row.unpriced_questions else ""
        counts = (row.questions, row.searches, row.input_tokens, row.output_tokens)
        lines.append(_ROW.format(row.day, *(f"{n:,}" for n in counts), f"${row.cost_usd:,.3f}{unknown}"))
    show("\n".join([*lines, f"\nDaily search limit: {limit or 'none'}"]))
