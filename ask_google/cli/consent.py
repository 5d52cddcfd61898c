"""Asks the person at the terminal before money is spent."""

import sys
from contextlib import ExitStack

from ask_google.errors import InputError
from ask_google.system.streams import KEYBOARD


def agrees(prompt: str) -> bool:
    """Piped input is context, and never an answer. With stderr captured, nobody would see the prompt."""
    nobody = InputError("There is no terminal to ask on, so nothing was started.", "Pass --yes to agree to the cost.")
    if not sys.stderr.isatty():
        raise nobody
    with ExitStack() as stack:
        try:
            is_typed = sys.stdin is not None and sys.stdin.isatty()
            keyboard = sys.stdin if is_typed else stack.enter_context(open(KEYBOARD, errors="replace"))  # noqa: PTH123
        except OSError:
            raise nobody from None
        print(f"{prompt} [y/N] ", end="", file=sys.stderr, flush=True)
        return keyboard.readline().strip().lower() in ("y", "yes")
