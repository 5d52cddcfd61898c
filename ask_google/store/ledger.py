"""What was spent each day, and the daily search limit that every process shares."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import NamedTuple

from ask_google.config.settings import Settings
from ask_google.errors import QuotaError
from ask_google.models import Usage
from ask_google.store.database import Store, StoreError

_ADD = """
INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (day) DO UPDATE SET
    questions = questions + excluded.questions,
    searches = searches + excluded.searches,
    input_tokens = input_tokens + excluded.input_tokens,
    output_tokens = output_tokens + excluded.output_tokens,
    cost_usd = cost_usd + excluded.cost_usd,
    unpriced_questions = unpriced_questions + excluded.unpriced_questions
"""


class Day(NamedTuple):
    day: str
    questions: int
    searches: int
    input_tokens: int
    output_tokens: int
    cost_usd: float  # of the questions whose price is known
    unpriced_questions: int


def days_since(store: Store, first: date) -> list[Day]:
    with store.connection() as connection:
        rows = connection.execute("SELECT * FROM spending WHERE day >= ? ORDER BY day", [first.isoformat()])
        return [Day(*row) for row in rows]


class Ledger:
    """Each method returns warnings: a store that fails never costs an answer."""

    def __init__(self, settings: Settings) -> None:
        self._limit = settings.daily_search_limit
        self._store = Store(settings)
        self._thread = ThreadPoolExecutor(1)  # a locked file must not block the event loop
        self._unsaved: list[Day] = []  # still counted against the limit, and saved when the store is back

    async def check_limit(self) -> list[str]:
        return await asyncio.wrap_future(self._thread.submit(self._check_limit)) if self._limit else []

    async def record(self, usage: Usage) -> list[str]:
        day = Day(
            date.today().isoformat(),
            1,
            usage.searches,
            usage.input_tokens,
            usage.output_tokens,
            usage.cost_usd or 0,
            usage.cost_usd is None,
        )
        # Shielded, because a cancelled call has spent the money all the same.
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._record, day)))

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._store.close))
        self._thread.shutdown(wait=False)

    def _check_limit(self) -> list[str]:
        today, warnings = date.today(), []
        try:
            saved = days_since(self._store, today)
        except StoreError as error:
            saved, warnings = [], [_warning(error)]
        searches = sum(day.searches for day in (*saved, *self._unsaved) if day.day == today.isoformat())
        if searches >= self._limit:
            raise QuotaError(
                f"Today's {searches} searches have reached the daily limit of {self._limit}.",
                "Raise ASK_GOOGLE_DAILY_SEARCH_LIMIT in the environment or ~/.env (0 is no limit), or wait "
                "until midnight.",
                code="DAILY_LIMIT",
            )
        return warnings

    def _record(self, day: Day) -> list[str]:
        self._unsaved.append(day)
        try:
            with self._store.connection() as connection:
                while self._unsaved:
                    connection.execute(_ADD, self._unsaved[-1])
                    self._unsaved.pop()
        except StoreError as error:
            return [_warning(error)]
        return []


def _warning(error: StoreError) -> str:
    return f"{error.message} Spending may go unrecorded."
