"""Decides how many searches a request counts as (the likely number, not the worst), and records the cost."""

import asyncio
from typing import NamedTuple

from ask_google.config.settings import LIKELY_SEARCHES, USD_PER_SEARCH
from ask_google.engines.protocol import Draft, Engine
from ask_google.models import Usage
from ask_google.store.budget.search_limiter import Reservation, SearchLimiter


class Bill(NamedTuple):
    """The searches that one request counts as: those that it reported, and any assumed in addition."""

    draft: Draft
    reported: int = 0
    assumed: int = 0

    @property
    def searches(self) -> int:
        return self.reported + self.assumed

    @property
    def is_free(self) -> bool:
        return self.searches == 0 and not any(self.draft.tokens)


def bill_for(draft: Draft) -> Bill:
    """Return what a request counts as, given as much of its reply as has arrived."""
    reported = len(draft.distinct_queries)
    # The model searches before it writes, so the list of queries is complete once the text has begun.
    if reported and (draft.has_text or draft.ended):
        return Bill(draft, reported)

    has_searched = draft.searches > 0
    # Google finishes, and bills, a request that we do not read to its end.
    is_unfinished = draft.may_be_billed and not draft.ended
    if has_searched or is_unfinished:
        return Bill(draft, reported, assumed=max(LIKELY_SEARCHES - reported, 0))
    return Bill(draft)


class UsageRecorder:
    """Prices each question's requests, and writes them to the store. `total` is the usage of every question so far."""

    def __init__(self, engine: Engine, limiter: SearchLimiter) -> None:
        self._engine = engine
        self._limiter = limiter
        self._tasks: set[asyncio.Task[Usage]] = set()
        self.total = Usage()

    async def record(self, reservation: Reservation, bills: list[Bill], *, questions: int) -> Usage:
        """Record one question's bills, and return their usage with the assumed searches included.

        `questions` is 1 if the bills count as a question in the usage report, and otherwise 0.
        """
        if not self._engine.capabilities.is_billed:
            return Usage()
        task = asyncio.create_task(self._record(reservation, bills, questions))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        # A cancelled question has spent the money all the same, so the task outlives it.
        return await asyncio.shield(task)

    async def finish(self) -> None:
        """Wait until the cancelled questions have been recorded too."""
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _record(self, reservation: Reservation, bills: list[Bill], questions: int) -> Usage:
        reported = Usage()
        for bill in bills:
            reported = reported.plus(await self._engine.price(bill.draft, bill.reported))
        assumed = sum(bill.assumed for bill in bills)
        usage = reported.plus(Usage(searches=assumed, cost_usd=assumed * USD_PER_SEARCH))
        self.total = self.total.plus(usage)
        await self._limiter.record_usage(reservation, reported, questions=questions, assumed=assumed)
        return usage
