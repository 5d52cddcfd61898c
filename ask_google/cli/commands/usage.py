"""`usage`: the month's searches and likely bill, then searches, tokens and list price by day."""

from datetime import date, timedelta
from typing import Annotated

import typer

from ask_google.cli.console import command, show, show_json
from ask_google.cli.options import AsJson, examples
from ask_google.cli.parsing import Command
from ask_google.config.settings import FREE_SEARCHES_PER_MONTH, USD_PER_SEARCH, Settings
from ask_google.store.budget.daily_usage import Day, total_of
from ask_google.store.budget.search_counter import days_since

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
    today = date.today()
    first, first_of_month = today - timedelta(days=days - 1), today.replace(day=1)
    recorded = days_since(settings, min(first, first_of_month))
    rows = [row for row in recorded if row.day >= first.isoformat()]
    month_rows = [row for row in recorded if row.day >= first_of_month.isoformat()]
    total, month, bill_usd = total_of(rows), total_of(month_rows), _likely_bill_usd(month_rows)
    limits = {"daily": settings.daily_search_limit, "monthly": settings.monthly_search_limit}
    if as_json:
        summary = {"searches": month.searches, "free_searches": FREE_SEARCHES_PER_MONTH, "likely_bill_usd": bill_usd}
        tables = {"month": summary, "days": [_row_object(row) for row in rows], "total": _row_object(total)}
        show_json(tables | {f"{period}_search_limit": limit for period, limit in limits.items()})
        return
    lines = [
        f"This month: {month.searches:,} of Google's {FREE_SEARCHES_PER_MONTH:,} free searches, "
        f"and a likely bill of ${bill_usd:,.2f}{_unpriced(month)}.",
        "This counts only this machine; others that use the same Google project share the free searches.\n",
        _ROW.format("Day", "Questions", "Searches", "Input tokens", "Output tokens", "List price"),
    ]
    for row in (*rows, total):
        counts = (row.questions, row.searches, row.input_tokens, row.output_tokens)
        lines.append(_ROW.format(row.day, *(f"{n:,}" for n in counts), f"${row.list_price_usd:,.3f}{_unpriced(row)}"))
    lines.append("")
    if total.assumed_searches:
        lines.append(f"{total.assumed_searches:,} of these searches are assumed, since Google never reported them.")
    lines += [f"{period.title()} search limit: {f'{limit:,}' if limit else 'none'}" for period, limit in limits.items()]
    show("\n".join(lines))


def _row_object(row: Day) -> dict[str, object]:
    return vars(row) | {"cost_usd": row.list_price_usd}


def _unpriced(row: Day) -> str:
    return f" + {row.unpriced_questions} of unknown price" if row.unpriced_questions else ""


def _likely_bill_usd(month: list[Day]) -> float:
    """The tokens, and the searches past the free ones."""
    tokens_usd = sum(max(row.cost_usd - (row.searches - row.assumed_searches) * USD_PER_SEARCH, 0) for row in month)
    return round(tokens_usd + max(total_of(month).searches - FREE_SEARCHES_PER_MONTH, 0) * USD_PER_SEARCH, 6)
