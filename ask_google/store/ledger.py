"""What was spent each day, and the daily search limit that every process shares."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import TypeVar

from ask_google.config.settings import Settings
from ask_google.models import Usage
from ask_google.store.database import EXPIRE_EVERY_S, Store, StoreError, transaction
from ask_google.store.spending import Day, add_day, over_limit, searches_on

T = TypeVar("T")
SEARCHES_PER_REQUEST = 4
_RECORDING_S = 30  # how long after its deadline a live process may take to settle
_POLL_S = 0.05


@dataclass(eq=False)
class Reservation:
    """One question's claim on the limit. Only the ledger's thread changes it."""

    timeout_s: float
    day: str = field(default_factory=lambda: date.today().isoformat())
    row_id: int | None = None
    spent: int = 0
    reserved: int = 0
    warnings: list[str] = field(default_factory=list)  # a store that fails never costs an answer


class Ledger:
    def __init__(self, settings: Settings) -> None:
        self._limit = settings.daily_search_limit
        self._store = Store(settings)
        self._thread = ThreadPoolExecutor(1)  # a locked file must not block the event loop
        self._queue = asyncio.Lock()  # of the questions that wait for room, one at a time looks
        # While the store cannot be used, the limit still holds within this process.
        self._open: set[Reservation] = set()
        self._unsaved: list[tuple[Day, int | None]] = []
        self.warnings: dict[str, None] = {}

    async def reserve(self, reservation: Reservation, *, spent: int, in_flight: int) -> bool:
        """Claim searches for one more request. False if only reservations are in the way; raises at the limit."""
        return await self._in_thread(lambda: self._reserve(reservation, spent, in_flight))

    async def wait_to_reserve(self, reservation: Reservation, *, spent: int) -> None:
        async with self._queue:
            while not await self.reserve(reservation, spent=spent, in_flight=0):  # noqa: ASYNC110 (other processes)
                await asyncio.sleep(_POLL_S)

    async def record_usage(self, reservation: Reservation, usage: Usage, *, questions: int) -> None:
        await self._in_thread(lambda: self._record_usage(reservation, usage, questions))

    async def keep_expiring(self) -> None:
        """For a server, which may sit idle while the history's 30 days run out."""
        while True:
            await asyncio.sleep(EXPIRE_EVERY_S + 1)
            await self._in_thread(self._touch)

    async def close(self) -> None:
        await self._in_thread(self._store.close)
        self._thread.shutdown(wait=False)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    def _touch(self) -> None:
        with suppress(StoreError), self._store.connection():
            pass

    def _reserve(self, own: Reservation, spent: int, in_flight: int) -> bool:
        own.day, own.spent, own.reserved = date.today().isoformat(), spent, in_flight * SEARCHES_PER_REQUEST
        self._open.add(own)
        try:
            with self._store.connection() as connection, transaction(connection):
                total = self._claim(own, searches_on(connection, own.day, except_id=own.row_id))
                row = (
                    own.row_id,
                    own.day,
                    own.spent,
                    own.reserved,
                    os.getpid(),
                    time.time() + own.timeout_s + _RECORDING_S,
                )
                row_id = connection.execute("REPLACE INTO reservations VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid
            own.row_id = row_id
        except StoreError as error:
            self._warn(own, error)
            own.reserved, others = in_flight * SEARCHES_PER_REQUEST, self._open - {own}
            known = Counter(spent=sum(each.spent for each in others), reserved=sum(each.reserved for each in others))
            total = self._claim(own, known)
        if self._limit and total["spent"] >= self._limit:
            raise over_limit(f"Today's {total['spent']} searches have reached the daily limit of {self._limit}.")
        return self._has_room(total)

    def _claim(self, own: Reservation, others: Counter[str]) -> Counter[str]:
        """Reserve if there is room. Returns the searches that were spent and reserved before that."""
        unsaved = sum(day.searches for day, _ in self._unsaved if day.day == own.day)
        total = others + Counter(spent=own.spent + unsaved, reserved=own.reserved)
        if self._has_room(total):
            own.reserved += SEARCHES_PER_REQUEST
        return total

    def _has_room(self, searches: Counter[str]) -> bool:
        return not self._limit or searches.total() < self._limit

    def _record_usage(self, own: Reservation, usage: Usage, questions: int) -> None:
        self._open.discard(own)
        if own.row_id is None and usage == Usage():
            return
        self._unsaved.append((Day.today(usage, questions), own.row_id))
        try:
            with self._store.connection() as connection, transaction(connection):
                for day, row_id in self._unsaved:
                    add_day(connection, day)
                    connection.execute("DELETE FROM reservations WHERE id = ?", [row_id])
            self._unsaved.clear()
        except StoreError as error:
            self._warn(own, error)

    def _warn(self, own: Reservation, error: StoreError) -> None:
        own.warnings.append(warning := f"{error.message} Spending may go unrecorded.")
        self.warnings[warning] = None
