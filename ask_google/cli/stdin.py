"""Reads stdin to its end, without hanging on a stdin that nobody means to write to."""

import io
import os
import queue
import select
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import cast

from ask_google.cli.console import note
from ask_google.errors import DeadlineError, InputError

CHUNK_BYTES = 1 << 16
_IDLE_S = 0.05
_QUIET_S = 2


def is_piped() -> bool:
    """Whether stdin may hold input. Node-based agents leave an idle socket there, and never close it."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    try:
        is_socket = stat.S_ISSOCK(os.fstat(sys.stdin.fileno()).st_mode)
    except io.UnsupportedOperation:
        return True
    return not is_socket or bool(select.select([sys.stdin], [], [], 0)[0])


def stdin_chunks(
    timeout_ms: int, *, optional: bool = False, meanwhile: Callable[[], object] | None = None
) -> Iterator[bytes]:
    """The deadline applies only to the first byte: a producer that has begun may take its time.

    `meanwhile` runs once, the first time that the producer keeps us waiting.
    """
    if sys.stdin is None:
        return
    arrivals: queue.Queue[bytes | OSError] = queue.Queue(maxsize=1)
    threading.Thread(target=_read, args=[sys.stdin.buffer, arrivals], daemon=True).start()
    way_out = "Pass --no-stdin if there is nothing to read." if optional else "End it with Ctrl-D."
    silent_since, begun, told = time.monotonic(), False, False
    while True:
        try:
            arrival = arrivals.get(timeout=_IDLE_S)
        except queue.Empty:
            silence_s = time.monotonic() - silent_since
            if not begun and silence_s >= timeout_ms / 1000:
                raise DeadlineError(f"Nothing came on stdin within {timeout_ms / 1000:g} s.", way_out) from None
            if meanwhile:
                meanwhile()
                meanwhile = None
            elif not told and silence_s >= _QUIET_S:
                note(f"Waiting for stdin. {way_out}")
                told = True
            continue
        if isinstance(arrival, OSError):
            raise InputError(f"stdin cannot be read: {arrival.strerror}.", way_out)
        if not arrival:
            return
        yield arrival
        silent_since, begun = time.monotonic(), True


def _read(stream: object, arrivals: queue.Queue[bytes | OSError]) -> None:
    try:
        while chunk := cast(io.BufferedReader, stream).read1(CHUNK_BYTES):
            arrivals.put(chunk)
        arrivals.put(b"")
    except OSError as error:
        arrivals.put(error)
