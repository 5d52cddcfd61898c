"""What a run is likely to spend, before it starts."""

from statistics import fmean
from typing import NamedTuple

from ask_google.batch.input.rows import Row
from ask_google.batch.run import BatchRun
from ask_google.errors import InputError
from ask_google.store.budget.limits import Budget

_MOST_PRICED_ROWS = 50  # Pricing every row of a large batch would take seconds.
_CONSENT_ABOVE_USD = 1
_CONSENT_ABOVE_ROWS = 20  # This many cost about as much. It is the limit if the model's price is unknown.


class Shortfall(NamedTuple):
    """A run's likely need of searches, where that is more than a search limit has left."""

    rows: int
    searches: int
    budget: Budget


def shortfall(run: BatchRun) -> Shortfall | None:
    """Return what a run needs and what is left, or None if it is likely to fit the search limits."""
    rows = len(run.rows_to_search)
    searches = rows * run.pipeline.likely_searches
    if not searches:
        return None
    budget = run.pipeline.search_budget()
    if budget is None or searches <= budget.left:
        return None
    return Shortfall(rows, searches, budget)


def likely_cost(run: BatchRun) -> float | None:
    """Return a run's likely cost in US dollars at list price, or None if the model's price is unknown."""
    rows = run.rows_to_search  # An extraction alone costs next to nothing.
    if not rows:
        return 0.0
    step = len(rows) // _MOST_PRICED_ROWS + 1
    costs = []
    for row in rows[::step]:
        cost = _likely_row_cost(run, row)
        if cost is None:
            return None
        costs.append(cost)
    return fmean(costs) * len(rows)


def needs_consent(run: BatchRun, cost_usd: float | None) -> bool:
    """Return whether a run costs enough that the user should confirm it."""
    if cost_usd is None:
        return len(run.rows) > _CONSENT_ABOVE_ROWS
    return cost_usd > _CONSENT_ABOVE_USD


def _likely_row_cost(run: BatchRun, row: Row) -> float | None:
    try:
        return run.pipeline.likely_cost(run.question_of(row))
    except InputError:  # A row that is refused is free.
        return 0.0
