"""What a terminal shows while an answer is on its way. None of it stays in the scrollback."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from ask_google.models import Event, Listener, Status, Words
from ask_google.render.markdown import open_fence
from ask_google.safety.scrubbing import Scrubber

_FRAMES_PER_SECOND = 8


class _View:
    """Rich's refresh thread draws this, so a piece of text costs the stream one append."""

    def __init__(self, scrubber: Scrubber, *, show_words: bool) -> None:
        self._scrubber = scrubber
        self._show_words = show_words
        self._spinner = Spinner("dots")
        self._status = "Starting"
        self._pieces: list[str] = []

    def hear(self, event: Event) -> None:
        if isinstance(event, Status):
            self._status, self._pieces = self._scrubber.line(event.message), []
            return
        self._status = "Answering"
        if self._show_words and isinstance(event, Words):
            self._pieces.append(event.text)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if (text := "".join(self._pieces)) and (height := console.height - 2) > 0:
            from ask_google.render.rich_markdown import WebMarkdown

            tail = self._scrubber.text(_tail(text, height, console.width))
            markdown = WebMarkdown(tail, self._scrubber, hyperlinks=False, width=console.width)
            yield SegmentLines(console.render_lines(markdown, options, pad=False)[-height:], new_lines=True)
        self._spinner.update(text=Text(self._status, "dim"))
        yield self._spinner


def _tail(text: str, height: int, width: int) -> str:
    """Enough of the end to fill the screen, reopening the code block that it starts in."""
    tail = "\n".join(text[-height * width * 2 :].split("\n")[-height * 2 :])
    opening = open_fence(text[: len(text) - len(tail)])
    return f"{opening}\n{tail}" if opening else tail


@contextmanager
def live_view(console: Console, scrubber: Scrubber, *, show_words: bool) -> Iterator[Listener]:
    view = _View(scrubber, show_words=show_words)
    # Rich would send stdout to this console, which may be stderr's.
    with Live(
        view, console=console, transient=True, refresh_per_second=_FRAMES_PER_SECOND, redirect_stdout=not console.stderr
    ) as live:
        try:
            yield view.hear
        finally:
            # Live's last frame is drawn uncropped, and what scrolls off the screen cannot be erased.
            live.update(Text(), refresh=True)
