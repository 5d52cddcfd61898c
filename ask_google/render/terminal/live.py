"""What a terminal shows while an answer is on its way. It stays on screen only after Ctrl-C."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from ask_google.models import Event, Listener, Search, Status
from ask_google.render.terminal.answers import print_unfinished
from ask_google.render.terminal.wrapping import DIM, Piece, wrap
from ask_google.safety.scrubbing import Scrubber

_FRAMES_PER_SECOND = 8
_STATUS_LINES = 3
_FENCE = re.compile(r"\n[ \t]*+(```[^`\n]*+$|~~~[^~\n]*+$)", re.MULTILINE)
_STATUS_MARGIN = len("- ^C ")  # the spinner, and the echo of Ctrl-C, which must not start a line that Live misses


class _View:
    """Rich's refresh thread draws this, so a piece of text costs the stream one append."""

    def __init__(self, scrubber: Scrubber, *, show_words: bool) -> None:
        self._scrubber = scrubber
        self._show_words = show_words
        self._spinner = Spinner("dots")
        self._status = "Starting"
        self._queries: list[str] = []
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def hear(self, event: Event) -> None:
        if isinstance(event, Status):
            self._status, self._queries, self._pieces = self._scrubber.line(event.message), [], []
        elif isinstance(event, Search):
            self._queries.append(self._scrubber.line(event.query))
            self._status = f"Searching: {' · '.join(self._queries)}"
        elif event.text:
            self._status = "Answering"
            if self._show_words:
                self._pieces.append(event.text)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        status = wrap([Piece(self._status)], console.width - _STATUS_MARGIN)[-_STATUS_LINES:]
        if (text := self.text) and (height := console.height - 1 - len(status)) > 0:
            from ask_google.render.terminal.rich_markdown import WebMarkdown

            tail = self._scrubber.text(_tail(text, height, console.width))
            markdown = WebMarkdown(tail, self._scrubber, hyperlinks=False, width=console.width)
            yield SegmentLines(console.render_lines(markdown, options, pad=False)[-height:], new_lines=True)
        self._spinner.update(text=Text("\n  ".join("".join(part.text for part in line) for line in status), DIM))
        yield self._spinner


def _tail(text: str, height: int, width: int) -> str:
    """Enough of the end to fill the screen, reopening the code block that it seems to start in."""
    tail = "\n".join(text[-height * width * 2 :].split("\n")[-height * 2 :])
    fences = _FENCE.findall("\n" + text[: len(text) - len(tail)])  # parsing it all for each frame would be too slow
    return f"{fences[-1]}\n{tail}" if len(fences) % 2 else tail


@contextmanager
def live_view(console: Console, scrubber: Scrubber, *, show_words: bool) -> Iterator[Listener]:
    view = _View(scrubber, show_words=show_words)
    # Rich would send stdout to this console, which may be stderr's.
    live = Live(
        view, console=console, transient=True, refresh_per_second=_FRAMES_PER_SECOND, redirect_stdout=not console.stderr
    )
    try:
        with live:
            try:
                yield view.hear
            finally:
                # Live's last frame is drawn uncropped, and what scrolls off the screen cannot be erased.
                live.update(Text(), refresh=True)
    except KeyboardInterrupt:
        if view.text.strip():
            print_unfinished(console, view.text, scrubber)
        raise
