"""Drops the frames of a progress bar that later frames replace.

A program draws a new frame over the old one by writing a carriage return. But a lone carriage return also ends the
lines of a classic Mac file. So a frame is dropped only if the text was written for a terminal, and the next frame is
another picture of the same thing. Any other carriage return becomes a line end.
"""

import re

# Matches an escape sequence that sets a colour or moves the cursor.
_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_ERASES_LINE = re.compile(r"\x1b\[[02]?K")
# Matches a sign of progress.
_GAUGE = re.compile(
    r"\d ?%"
    r"|[▀-▟━]|[=#]{3}"  # a bar
    r"|(?<![\d/])\d++/\d++(?!/)"  # 3/10, but not a date
    r"|B/s|-:--"  # a speed, or a time that is not yet known
)
_NOT_LETTERS = re.compile(r"[\W\d_]+")
# Matches what a classic Mac file never has: a line feed, an escape sequence or a progress bar.
_SIGN_OF_TERMINAL = re.compile(r"[\n\x1b▀-▟━]|%\|")
# Matches text such as "\rGot 1%".
_OPENS_WITH_A_FRAME = re.compile(r"\r[^\r]*\d%")


def without_redraws(text: str) -> str:
    """Return the text with only the last frame of each progress bar, and with no carriage return."""
    if "\r" not in text:
        return text
    # The result is never longer than the text, so this limit cannot be passed.
    screen = Screen(limit=len(text))
    screen.write(text)
    return screen.close() or ""


class Screen:
    """Does what `without_redraws` does for text that arrives in pieces, in memory that the frames do not fill.

    `limit` is the most characters that the result may have, and `dropped` counts the frames that were replaced.
    """

    def __init__(self, limit: int) -> None:
        self.dropped = 0
        self._limit = limit

        # These hold the text as a terminal would show it.
        self._finished_lines: list[str] = []
        self._last_line = ""
        self._since_return: list[str] = []  # This will be drawn over the last line.
        self._size = 0  # This counts the characters of all three.
        self._is_last_line_blank = True  # It is stored so that a long line is not scanned at every return.

        # These hold the text as it was written, until it proves to be for a terminal, or too long for a Mac file.
        self._is_for_terminal = False
        self._written_pieces: list[str] = []
        self._written_size = 0

    @property
    def is_full(self) -> bool:
        """Whether the text so far is over the limit."""
        return self._size > self._limit

    def write(self, piece: str) -> None:
        """Take the next piece of the text."""
        if not self._is_for_terminal and _SIGN_OF_TERMINAL.search(piece):
            self._is_for_terminal = True
        if not self._is_for_terminal and self._written_size <= self._limit:
            self._written_pieces.append(piece)
        self._written_size += len(piece)

        first_part, *parts_after_returns = piece.replace("\r\n", "\n").split("\r")
        self._add(first_part)
        for part in parts_after_returns:
            self._draw()
            self._add(part)

    def close(self) -> str | None:
        """Return the whole text, with no carriage return in it, or None if it is over the limit."""
        as_written = "".join(self._written_pieces)
        is_mac_file = not self._is_for_terminal and not _OPENS_WITH_A_FRAME.match(as_written)
        if is_mac_file:
            self.dropped = 0
            if self._written_size > self._limit:
                return None
            return as_written.replace("\r", "\n")
        self._draw()
        if self.is_full:
            return None
        return "".join([*self._finished_lines, self._last_line])

    def _add(self, part: str) -> None:
        self._since_return.append(part)
        self._size += len(part)

    def _draw(self) -> None:
        """Put what has come since the last carriage return on the screen, from the start of the last line."""
        frame, line_end, text_below = "".join(self._since_return).partition("\n")
        self._since_return.clear()
        self._draw_over_last_line(frame)
        if line_end:
            lines, last_line_end, last_line = text_below.rpartition("\n")
            self._finished_lines.append(f"{self._last_line}\n{lines}{last_line_end}")
            self._last_line = last_line
            self._is_last_line_blank = not _visible_text(last_line)

    def _draw_over_last_line(self, frame: str) -> None:
        """Let the frame replace the last line, or start a new line with it if the last line has to stay."""
        is_frame_blank = not _visible_text(frame)
        if self._is_last_line_blank:
            self._size -= len(self._last_line)
        elif is_frame_blank:
            # A program wipes its bar with spaces. The last frame is worth more than those.
            self._size -= len(frame)
            return
        elif _replaces(frame, self._last_line):
            self._size -= len(self._last_line)
            self.dropped += 1
        else:
            self._finished_lines.append(self._last_line + "\n")
            self._size += len("\n")
        self._last_line = frame
        self._is_last_line_blank = is_frame_blank


def _visible_text(frame: str) -> str:
    if "\x1b" in frame:
        frame = _ESCAPE.sub("", frame)
    return frame.strip()


def _replaces(new_frame: str, old_frame: str) -> bool:
    """Return whether the new frame is another picture of what the old one showed."""
    if _GAUGE.search(old_frame) and _GAUGE.search(new_frame):
        return True
    if _ERASES_LINE.search(new_frame):
        return True
    old_text = _visible_text(old_frame)
    old_letters = _NOT_LETTERS.sub("", old_text)
    new_letters = _NOT_LETTERS.sub("", _visible_text(new_frame))
    if old_letters != new_letters:
        return False
    # Two lines without letters may be rows of numbers, which both have to stay.
    is_spinner = len(old_text) == 1
    return bool(old_letters) or is_spinner
