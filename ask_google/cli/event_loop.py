"""Runs a command's async work, and lets it clean up when a signal says to stop."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, closing
from typing import Any, TypeVar

from ask_google.system.signals import on_stop_signal

T = TypeVar("T")


def run(main: Coroutine[Any, Any, T]) -> T:
    """A signal cancels `main`, and then raises KeyboardInterrupt or SystemExit. A second Ctrl-C does not wait.

    Unlike asyncio.run, this waits for nothing but `main`: a stalled DNS look-up cannot be cancelled.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(main)
    received: list[int] = []

    def stop(number: int) -> None:
        received.append(number)
        if len(received) == 1:
            task.cancel()
        elif number == signal.SIGINT:
            raise KeyboardInterrupt

    # Closing the loop resets the handlers that it knows, so it comes before the previous ones are put back.
    with on_stop_signal(loop, stop), closing(loop):
        try:
            return loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0]) from None


def run_and_close(pipeline: AbstractAsyncContextManager[object], work: Callable[[], Awaitable[T]]) -> T:
    """A pipeline has to close in the loop that it worked in."""

    async def main() -> T:
        async with pipeline:
            return await work()

    return run(main())
