"""Runs a command's async work, and lets it clean up when a signal says to stop."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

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

    previous = {number: signal.getsignal(number) for number in _stop_signals()}
    for number in previous:
        if sys.platform == "win32":
            signal.signal(number, lambda received_number, _: loop.call_soon_threadsafe(stop, received_number))
        else:
            loop.add_signal_handler(number, stop, number)
    try:
        return loop.run_until_complete(task)
    except asyncio.CancelledError:
        raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0]) from None
    finally:
        loop.close()
        for number, handler in previous.items():
            signal.signal(number, handler)


def run_and_close(pipeline: AbstractAsyncContextManager[object], work: Callable[[], Awaitable[T]]) -> T:
    """A pipeline has to close in the loop that it worked in."""

    async def main() -> T:
        async with pipeline:
            return await work()

    return run(main())


def _stop_signals() -> list[signal.Signals]:
    # Under nohup, a hang-up is meant to be ignored.
    if sys.platform == "win32" or signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        return [signal.SIGINT, signal.SIGTERM]
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
