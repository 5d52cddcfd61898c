"""Asks the person at the terminal a question that takes yes or no."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TextIO

from ask_google.errors import InputError
from ask_google.system.streams import KEYBOARD


def agrees(prompt: str) -> bool:
    """Return whether the person types yes. Raise InputError if there is no terminal to ask on."""
    # With stderr captured, nobody would see the prompt.
    if not sys.stderr.isatty():
        raise _no_terminal()
    with _open_keyboard() as keyboard:
        print(f"{prompt} [y/N] ", end="", file=sys.stderr, flush=True)
        try:
            reply = keyboard.readline()
        except KeyboardInterrupt:
            print(file=sys.stderr)  # The shell's prompt would otherwise follow ours on its line.
            raise
    return reply.strip().lower() in ("y", "yes")


def _open_keyboard() -> AbstractContextManager[TextIO]:
    if sys.stdin is not None and sys.stdin.isatty():
        return nullcontext(sys.stdin)
    # Piped input is context for the question, and never a reply to ours.
    try:
        return open(KEYBOARD, errors="replace")  # noqa: PTH123
    except OSError:
        raise _no_terminal() from None


def _no_terminal() -> InputError:
    return InputError("There is no terminal to ask on, so nothing was started.", "Pass --yes to agree to the cost.")
