"""Each day's totals, and the searches that open questions have claimed."""

import os
import sqlite3
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Self

from ask_google.config.settings import Settings
from ask_google.errors import QuotaError
from ask_google.models import Usage
from ask_google.store.database import Store

_ADD = """
INSERT INTO spending VALUES (
    :day, :questions, :searches, :input_tokens, :output_tokens, :cost_usd, :unpriced_questions
) ON CONFLICT (day) DO UPDATE SET
    questions = questions + excluded.questions,
    searches = searches + excluded.searches,
    input_tokens = input_tokens + excluded.input_tokens,
    output_tokens = output_tokens + excluded.output_tokens,
    cost_usd = cost_usd + excluded.cost_usd,
    unpriced_questions = unpriced_questions + excluded.unpriced_questions
"""
_RESERVATIONS = """
SELECT pid, expires_at < ? AS expired, sum(spent), sum(reserved) FROM reservations
WHERE day = ? AND id IS NOT ? GROUP BY pid, expired
"""


@dataclass(frozen=True)
class Day:
    day: str
    questions: int = 0
    searches: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0  # of the questions whose price is known
    unpriced_questions: int = 0

    @classmethod
    def today(cls, usage: Usage, questions: int) -> Self:
        counts = (questions, usage.searches, usage.input_tokens, usage.output_tokens)
        return cls(date.today().isoformat(), *counts, usage.cost_usd or 0, questions if usage.cost_usd is None else 0)


def add_day(connection: sqlite3.Connection, day: Day) -> None:
    if day != Day(day.day):
        connection.execute(_ADD, vars(day))


def days_since(settings: Settings, first: date) -> list[Day]:
    """With the searches of questions that have not settled, or never will."""
    since = [first.isoformat()]
    with closing(Store(settings)) as store, store.connection() as connection:
        days = {row[0]: Day(*row) for row in connection.execute("SELECT * FROM spending WHERE day >= ?", since)}
        for (name,) in connection.execute("SELECT DISTINCT day FROM reservations WHERE day >= ?", since).fetchall():
            if unsettled := reserved_searches(connection, name)["spent"]:
                day = days.get(name, Day(name))
                days[name] = replace(day, searches=day.searches + unsettled)
    return [days[name] for name in sorted(days)]


def total_of(days: list[Day]) -> Day:
    return Day("total", *(sum(getattr(day, each.name) for day in days) for each in fields(Day)[1:]))


def over_limit(message: str) -> QuotaError:
    hint = "Raise ASK_GOOGLE_DAILY_SEARCH_LIMIT in the environment or ~/.env (0 is no limit), or wait until midnight."
    return QuotaError(message, hint, code="DAILY_LIMIT")


def searches_on(connection: sqlite3.Connection, day: str, *, except_id: int | None = None) -> Counter[str]:
    """The day's `spent` and `reserved` searches, settled or not."""
    (settled,) = connection.execute("SELECT total(searches) FROM spending WHERE day = ?", [day]).fetchone()
    return Counter(spent=int(settled)) + reserved_searches(connection, day, except_id=except_id)


def reserved_searches(connection: sqlite3.Connection, day: str, *, except_id: int | None = None) -> Counter[str]:
    """How many are `spent`, and how many `reserved`. What a killed process had reserved counts as spent."""
    searches: Counter[str] = Counter()
    for pid, expired, spent, reserved in connection.execute(_RESERVATIONS, [time.time(), day, except_id]):
        searches["spent"] += spent
        searches["spent" if expired or _is_gone(pid) else "reserved"] += reserved
    return searches


def _is_gone(pid: int) -> bool:
    if os.name != "posix":  # on Windows the probe would end the process, so there a reservation has to expire
        return False
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
