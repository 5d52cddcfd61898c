"""Each day's totals of questions, searches, tokens and cost, and the two tables that hold them.

What Google reported is in the `spending` table, and the searches that are only assumed are in `reservations`. That
table's name and its `reserved` column date from release 0.2; the searches that open requests reserve are not in it.
"""

import sqlite3
from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import date
from typing import Self

from ask_google.config.settings import USD_PER_SEARCH
from ask_google.models import Usage
from ask_google.store.database import has_table

_ADD_SPENDING = """
INSERT INTO spending VALUES (
    :day, :questions, :searches - :assumed_searches, :input_tokens, :output_tokens, :cost_usd, :unpriced_questions
) ON CONFLICT (day) DO UPDATE SET
    questions = questions + excluded.questions,
    searches = searches + excluded.searches,
    input_tokens = input_tokens + excluded.input_tokens,
    output_tokens = output_tokens + excluded.output_tokens,
    cost_usd = cost_usd + excluded.cost_usd,
    unpriced_questions = unpriced_questions + excluded.unpriced_questions
"""
_SELECT_SPENDING = """
SELECT day, questions, searches, input_tokens, output_tokens, cost_usd, unpriced_questions FROM spending WHERE day >= ?
"""
_ADD_ASSUMED = "INSERT INTO reservations (day, spent, reserved, pid, expires_at) VALUES (?, 0, ?, 0, 0)"
_SELECT_ASSUMED = "SELECT day, sum(spent + reserved) FROM reservations WHERE day >= ? GROUP BY day"


@dataclass(frozen=True)
class DailyUsage:
    """What was used on one day, which is a local date such as "2027-03-15". `usage --json` prints these fields."""

    day: str
    questions: int = 0
    searches: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0  # It leaves out the assumed searches, and the questions whose price is unknown.
    unpriced_questions: int = 0
    assumed_searches: int = 0  # This is the part of `searches` that Google never reported.

    @property
    def list_price_usd(self) -> float:
        """The list price of the tokens and of all the searches, the assumed ones included."""
        return self.cost_usd + self.assumed_searches * USD_PER_SEARCH

    @property
    def is_empty(self) -> bool:
        """Whether nothing at all was used."""
        return self == DailyUsage(self.day)

    @classmethod
    def from_usage(cls, day: str, reported: Usage, *, questions: int, assumed_searches: int = 0) -> Self:
        """Return the usage that Google reported for some questions, with any assumed searches on top of it."""
        is_unpriced = reported.cost_usd is None
        return cls(
            day=day,
            questions=questions,
            searches=reported.searches + assumed_searches,
            input_tokens=reported.input_tokens,
            output_tokens=reported.output_tokens,
            cost_usd=reported.cost_usd or 0,
            unpriced_questions=questions if is_unpriced else 0,
            assumed_searches=assumed_searches,
        )

    @classmethod
    def assumed(cls, day: str, searches: int) -> Self:
        """Return a usage that consists only of assumed searches."""
        return cls(day, searches=searches, assumed_searches=searches)

    @classmethod
    def so_far_today(cls, searches: int, *, assumed_searches: int = 0) -> Self:
        """Return the usage of questions that are still open, of which only the searches are known."""
        reported_usd = (searches - assumed_searches) * USD_PER_SEARCH
        today = date.today().isoformat()
        return cls(today, searches=searches, cost_usd=reported_usd, assumed_searches=assumed_searches)


def add_usage(connection: sqlite3.Connection, usage: DailyUsage) -> None:
    """Add this usage to the totals of its day."""
    connection.execute(_ADD_SPENDING, asdict(usage))
    if usage.assumed_searches:
        add_assumed_searches(connection, usage.day, usage.assumed_searches)


def add_assumed_searches(connection: sqlite3.Connection, day: str, searches: int) -> int | None:
    """Add a row of searches that count as spent for as long as the row exists, and return its id."""
    return connection.execute(_ADD_ASSUMED, [day, searches]).lastrowid


def read_days(connection: sqlite3.Connection, first_day: date) -> list[DailyUsage]:
    """Return the usage from `first_day` on. A day's reported and assumed searches come as separate items."""
    days = []
    # A table can be missing, because the file need not have had its migrations yet.
    if has_table(connection, "spending"):
        for row in connection.execute(_SELECT_SPENDING, [first_day.isoformat()]):
            days.append(DailyUsage(*row))
    if has_table(connection, "reservations"):
        for day, searches in connection.execute(_SELECT_ASSUMED, [first_day.isoformat()]):
            days.append(DailyUsage.assumed(day, searches))
    return days


def total_of(days: list[DailyUsage], label: str = "total") -> DailyUsage:
    """Return the sum of these days, with `label` in place of a date."""
    return DailyUsage(
        day=label,
        questions=sum(usage.questions for usage in days),
        searches=sum(usage.searches for usage in days),
        input_tokens=sum(usage.input_tokens for usage in days),
        output_tokens=sum(usage.output_tokens for usage in days),
        cost_usd=sum(usage.cost_usd for usage in days),
        unpriced_questions=sum(usage.unpriced_questions for usage in days),
        assumed_searches=sum(usage.assumed_searches for usage in days),
    )


def merged_by_day(days: list[DailyUsage]) -> list[DailyUsage]:
    """Return one total for each date, oldest first."""
    by_day: dict[str, list[DailyUsage]] = defaultdict(list)
    for usage in days:
        by_day[usage.day].append(usage)
    return [total_of(by_day[day], label=day) for day in sorted(by_day)]
