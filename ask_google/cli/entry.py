"""The console scripts: what applies to a whole process, and so not to the Typer app."""

import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ask_google.errors import EXIT_INTERRUPTED


def main() -> NoReturn:
    _run("app", "ask-google")


def main_mcp() -> NoReturn:
    _run("mcp_app", "ask-google-mcp")


def _run(app_name: str, program: str) -> NoReturn:
    # Start-up makes many objects and no garbage. Whatever runs for long turns collection back on.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        from ask_google.cli import app

        command: Callable[..., object] = getattr(app, app_name)
        command(prog_name=program, windows_expand_args=False)  # a question's `?` and `*` are not patterns
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else 0
    except KeyboardInterrupt:
        status = EXIT_INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    # A normal exit would wait for threads that cannot be cancelled, and spend 0.2 s freeing the SDKs.
    os._exit(status)
