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
    """Counts the seconds for which the process has been running.

    An open timeout reads the clock on every tick, so a longer gap between two readings is taken for a suspension.
    """

    def __init__(self) -> None:
        self._last_reading = time.monotonic()
        self._elapsed_s = 0.0

    def now(self) -> float:
        """Return the seconds of running time since the clock was made."""
        reading = time.monotonic()
        gap_s = reading - self._last_reading
        self._last_reading = reading
        self._elapsed_s += min(gap_s, _LONGEST_GAP_S)
        return self._elapsed_s

    @asynccontextmanager
    async def timeout(self, seconds: float | None) -> AsyncIterator[Callable[[float], None]]:
        """Work as `asyncio.timeout` does, and yield a function that starts the timeout again with a new length."""
        async with asyncio.timeout(None) as timeout:
            countdown = _Countdown(self, timeout)
            countdown.restart(seconds)
            try:
                yield countdown.restart
            finally:
                countdown.stop()


class _Countdown:
    """Reads a running clock on every tick, and makes an asyncio timeout expire once the time is up."""

    def __init__(self, clock: RunningClock, timeout: asyncio.Timeout) -> None:
        self._clock = clock
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._next_tick: asyncio.TimerHandle | None = None

    def restart(self, seconds: float | None) -> None:
        """Count down from this many seconds, or stop counting if it is None."""
        self.stop()
        if seconds is not None:
            self._tick(deadline=self._clock.now() + seconds)

    def stop(self) -> None:
        if self._next_tick is not None:
            self._next_tick.cancel()

    def _tick(self, deadline: float) -> None:
        time_left_s = deadline - self._clock.now()
        if time_left_s > 0:
            self._next_tick = self._loop.call_later(min(time_left_s, _TICK_S), self._tick, deadline)
        else:
            self._timeout.reschedule(self._loop.time())
