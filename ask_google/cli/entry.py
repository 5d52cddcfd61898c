"""The console scripts. They set up and end the whole process, which the Typer app leaves alone."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ask_google.errors import EXIT_INTERRUPTED
from ask_google.system.streams import prepare_standard_streams

_ALLOCATIONS_PER_COLLECTION = 20_000
_THREAD_SWITCH_INTERVAL_S = 0.0005


def main() -> NoReturn:
    """Run `ask-google`."""
    if sys.argv[1:] == ["serve"]:
        _run(_serve_without_parsing)
    else:
        _run(_run_main_app)


def main_mcp() -> NoReturn:
    """Run `ask-google-mcp`, which is the same as `ask-google serve`."""
    if not sys.argv[1:]:
        _run(_serve_without_parsing)
    else:
        _run(_run_serve_app)


def _run(program: Callable[[], None]) -> NoReturn:
    """Prepare the process, run the program and exit.

    Each program imports its own modules, so that the preparations apply to those imports.
    """
    _tune_garbage_collector()
    _defer_imports()
    prepare_standard_streams()
    exit_code = _exit_code_of(program)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # A normal exit would wait for threads that cannot be cancelled, and spend 0.2 s freeing the SDKs.
    os._exit(exit_code)


def _exit_code_of(program: Callable[[], None]) -> int:
    try:
        program()
    except SystemExit as stop:
        if isinstance(stop.code, int):
            return stop.code
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return 0


def _run_main_app() -> None:
    from ask_google.cli.app import app

    # `ask` connects while a thread imports the SDK. By default, each step of that would wait 5 ms for its turn.
    sys.setswitchinterval(_THREAD_SWITCH_INTERVAL_S)
    # On Windows, Typer would take a question's `?` and `*` for file patterns.
    app(prog_name="ask-google", windows_expand_args=False)


def _run_serve_app() -> None:
    from ask_google.cli.commands.serve import app

    app(prog_name="ask-google-mcp", windows_expand_args=False)


def _serve_without_parsing() -> None:
    """Run the MCP server at once. A client is waiting, and Typer would import pydantic to parse no arguments."""
    import typer

    from ask_google.cli.commands.serve import serve

    try:
        serve()
    except typer.Exit as stop:
        sys.exit(stop.exit_code)


def _tune_garbage_collector() -> None:
    """Collect seldom, and skip what imports have created, since they create many objects and no garbage."""
    module_count = len(sys.modules)

    def freeze_after_imports(phase: str, details: object) -> None:
        nonlocal module_count
        if phase == "start" and len(sys.modules) > module_count:
            module_count = len(sys.modules)
            gc.freeze()

    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    gc.callbacks.append(freeze_after_imports)


def _defer_imports() -> None:
    """On Python 3.15, put off each import until its first use."""
    if sys.version_info >= (3, 15):
        # Other threads import in order to load a library ahead of time, so their imports must really happen.
        sys.set_lazy_imports_filter(_is_on_main_thread)
        sys.set_lazy_imports("all")


def _is_on_main_thread(*import_details: object) -> bool:
    return threading.current_thread() is threading.main_thread()
