"""Shows a status line, and the end of the text so far, while an answer is on its way."""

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
from ask_google.render.terminal.wrapping import DIM, Line, Piece, wrap
from ask_google.safety.scrubbing import Scrubber

_FRAMES_PER_SECOND = 8
_MOST_STATUS_LINES = 3
# The status leaves room for the spinner and for the echo of Ctrl-C. Rich would not erase an echo that wrapped.
_STATUS_MARGIN = len("- ^C ")
# Markdown's syntax and blank lines take no room once they are rendered, so more than one screenful is parsed.
_SCREENFULS_TO_PARSE = 2
# This matches a line that opens or closes a code block, with the line break before it.
_FENCE_LINE = re.compile(r"\n[ \t]*+(```[^`\n]*+$|~~~[^~\n]*+$)", re.MULTILINE)


@contextmanager
def live_view(console: Console, scrubber: Scrubber, *, show_words: bool) -> Iterator[Listener]:
    """Show the progress that is reported to the yielded listener, and erase it at the end.

    After Ctrl-C, all the text that had arrived is printed, and it stays on the screen.
    """
    view = _ProgressView(scrubber, show_words=show_words)
    live = Live(
        view,
        console=console,
        transient=True,
        refresh_per_second=_FRAMES_PER_SECOND,
        # Rich redirects stdout to this console, which would be wrong if that writes to stderr.
        redirect_stdout=not console.stderr,
    )
    try:
        with live:
            try:
                yield view.on_event
            finally:
                # Rich draws the last frame uncropped, and what scrolls off the screen cannot be erased.
                live.update(Text(), refresh=True)
    except KeyboardInterrupt:
        if view.text.strip():
            print_unfinished(console, view.text, scrubber)
        raise


class _ProgressView:
    """Collects an answer's events. Rich's refresh thread does the drawing, so that it never slows the stream down."""

    def __init__(self, scrubber: Scrubber, *, show_words: bool) -> None:
        self._scrubber = scrubber
        self._show_words = show_words
        self._spinner = Spinner("dots")
        self._status = "Starting"
        self._queries: list[str] = []
        self._text_chunks: list[str] = []

    @property
    def text(self) -> str:
        """The text that the current attempt has sent so far, not yet scrubbed."""
        return "".join(self._text_chunks)

    def on_event(self, event: Event) -> None:
        if isinstance(event, Status):
            # A status starts a new attempt, so the searches and the text of the last one no longer apply.
            self._status = self._scrubber.line(event.message)
            self._queries = []
            self._text_chunks = []
        elif isinstance(event, Search):
            self._queries.append(self._scrubber.line(event.query))
            self._status = "Searching: " + " · ".join(self._queries)
        elif event.text:
            self._status = "Answering"
            if self._show_words:
                self._text_chunks.append(event.text)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        status_lines = self._status_lines(console.width)
        text = self.text
        # The last line of the screen stays free, so that the view never scrolls.
        text_height = console.height - len(status_lines) - 1
        if text and text_height > 0:
            yield SegmentLines(self._last_lines(text, text_height, console, options), new_lines=True)

        self._spinner.update(text=Text("\n  ".join(status_lines), DIM))
        yield self._spinner

    def _status_lines(self, screen_width: int) -> list[str]:
        lines = wrap([Piece(self._status)], screen_width - _STATUS_MARGIN)
        return [_plain_text(line) for line in lines[-_MOST_STATUS_LINES:]]

    def _last_lines(self, text: str, height: int, console: Console, options: ConsoleOptions) -> list[Line]:
        # This loads Pygments, which is slow, and which the status line does not need.
        from ask_google.render.terminal.rich_markdown import WebMarkdown

        tail = self._scrubber.text(_tail(text, height, console.width))
        markdown = WebMarkdown(tail, self._scrubber, hyperlinks=False, width=console.width)
        return console.render_lines(markdown, options, pad=False)[-height:]


def _plain_text(line: Line) -> str:
    return "".join(segment.text for segment in line)


def _tail(text: str, height: int, width: int) -> str:
    """Return enough of a text's end to fill the screen, since parsing all of it for each frame would be too slow."""
    most_lines = height * _SCREENFULS_TO_PARSE
    most_characters = most_lines * width
    lines = text[-most_characters:].split("\n")
    tail = "\n".join(lines[-most_lines:])

    # After an odd number of fences, the tail seems to start inside a code block, which has to be opened again.
    earlier_fences = _FENCE_LINE.findall("\n" + text.removesuffix(tail))
    if len(earlier_fences) % 2 == 1:
        return f"{earlier_fences[-1]}\n{tail}"
    return tail
