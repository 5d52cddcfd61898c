"""The signals that ask a process to stop."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def on_stop_signal(loop: asyncio.AbstractEventLoop, stop: Callable[[int], None]) -> Iterator[None]:
    """Within the block, have the loop call `stop` with the number of each signal that asks the process to stop."""

    def pass_to_loop(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(stop, number)

    previous_handlers = {number: signal.getsignal(number) for number in _stop_signals()}
    for number in previous_handlers:
        if sys.platform == "win32":
            signal.signal(number, pass_to_loop)  # Windows' loop has no signal handlers of its own.
        else:
            loop.add_signal_handler(number, stop, number)
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _stop_signals() -> list[signal.Signals]:
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        # This is Ctrl-Break, which is also how one program asks another to stop.
        signals.append(signal.SIGBREAK)
    elif signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        # Under `nohup`, a hang-up is meant to be ignored.
        signals.append(signal.SIGHUP)
    return signals
