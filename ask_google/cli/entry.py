"""The console scripts: what applies to a whole process, and so not to the Typer app."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from ask_google.errors import EXIT_INTERRUPTED
from ask_google.system.streams import prepare_standard_streams


def main() -> NoReturn:
    _run(_serve if sys.argv[1:] == ["serve"] else lambda: _run_app("app", "ask-google"))


def main_mcp() -> NoReturn:
    _run(_serve if not sys.argv[1:] else lambda: _run_app("commands.serve", "ask-google-mcp"))


def _run_app(module: str, program: str) -> None:
    app = import_module(f"ask_google.cli.{module}").app
    app(prog_name=program, windows_expand_args=False)  # a question's `?` and `*` are not patterns


def _serve() -> None:
    """A client is waiting and there is nothing to parse, for which Typer would still import pydantic."""
    import typer

    from ask_google.cli.commands.serve import serve

    try:
        serve()
    except typer.Exit as stop:
        sys.exit(stop.exit_code)


def _tune_collector() -> None:
    """Imports make many objects and no garbage, so collect seldom, and never look at what they made."""
    modules = len(sys.modules)

    def freeze_after_imports(phase: str, details: object) -> None:
        nonlocal modules
        if phase == "start" and len(sys.modules) > modules:
            modules = len(sys.modules)
            gc.freeze()

    gc.set_threshold(20_000)
    gc.callbacks.append(freeze_after_imports)


def _defer_imports() -> None:
    """Python 3.15 can put off each import until its first use. A thread that loads ahead must really load."""
    if sys.version_info >= (3, 15):
        sys.set_lazy_imports_filter(lambda *_: threading.current_thread() is threading.main_thread())
        sys.set_lazy_imports("all")


def _run(program: Callable[[], None]) -> NoReturn:
    _tune_collector()
    _defer_imports()
    prepare_standard_streams()
    try:
        program()
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else 0
    except KeyboardInterrupt:
        status = EXIT_INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # A normal exit would wait for threads that cannot be cancelled, and spend 0.2 s freeing the SDKs.
    os._exit(status)
