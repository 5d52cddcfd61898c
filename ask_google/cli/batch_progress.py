"""Shows how far a batch has come, and prints its lines on stdout without disturbing that."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class BatchProgress:
    """Prints a batch's lines, and shows no progress. This is what a run gets when stderr is not a terminal."""

    def print_line(self, line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    def advance(self, cost: str) -> None:
        """Count one more row, and show the cost so far."""


class _ProgressBar(BatchProgress):
    def __init__(self, bar: "Progress", total: int) -> None:
        self._bar = bar
        self._task = bar.add_task("", total=total)

    def print_line(self, line: bytes) -> None:
        if sys.stdout.isatty():  # The bar is on the same screen, so Rich must print above it.
            self._bar.console.print(line.decode(), soft_wrap=True, end="")
        else:
            super().print_line(line)

    def advance(self, cost: str) -> None:
        self._bar.update(self._task, advance=1, description=cost)


@contextmanager
def batch_progress(total: int) -> Iterator[BatchProgress]:
    """Yield the progress of a run of this many rows, which is a bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield BatchProgress()
        return
    # Rich is slow to load, and only a terminal needs it.
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    from ask_google.render.terminal.answers import make_console

    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}")
    with Progress(*columns, console=make_console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield _ProgressBar(bar, total)
