"""Timeouts that leave out the time for which the process was suspended, as by Ctrl-Z or a paused container.

An ordinary timer fires the moment that the process continues, before the replies that arrived meanwhile are read.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

_TICK_S = 0.5
_LONGEST_GAP_S = 2 * _TICK_S


class RunningClock:
    """Seconds of running time. An open timeout reads it on every tick, so a longer gap is a suspension."""

    def __init__(self) -> None:
        self._last_read = time.monotonic()
        self._elapsed_s = 0.0

    def now(self) -> float:
        previous, self._last_read = self._last_read, time.monotonic()
        self._elapsed_s += min(self._last_read - previous, _LONGEST_GAP_S)
        return self._elapsed_s

    @asynccontextmanager
    async def timeout(self, seconds: float | None) -> AsyncIterator[Callable[[float], None]]:
        """Like `asyncio.timeout`. Yields the function that starts it again, with a new length."""
        loop, tick = asyncio.get_running_loop(), None

        def check(deadline: float) -> None:
            nonlocal tick
            if (left_s := deadline - self.now()) > 0:
                tick = loop.call_later(min(left_s, _TICK_S), check, deadline)
            else:
                timer.reschedule(loop.time())

        def restart(seconds: float | None) -> None:
            if tick:
                tick.cancel()
            if seconds is not None:
                check(self.now() + seconds)

        async with asyncio.timeout(None) as timer:
            restart(seconds)
            try:
                yield restart
            finally:
                restart(None)
