"""Reads stdin to its end, without hanging on a stdin that nobody means to write to."""

import io
import os
import queue
import select
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from typing import cast

from ask_google.cli.running import note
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
    silence_left_s: float | None = timeout_ms / 1000
    told = False
    while True:
        wait_s = min(_IDLE_S if meanwhile else _QUIET_S, silence_left_s or _QUIET_S)
        try:
            arrival = arrivals.get(timeout=wait_s)
        except queue.Empty:
            if silence_left_s is not None and (silence_left_s := silence_left_s - wait_s) <= 0:
                raise DeadlineError(f"Nothing came on stdin within {timeout_ms / 1000:g} s.", way_out) from None
            if meanwhile:
                meanwhile()
                meanwhile = None
            elif not told:
                note(f"Waiting for stdin. {way_out}")
                told = True
            continue
        if isinstance(arrival, OSError):
            raise InputError(f"stdin cannot be read: {arrival.strerror}.", way_out)
        if not arrival:
            return
        silence_left_s = None
        yield arrival


def _read(stream: object, arrivals: queue.Queue[bytes | OSError]) -> None:
    try:
        while chunk := cast(io.BufferedReader, stream).read1(CHUNK_BYTES):
            arrivals.put(chunk)
        arrivals.put(b"")
    except OSError as error:
        arrivals.put(error)
