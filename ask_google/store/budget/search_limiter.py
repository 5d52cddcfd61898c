"""Lets a process's questions reserve searches under the limits that every process shares, and record their cost."""

import asyncio
from collections import deque
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import NamedTuple

from ask_google.config.settings import Settings
from ask_google.models import Usage
from ask_google.store.budget.daily_usage import DailyUsage
from ask_google.store.budget.limits import SEARCHES_PER_REQUEST
from ask_google.store.budget.pending import OpenSearches
from ask_google.store.budget.search_counter import SearchCounter, has_room
from ask_google.store.database import EXPIRE_EVERY_S
from ask_google.system.concurrency import Worker

_POLL_S = 0.05
# A request may start while a single search is left, although it reserves more, so that a limit can be used up.
_SEARCHES_NEEDED_TO_START = 1


@dataclass(eq=False)
class Reservation:
    """Identifies one question to the `SearchLimiter`, which keeps the count of that question's searches."""

    # A failing store never costs an answer, so its errors are collected here for the answer to carry.
    warnings: list[str] = field(default_factory=list)


class _EndedQuestion(NamedTuple):
    reservation: Reservation
    usage: DailyUsage


class SearchLimiter:
    """Keeps the questions of one event loop within the search limits.

    A question calls `reserve` before each request, and `wait_to_reserve` if that finds no room. It calls `note_spent`
    as it learns of searches, and `record_usage` when it ends.
    """

    def __init__(self, settings: Settings) -> None:
        # A locked file must not block the event loop, so only this thread uses `_counter` and `_open_questions`.
        self._worker = Worker()
        self._counter = SearchCounter(settings)
        self._open_questions: dict[Reservation, OpenSearches] = {}
        self._ended_questions: deque[_EndedQuestion] = deque()
        # The questions that wait for room queue on this lock, so that only the first of them polls the files.
        self._waiting_line = asyncio.Lock()
        self._publishing_tasks: set[asyncio.Task[None]] = set()
        self.warnings: list[str] = []  # Each way in which the files have failed so far is listed once.

    async def raise_at_limit(self) -> None:
        """Raise a `QuotaError` if a limit has been reached. This reserves nothing."""
        budget = await self._worker.run(lambda: self._counter.budget(self._all_open_searches()))
        if budget:
            budget.raise_if_spent()

    async def reserve(self, reservation: Reservation, *, spent: int, in_flight: int, assumed: int = 0) -> bool:
        """Reserve searches for one more request of a question, and return whether there was room.

        The question has made `spent` searches so far, of which `assumed` were not reported, and has `in_flight`
        requests open. False means that only other requests are in the way, so that waiting may help. If a limit has
        been reached, this raises a `QuotaError`.
        """
        searches = OpenSearches(spent=spent, reserved=in_flight * SEARCHES_PER_REQUEST, assumed=assumed)
        # The questions that are already waiting go first.
        may_reserve = not self._waiting_line.locked()
        return await self._worker.run(partial(self._try_to_reserve, reservation, searches, may_reserve=may_reserve))

    async def wait_to_reserve(self, reservation: Reservation, *, spent: int, assumed: int = 0) -> None:
        """Wait until there is room for the request of a question that has no other open, and reserve its searches."""
        searches = OpenSearches(spent=spent, assumed=assumed)
        try_to_reserve = partial(self._try_to_reserve, reservation, searches, may_reserve=True)
        async with self._waiting_line:
            # This has to poll, because it may be another process that makes room.
            while not await self._worker.run(try_to_reserve):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_S)

    def note_spent(self, reservation: Reservation, spent: int) -> None:
        """Publish an open question's spent searches in the background, so that they still count after a kill."""
        task = asyncio.create_task(self._worker.run(partial(self._publish_spent, reservation, spent)))
        self._publishing_tasks.add(task)
        task.add_done_callback(self._publishing_tasks.discard)

    async def record_usage(self, reservation: Reservation, usage: Usage, *, questions: int, assumed: int = 0) -> None:
        """Replace an ended question's reservation by the usage that Google reported, plus `assumed` searches."""
        today = date.today().isoformat()
        daily_usage = DailyUsage.from_usage(today, usage, questions=questions, assumed_searches=assumed)
        self._ended_questions.append(_EndedQuestion(reservation, daily_usage))
        await self._worker.run(self._record_ended_questions)

    async def keep_expiring(self) -> None:
        """Erase expired history at intervals until cancelled, since a server may sit idle while it expires."""
        while True:
            await asyncio.sleep(EXPIRE_EVERY_S + 1)
            await self._worker.run(self._counter.expire_history)

    async def close(self) -> None:
        """Finish the writes that are under way, and close the files."""
        await asyncio.gather(*self._publishing_tasks)
        await self._worker.run(self._counter.close)
        self._worker.stop()

    # The methods below run in the worker's thread.

    def _all_open_searches(self) -> OpenSearches:
        return OpenSearches(
            spent=sum(searches.spent for searches in self._open_questions.values()),
            reserved=sum(searches.reserved for searches in self._open_questions.values()),
            assumed=sum(searches.assumed for searches in self._open_questions.values()),
        )

    def _try_to_reserve(self, reservation: Reservation, searches: OpenSearches, *, may_reserve: bool) -> bool:
        """Publish a question's present searches, and reserve those of one more request if allowed and possible."""
        self._open_questions[reservation] = searches
        extra = SEARCHES_PER_REQUEST if may_reserve else 0
        budget = self._counter.reserve(self._all_open_searches(), extra, if_left=_SEARCHES_NEEDED_TO_START)
        if may_reserve and has_room(budget, _SEARCHES_NEEDED_TO_START):
            self._open_questions[reservation] = searches.plus_reserved(extra)
            return True

        if not searches.total:
            # Thousands of questions may be waiting, and every sum would have to go through them.
            del self._open_questions[reservation]
        if budget:
            budget.raise_if_spent()
        return False

    def _publish_spent(self, reservation: Reservation, spent: int) -> None:
        searches = self._open_questions.get(reservation)
        if searches is not None and spent > searches.spent:
            self._open_questions[reservation] = replace(searches, spent=spent)
            self._counter.publish(self._all_open_searches())

    def _record_ended_questions(self) -> None:
        """Move the searches of all the questions that have ended by now into the store, in one commit."""
        # The event loop may append more meanwhile, and a later call takes those.
        ended = [self._ended_questions.popleft() for _ in range(len(self._ended_questions))]
        if not ended:
            return
        released = [self._open_questions.pop(question.reservation, OpenSearches()) for question in ended]
        still_open = self._all_open_searches()

        if any(searches.spent for searches in released):
            # For a moment these searches will be in both files. Counted twice as spent, they could get another
            # question refused, so they are first marked as reserved, which only makes it wait.
            released_total = sum(searches.total for searches in released)
            self._counter.publish(still_open.plus_reserved(released_total))
        self._counter.record([question.usage for question in ended])
        self._counter.publish(still_open)

        if warning := self._counter.take_warning():
            if warning not in self.warnings:
                self.warnings.append(warning)
            for question in ended:
                question.reservation.warnings.append(warning)
