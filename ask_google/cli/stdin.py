"""Reads stdin to its end, without hanging on a stdin that nobody means to write to."""

import enum
import io
import os
import queue
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import cast

from ask_google.cli.console import note
from ask_google.errors import DeadlineError, InputError
from ask_google.system.streams import END_OF_INPUT, is_node_stdio, is_readable

CHUNK_BYTES = 1 << 16
STDIN_NAMES = ("-", "/dev/stdin", "/dev/fd/0")
_IDLE_S = 0.05
_QUIET_S = 2


class Stdin(enum.Enum):
    TERMINAL = enum.auto()
    PIPE_OR_FILE = enum.auto()
    IDLE_SOCKET = enum.auto()  # Node-based agents leave one (on Windows, a named pipe), and never close it
    PART_READ_FILE = enum.auto()  # the rest belongs to a loop such as `while read`
    OTHER = enum.auto()  # such as /dev/null


def stdin_kind() -> Stdin:
    if sys.stdin is None or sys.stdin.isatty():
        return Stdin.TERMINAL
    try:
        descriptor = sys.stdin.fileno()
    except io.UnsupportedOperation:
        return Stdin.OTHER
    if is_node_stdio(descriptor):
        return Stdin.PIPE_OR_FILE if is_readable(descriptor) else Stdin.IDLE_SOCKET
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode):
        return Stdin.PART_READ_FILE if os.lseek(descriptor, 0, os.SEEK_CUR) else Stdin.PIPE_OR_FILE
    return Stdin.PIPE_OR_FILE if stat.S_ISFIFO(mode) else Stdin.OTHER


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
    way_out = "Pass --no-stdin if there is nothing to read." if optional else f"End it with {END_OF_INPUT}."
    silent_since, begun, has_warned = time.monotonic(), False, False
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
            elif not has_warned and silence_s >= _QUIET_S:
                note(f"Waiting for stdin. {way_out}")
                has_warned = True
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
