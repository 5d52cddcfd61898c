"""What `usage` does. It loads only when `usage` runs."""

from contextlib import closing
from datetime import date, timedelta

from ask_google.cli.console import show, show_json
from ask_google.config.settings import Settings
from ask_google.store.database import Store
from ask_google.store.spending import days_since, total_of

_ROW = "{:<10}  {:>9}  {:>8}  {:>12}  {:>13}  {}"


def show_usage(settings: Settings, days: int, *, as_json: bool) -> None:
    with closing(Store(settings)) as store:
        rows = days_since(store, date.today() - timedelta(days=days - 1))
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
