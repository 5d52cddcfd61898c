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

CHUNK_BYTES = 64 * 1024
STDIN_NAMES = ("-", "/dev/stdin", "/dev/fd/0")
_POLL_S = 0.05
_SILENCE_BEFORE_NOTICE_S = 2
_END_OF_STDIN = b""


class Stdin(enum.Enum):
    """What stdin is connected to."""

    TERMINAL = enum.auto()
    PIPE_OR_FILE = enum.auto()
    # An agent written for Node gives its commands a socket (on Windows, a named pipe), and never closes it.
    IDLE_SOCKET = enum.auto()
    # The rest of a file that has been read in part belongs to a loop such as `while read`.
    PART_READ_FILE = enum.auto()
    # This is anything else, such as /dev/null.
    OTHER = enum.auto()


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
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        return Stdin.PART_READ_FILE if position > 0 else Stdin.PIPE_OR_FILE
    if stat.S_ISFIFO(mode):
        return Stdin.PIPE_OR_FILE
    return Stdin.OTHER


def stdin_chunks(
    timeout_ms: int, *, optional: bool = False, meanwhile: Callable[[], object] | None = None
) -> Iterator[bytes]:
    """Yield the bytes of stdin as they arrive.

    The timeout applies only to the first byte: a producer that has begun may take its time. `optional` means that
    the user can skip stdin with --no-stdin. `meanwhile` runs once, the first time that the producer keeps us waiting.
    """
    if sys.stdin is None:
        return
    hint = "Pass --no-stdin if there is nothing to read." if optional else f"End it with {END_OF_INPUT}."
    timeout_s = timeout_ms / 1000
    arrivals = _read_in_thread(cast(io.BufferedReader, sys.stdin.buffer))

    has_begun = False
    has_noted_wait = False
    silent_since = time.monotonic()
    while True:
        try:
            arrival = arrivals.get(timeout=_POLL_S)
        except queue.Empty:
            silence_s = time.monotonic() - silent_since
            if not has_begun and silence_s >= timeout_s:
                raise DeadlineError(f"Nothing came on stdin within {timeout_s:g} s.", hint) from None
            if meanwhile:
                meanwhile()
                meanwhile = None
            elif not has_noted_wait and silence_s >= _SILENCE_BEFORE_NOTICE_S:
                note(f"Waiting for stdin. {hint}")
                has_noted_wait = True
            continue

        if isinstance(arrival, OSError):
            raise InputError(f"stdin cannot be read: {arrival.strerror}.", hint)
        if arrival == _END_OF_STDIN:
            return
        yield arrival
        has_begun = True
        silent_since = time.monotonic()


def _read_in_thread(stream: io.BufferedReader) -> queue.Queue[bytes | OSError]:
    """Return a queue that gets each chunk of the stream, and then its end or an error. A read has no timeout."""
    arrivals: queue.Queue[bytes | OSError] = queue.Queue(maxsize=1)

    def read() -> None:
        try:
            while chunk := stream.read1(CHUNK_BYTES):
                arrivals.put(chunk)
            arrivals.put(_END_OF_STDIN)
        except OSError as error:
            arrivals.put(error)

    threading.Thread(target=read, daemon=True).start()
    return arrivals
