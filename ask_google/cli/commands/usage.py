"""The `usage` command shows the month's cost with and without the free searches, and then each day's totals."""

from dataclasses import asdict
from datetime import date, timedelta
from typing import Annotated

import typer

from ask_google.cli.console import command, counted, show, show_json
from ask_google.cli.options import AsJson, examples
from ask_google.cli.parsing import Command
from ask_google.config.settings import FREE_SEARCHES_PER_MONTH, USD_PER_SEARCH, Settings
from ask_google.store.budget.daily_usage import DailyUsage, total_of
from ask_google.store.budget.search_counter import days_since

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google usage", "ask-google usage --days 365 --json")
_ROW_FORMAT = "{:<10}  {:>9}  {:>8}  {:>12}  {:>13}  {}"


@app.command(cls=Command, epilog=EXAMPLES)
def usage(
    days: Annotated[int, typer.Option(metavar="N", min=1, max=36_500, help="How many days, with today.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Show searches, tokens and estimated cost by day."""
    with command(as_json=as_json) as config:
        _show_usage(config.require(), days, as_json=as_json)


def _show_usage(settings: Settings, days: int, *, as_json: bool) -> None:
    today = date.today()
    first_day = today - timedelta(days=days - 1)
    first_of_month = today.replace(day=1)
    recorded = days_since(settings, min(first_day, first_of_month))
    rows = [row for row in recorded if row.day >= first_day.isoformat()]
    # The month's figures cover the whole month, however few days the table has.
    month_rows = [row for row in recorded if row.day >= first_of_month.isoformat()]
    if as_json:
        show_json(_usage_object(rows, month_rows, settings))
    else:
        lines = [*_month_lines(month_rows), "", *_table_lines(rows), "", *_closing_lines(rows, settings)]
        show("\n".join(lines))


def _usage_object(rows: list[DailyUsage], month_rows: list[DailyUsage], settings: Settings) -> dict[str, object]:
    return {
        "month": {
            "searches": total_of(month_rows).searches,
            "assumed_searches": total_of(month_rows).assumed_searches,
            "free_searches": FREE_SEARCHES_PER_MONTH,
            "likely_bill_usd": _bill_usd(month_rows, free_searches=FREE_SEARCHES_PER_MONTH),
            "list_price_usd": _bill_usd(month_rows, free_searches=0),
        },
        "days": [_row_object(row) for row in rows],
        "total": _row_object(total_of(rows)),
        "daily_search_limit": settings.daily_search_limit,
        "monthly_search_limit": settings.monthly_search_limit,
    }


def _row_object(row: DailyUsage) -> dict[str, object]:
    fields = asdict(row)
    # The stored cost leaves out the assumed searches, but the printed one has to match the printed count.
    fields["cost_usd"] = row.list_price_usd
    return fields


def _month_lines(month_rows: list[DailyUsage]) -> list[str]:
    month = total_of(month_rows)
    searches = counted(month.searches, "search", "searches")
    list_price = _bill_usd(month_rows, free_searches=0)
    with_allowance = _bill_usd(month_rows, free_searches=FREE_SEARCHES_PER_MONTH)
    unpriced = _unpriced_note(month)

    lines = [f"This month: {searches}, and ${list_price:,.2f} at list price{unpriced}."]
    # The guess can be most of the price, above all on a day when release 0.3.0 assumed 11 for each failed request.
    if month.assumed_searches:
        lines.append(_assumed_price_line(month.assumed_searches))
    lines.append(
        f"With Google's {FREE_SEARCHES_PER_MONTH:,} free searches a month, "
        f"the bill would be ${with_allowance:,.2f}{unpriced}. Prepay accounts may get none."
    )
    lines.append("This counts only this machine; others that use the same Google project share any free searches.")
    return lines


def _assumed_price_line(count: int) -> str:
    searches = counted(count, "assumed search", "assumed searches")
    return f"Of that, ${count * USD_PER_SEARCH:,.2f} is for {searches}, which Google may not have billed."


def _table_lines(rows: list[DailyUsage]) -> list[str]:
    lines = [_ROW_FORMAT.format("Day", "Questions", "Searches", "Input tokens", "Output tokens", "List price")]
    for row in (*rows, total_of(rows)):
        counts = [f"{count:,}" for count in (row.questions, row.searches, row.input_tokens, row.output_tokens)]
        price = f"${row.list_price_usd:,.3f}{_unpriced_note(row)}"
        lines.append(_ROW_FORMAT.format(row.day, *counts, price))
    return lines


def _closing_lines(rows: list[DailyUsage], settings: Settings) -> list[str]:
    lines = []
    assumed = total_of(rows).assumed_searches
    if assumed:
        verb = "is" if assumed == 1 else "are"
        lines.append(f"{assumed:,} of these searches {verb} assumed, because Google gave no count.")
    lines.append(_limit_line("Daily", settings.daily_search_limit))
    lines.append(_limit_line("Monthly", settings.monthly_search_limit))
    return lines


def _limit_line(period: str, limit: int) -> str:
    amount = f"{limit:,}" if limit else "none"
    return f"{period} search limit: {amount}"


def _unpriced_note(row: DailyUsage) -> str:
    return f" + {row.unpriced_questions} of unknown price" if row.unpriced_questions else ""


def _bill_usd(rows: list[DailyUsage], *, free_searches: int) -> float:
    """Return the price of these days' tokens, and of their searches beyond the free ones."""
    tokens_usd = 0.0
    for row in rows:
        # Only a day's whole price is stored, so that of its tokens is what remains without the searches.
        searches_usd = row.searches * USD_PER_SEARCH
        # A question of unknown price adds searches but no cost, so the difference can be negative.
        tokens_usd += max(row.list_price_usd - searches_usd, 0)
    billed_searches = max(total_of(rows).searches - free_searches, 0)
    return round(tokens_usd + billed_searches * USD_PER_SEARCH, 6)
