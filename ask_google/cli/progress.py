"""Shows progress: live in a terminal, and in a pipe only the delays."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ask_google.cli.console import current_scrubber, note
from ask_google.models import Event, Listener, Status


@contextmanager
def progress(*, show_words: bool = False, on_stderr: bool = False) -> Iterator[Listener]:
    """Yield a listener that shows a request's progress until the block ends.

    `show_words` shows the answer as it arrives. `on_stderr` leaves stdout untouched, for a command that prints only
    a value there.
    """
    stream = sys.stderr if on_stderr else sys.stdout
    if not stream.isatty():
        yield _note_delays
        return

    # These load Rich, which a pipe does not need.
    from ask_google.render.terminal.answers import make_console
    from ask_google.render.terminal.live import live_view

    with live_view(make_console(stderr=on_stderr), current_scrubber(), show_words=show_words) as listener:
        yield listener


def _note_delays(event: Event) -> None:
    if isinstance(event, Status) and event.notable:
        note(event.message)
