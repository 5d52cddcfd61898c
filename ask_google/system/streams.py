"""Makes stdin, stdout and stderr behave alike on every system.

Start with `prepare_standard_streams`, at the end. What differs by system is defined twice above it: first for Windows,
and then for the other systems.
"""

import errno
import io
import os
import select
import stat
import sys
from typing import Any, Literal, TextIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    KEYBOARD = "CONIN$"
    END_OF_INPUT = "Ctrl-Z and Enter"
    # GetFileInformationByHandleEx answers this request with a length, and then the file's name in UTF-16.
    _FILE_NAME_INFO = 2
    _LENGTH_BYTES = 4
    _kernel32 = ctypes.WinDLL("kernel32")

    def is_node_stdio(descriptor: int) -> bool:
        """Return whether Node made this stream. Its library, libuv, names its pipes as no shell does."""
        if not _is_pipe(descriptor):
            return False
        info = ctypes.create_string_buffer(1024)
        _kernel32.GetFileInformationByHandleEx(_handle(descriptor), _FILE_NAME_INFO, info, len(info))
        name = info.raw[_LENGTH_BYTES:].decode("utf-16-le", "replace")
        return name.removeprefix("\\LOCAL").startswith("\\uv\\")

    def is_readable(descriptor: int) -> bool:
        """Return whether a read would return at once, with data or at the end of the input."""
        bytes_waiting = wintypes.DWORD()
        is_open = _kernel32.PeekNamedPipe(_handle(descriptor), None, 0, None, ctypes.byref(bytes_waiting), None)
        return not is_open or bytes_waiting.value > 0

    def _handle(descriptor: int) -> wintypes.HANDLE:
        return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))

    def _is_pipe(descriptor: int) -> bool:
        return stat.S_ISFIFO(os.fstat(descriptor).st_mode)

    class _RedirectedFile(io.FileIO):
        """Corrects two reports of Windows: that NUL is a terminal, and that a closed pipe is an invalid argument."""

        def isatty(self) -> bool:
            return False

        def write(self, data: Any) -> int:
            try:
                return super().write(data)
            except OSError as error:
                if error.errno == errno.EINVAL and _is_pipe(self.fileno()):
                    raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
                raise

    def _corrected(stream: io.TextIOWrapper) -> io.TextIOWrapper:
        """Return a stream that behaves as this one would on another system."""
        descriptor = stream.fileno()
        is_console = _kernel32.GetConsoleMode(_handle(descriptor), ctypes.byref(wintypes.DWORD()))
        if is_console:
            return stream
        buffer: io.BufferedWriter | io.BufferedReader
        if stream.writable():
            buffer = io.BufferedWriter(_RedirectedFile(descriptor, "w", closefd=False))
        else:
            buffer = io.BufferedReader(_RedirectedFile(descriptor, "r", closefd=False))
        flushes_promptly = stream.line_buffering or stream.write_through
        return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=flushes_promptly)

else:
    KEYBOARD = "/dev/tty"
    END_OF_INPUT = "Ctrl-D"

    def is_node_stdio(descriptor: int) -> bool:
        """Return whether Node made this stream. It gives a child a socket, where a shell would give it a pipe."""
        return stat.S_ISSOCK(os.fstat(descriptor).st_mode)

    def is_readable(descriptor: int) -> bool:
        """Return whether a read would return at once, with data or at the end of the input."""
        readable, _, _ = select.select([descriptor], [], [], 0)
        return descriptor in readable

    def _corrected(stream: io.TextIOWrapper) -> io.TextIOWrapper:
        return stream


def prepare_standard_streams() -> None:
    """Make sure that all three standard streams are open, and that output is UTF-8."""
    sys.stdin = _prepared(sys.stdin, "r")
    sys.stdout = _prepared(sys.stdout, "w")
    sys.stderr = _prepared(sys.stderr, "w")


def _prepared(stream: TextIO | None, mode: Literal["r", "w"]) -> TextIO:
    if stream is None:
        # `print` sends a closed stderr's text to stdout, and the next file that we open would take its descriptor.
        null_device = os.open(os.devnull, os.O_RDWR)
        stream = open(null_device, mode, closefd=False)  # noqa: SIM115
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    corrected = _corrected(stream)
    if mode == "w":
        corrected.reconfigure(encoding="utf-8", errors="replace")
    return corrected
