"""Each day's totals."""

import sqlite3
from dataclasses import dataclass, fields
from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import Self

from ask_google.config.settings import USD_PER_SEARCH
from ask_google.models import Usage
from ask_google.store.database import has_table

_ADD = """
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


@dataclass(frozen=True)
class DailyUsage:
    day: str
    questions: int = 0
    searches: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0  # of the questions whose price is known
    unpriced_questions: int = 0
    assumed_searches: int = 0  # the part of `searches` that Google never reported, and that `cost_usd` leaves out

    @property
    def list_price_usd(self) -> float:
        """The list price of the tokens and of all the searches, the assumed ones included."""
        return self.cost_usd + self.assumed_searches * USD_PER_SEARCH

    @classmethod
    def today(cls, usage: Usage, questions: int, assumed_searches: int = 0) -> Self:
        counts = (questions, usage.searches + assumed_searches, usage.input_tokens, usage.output_tokens)
        unpriced = questions if usage.cost_usd is None else 0
        return cls(date.today().isoformat(), *counts, usage.cost_usd or 0, unpriced, assumed_searches)

    @classmethod
    def assumed(cls, day: str, searches: int) -> Self:
        return cls(day, searches=searches, assumed_searches=searches)


def add_day(connection: sqlite3.Connection, day: DailyUsage) -> None:
    if day != DailyUsage(day.day):
        connection.execute(_ADD, vars(day))
    if day.assumed_searches:
        add_assumed(connection, day.day, day.assumed_searches)


def add_assumed(connection: sqlite3.Connection, day: str, searches: int) -> int | None:
    """They count as spent for as long as their row stays. Returns its id."""
    return connection.execute("INSERT INTO reservations VALUES (NULL, ?, 0, ?, 0, 0)", [day, searches]).lastrowid


def read_days(connection: sqlite3.Connection, first: date) -> list[DailyUsage]:
    """A day may come more than once. The file need not have had its migrations."""
    days, since = [], [first.isoformat()]
    if has_table(connection, "spending"):
        days += [DailyUsage(*row[:7]) for row in connection.execute("SELECT * FROM spending WHERE day >= ?", since)]
    if has_table(connection, "reservations"):
        query = "SELECT day, sum(spent + reserved) FROM reservations WHERE day >= ? GROUP BY day"
        days += [DailyUsage.assumed(*row) for row in connection.execute(query, since)]
    return days


def total_of(days: list[DailyUsage], name: str = "total") -> DailyUsage:
    return DailyUsage(name, *(sum(getattr(day, each.name) for day in days) for each in fields(DailyUsage)[1:]))


def merged_by_day(days: list[DailyUsage]) -> list[DailyUsage]:
    by_name = attrgetter("day")
    return [total_of(list(group), name) for name, group in groupby(sorted(days, key=by_name), by_name)]
