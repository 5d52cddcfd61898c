"""Lets a process's questions reserve searches under the limits that every process shares, and record their cost."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from ask_google.config.settings import Settings
from ask_google.models import Usage
from ask_google.store.budget.daily_usage import DailyUsage
from ask_google.store.budget.limits import SEARCHES_PER_REQUEST
from ask_google.store.budget.pending import OpenSearches
from ask_google.store.budget.search_counter import SearchCounter
from ask_google.store.database import EXPIRE_EVERY_S
from ask_google.system.concurrency import Worker

_POLL_S = 0.05


@dataclass(eq=False)
class Reservation:
    """One question's claim on the limits."""

    warnings: list[str] = field(default_factory=list)  # a store that fails never costs an answer


class SearchLimiter:
    def __init__(self, settings: Settings) -> None:
        self._counter = SearchCounter(settings)
        self._worker = Worker()  # a locked file must not block the event loop
        self._waiters = asyncio.Lock()  # of the questions that wait for room, the first polls
        self._open: dict[Reservation, OpenSearches] = {}  # only the worker uses it
        self._ended: deque[tuple[Reservation, DailyUsage]] = deque()
        self._publishing: set[asyncio.Task[None]] = set()
        self.warnings: dict[str, None] = {}

    async def raise_at_limit(self) -> None:
        if budget := await self._worker.run(lambda: self._counter.budget(self._open_searches())):
            budget.raise_if_spent()

    async def reserve(self, reservation: Reservation, *, spent: int, in_flight: int) -> bool:
        """Claim searches for one more request. False if only other requests are in the way; raises at a limit."""
        more = 0 if self._waiters.locked() else SEARCHES_PER_REQUEST  # those who wait go first
        own = OpenSearches(spent, in_flight * SEARCHES_PER_REQUEST)
        return await self._worker.run(lambda: self._reserve(reservation, own, more))

    async def wait_to_reserve(self, reservation: Reservation, *, spent: int) -> None:
        async with self._waiters:
            while not await self._worker.run(  # noqa: ASYNC110 (it waits for other processes too)
                lambda: self._reserve(reservation, OpenSearches(spent), SEARCHES_PER_REQUEST)
            ):
                await asyncio.sleep(_POLL_S)

    def note_spent(self, reservation: Reservation, spent: int) -> None:
        """Publish an open question's spent searches in the background, so that they still count after a kill."""
        task = asyncio.create_task(self._worker.run(lambda: self._publish_spent(reservation, spent)))
        self._publishing.add(task)
        task.add_done_callback(self._publishing.discard)

    async def record_usage(self, reservation: Reservation, usage: Usage, *, questions: int, assumed: int = 0) -> None:
        self._ended.append((reservation, DailyUsage.today(usage, questions, assumed)))
        await self._worker.run(self._record_ended)

    async def keep_expiring(self) -> None:
        """For a server, which may sit idle while the history's 30 days run out."""
        while True:
            await asyncio.sleep(EXPIRE_EVERY_S + 1)
            await self._worker.run(self._counter.expire_history)

    async def close(self) -> None:
        await asyncio.gather(*self._publishing)
        await self._worker.run(self._counter.close)
        self._worker.stop()

    def _open_searches(self) -> OpenSearches:
        return OpenSearches(*map(sum, zip(*self._open.values(), strict=True)))

    def _reserve(self, reservation: Reservation, own: OpenSearches, more: int) -> bool:
        self._open[reservation] = own
        budget = self._counter.reserve(self._open_searches(), more, needed=1)
        if more and (not budget or budget.left):
            self._open[reservation] = OpenSearches(own.spent, own.reserved + more)
            return True
        if not any(own):
            del self._open[reservation]  # there may be thousands that wait
        if budget:
            budget.raise_if_spent()
        return False

    def _publish_spent(self, reservation: Reservation, spent: int) -> None:
        searches = self._open.get(reservation)
        if searches and spent > searches.spent:
            self._open[reservation] = searches._replace(spent=spent)
            self._counter.publish(self._open_searches())

    def _record_ended(self) -> None:
        """All the questions that have ended by now share one commit."""
        ended = dict(self._ended.popleft() for _ in range(len(self._ended)))
        if not ended:
            return
        searches = [self._open.pop(reservation, OpenSearches()) for reservation in ended]
        rest = self._open_searches()
        if any(each.spent for each in searches):
            # For a moment both files will have them. As reserved they make others wait; as spent they could refuse.
            self._counter.publish(OpenSearches(rest.spent, rest.reserved + sum(map(sum, searches))))
        self._counter.record(list(ended.values()))
        self._counter.publish(rest)
        if warning := self._counter.take_warning():
            self.warnings[warning] = None
            for reservation in ended:
                reservation.warnings.append(warning)
