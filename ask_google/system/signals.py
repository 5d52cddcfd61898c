"""The signals that ask a process to stop."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_stop_signal(loop: asyncio.AbstractEventLoop, stop: Callable[[int], None]) -> Iterator[None]:
    """Has the loop call `stop` with each such signal's number."""
    previous = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, *_own_signals())}
    for number in previous:
        if sys.platform == "win32":
            signal.signal(number, lambda received, _: loop.call_soon_threadsafe(stop, received))
        else:
            loop.add_signal_handler(number, stop, number)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _own_signals() -> list[signal.Signals]:
    if sys.platform == "win32":
        return [signal.SIGBREAK]  # Ctrl-Break, which is also how one program asks another to stop
    return [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]  # nohup means it to be ignored
