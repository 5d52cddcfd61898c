"""What a run is likely to spend, before it starts."""

from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

from ask_google.batch.run import BatchRun
from ask_google.errors import InputError
from ask_google.store.budget.limits import Budget

_SAMPLE_ROWS = 50  # pricing every row of a large batch would take seconds
_CONSENT_ABOVE_USD = 1
_CONSENT_ABOVE_ROWS = 20  # about as much, for a model whose price is unknown


class Shortfall(NamedTuple):
    rows: int
    searches: int  # that they are likely to need
    budget: Budget


def shortfall(run: BatchRun) -> Shortfall | None:
    """None if the run is likely to fit the search limits."""
    rows = len(run.rows) - len(run.prose)
    searches = rows * run.pipeline.likely_searches
    budget = run.pipeline.search_budget() if searches else None
    return Shortfall(rows, searches, budget) if budget and searches > budget.left else None


def likely_cost(run: BatchRun) -> float | None:
    """In US dollars, or None if the model's price is unknown. An extraction alone costs next to nothing."""
    rows = [row for row in run.rows if row.number not in run.prose]
    costs: list[float | None] = []
    for row in rows[:: len(rows) // _SAMPLE_ROWS + 1]:
        costs.append(0)
        with suppress(InputError):  # a row that is refused is free
            costs[-1] = run.pipeline.likely_cost(run.pipeline.intake.add_text(run.question, row.question))
    return None if None in costs else fmean([cost or 0 for cost in costs] or [0]) * len(rows)


def needs_consent(run: BatchRun, cost_usd: float | None) -> bool:
    return len(run.rows) > _CONSENT_ABOVE_ROWS if cost_usd is None else cost_usd > _CONSENT_ABOVE_USD
