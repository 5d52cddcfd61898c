"""Makes stdin, stdout and stderr behave alike on every system."""

import errno
import io
import os
import select
import stat
import sys
from typing import Any

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    KEYBOARD = "CONIN$"
    END_OF_INPUT = "Ctrl-Z and Enter"
    _FILE_NAME_INFO = 2
    _kernel32 = ctypes.WinDLL("kernel32")

    def is_node_stdio(descriptor: int) -> bool:
        """Node gives a child a named pipe, which libuv names; a shell's pipes have other names, or none."""
        info = ctypes.create_string_buffer(1024)  # a length of four bytes, and then the name
        if not stat.S_ISFIFO(os.fstat(descriptor).st_mode):
            return False
        _kernel32.GetFileInformationByHandleEx(_handle(descriptor), _FILE_NAME_INFO, info, len(info))
        return info.raw[4:].decode("utf-16-le", "replace").removeprefix("\\LOCAL").startswith("\\uv\\")

    def is_readable(descriptor: int) -> bool:
        waiting = wintypes.DWORD()
        is_open = _kernel32.PeekNamedPipe(_handle(descriptor), None, 0, None, ctypes.byref(waiting), None)
        return not is_open or waiting.value > 0

    def _handle(descriptor: int) -> wintypes.HANDLE:
        return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))

    class _Redirected(io.FileIO):
        """Windows reports a closed pipe as an invalid argument, and NUL as a terminal."""

        def isatty(self) -> bool:
            return False

        def write(self, data: Any) -> int:
            try:
                return super().write(data)
            except OSError as error:
                if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(self.fileno()).st_mode):
                    raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
                raise

    def _corrected(stream: io.TextIOWrapper) -> io.TextIOWrapper:
        if _kernel32.GetConsoleMode(_handle(stream.fileno()), ctypes.byref(wintypes.DWORD())):
            return stream
        raw = _Redirected(stream.fileno(), "w" if stream.writable() else "r", closefd=False)
        buffer = io.BufferedWriter(raw) if stream.writable() else io.BufferedReader(raw)
        is_prompt = stream.line_buffering or stream.write_through
        return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=is_prompt)

else:
    KEYBOARD = "/dev/tty"
    END_OF_INPUT = "Ctrl-D"

    def is_node_stdio(descriptor: int) -> bool:
        """Node gives a child a socket, where a shell would give it a pipe."""
        return stat.S_ISSOCK(os.fstat(descriptor).st_mode)

    def is_readable(descriptor: int) -> bool:
        return bool(select.select([descriptor], [], [], 0)[0])

    def _corrected(stream: io.TextIOWrapper) -> io.TextIOWrapper:
        return stream


def prepare_standard_streams() -> None:
    """Afterwards all three are open, and output is UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        # `print` sends a closed stderr's text to stdout, and the next file that we open would take its descriptor.
        stream = getattr(sys, name) or open(os.open(os.devnull, os.O_RDWR), mode, closefd=False)  # noqa: SIM115
        if isinstance(stream, io.TextIOWrapper):
            stream = _corrected(stream)
            if mode == "w":
                stream.reconfigure(encoding="utf-8", errors="replace")
        setattr(sys, name, stream)
