"""Runs a command's async work, and lets it clean up when a signal says to stop."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, closing
from typing import Any, TypeVar

from ask_google.system.signals import on_stop_signal

T = TypeVar("T")
# By convention, a process that a signal stops exits with this plus the signal's number.
_SIGNAL_EXIT_BASE = 128


def run(main: Coroutine[Any, Any, T]) -> T:
    """Run `main` in a new event loop, and return its result.

    A signal cancels `main`. Once that has cleaned up, this raises KeyboardInterrupt or SystemExit. A second Ctrl-C
    does not wait for it.

    Unlike `asyncio.run`, this waits for nothing but `main`, because a stalled DNS look-up cannot be cancelled.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(main)
    first_signal: int | None = None

    def stop(number: int) -> None:
        nonlocal first_signal
        if first_signal is None:
            first_signal = number
            task.cancel()
        elif number == signal.SIGINT:
            raise KeyboardInterrupt

    # Closing the loop resets its signal handlers, so it must happen before the previous ones are put back.
    with on_stop_signal(loop, stop), closing(loop):
        try:
            return loop.run_until_complete(task)
        except asyncio.CancelledError:
            if first_signal is None:
                raise
            if first_signal == signal.SIGINT:
                raise KeyboardInterrupt from None
            raise SystemExit(_SIGNAL_EXIT_BASE + first_signal) from None


def run_and_close(pipeline: AbstractAsyncContextManager[object], work: Callable[[], Awaitable[T]]) -> T:
    """Run `work` and then close the pipeline, which has to close in the event loop that it worked in."""

    async def main() -> T:
        async with pipeline:
            return await work()

    return run(main())
