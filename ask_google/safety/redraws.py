"""Drops the frames of a progress bar that later frames replace.

A lone carriage return also ends the lines of a classic Mac file, so a frame goes only if the text was written for a
terminal, and the next frame is another picture of the same thing. Any other carriage return becomes a line end.
"""

import re

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_ERASES_LINE = re.compile(r"\x1b\[[02]?K")
_GAUGE = re.compile(r"\d ?%|[▀-▟━]|[=#]{3}|(?<![\d/])\d++/\d++(?!/)|B/s|-:--")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_DRAWING = re.compile(r"[\n\x1b▀-▟━]|%\|")
_OPENS_WITH_A_FRAME = re.compile(r"\r[^\r]*\d%")


def without_redraws(text: str) -> str:
    if "\r" not in text:
        return text
    screen = Screen(len(text))
    screen.write(text)
    return screen.close() or ""


class Screen:
    """Takes a text piece by piece, in memory that does not grow with the number of frames."""

    def __init__(self, limit: int) -> None:
        self.dropped = 0
        self._limit = limit
        self._lines: list[str] = []
        self._frame = ""  # what the last line shows
        self._unended: list[str] = []  # since the last carriage return
        self._size = 0  # of the three above
        self._is_blank = True  # the last line; kept so that a long one is not scanned at every return
        self._is_drawn = False
        self._as_written: list[str] = []  # until the text proves to be drawn, or too long for a Mac file
        self._written_size = 0

    @property
    def is_full(self) -> bool:
        return self._size > self._limit

    def write(self, piece: str) -> None:
        self._is_drawn = self._is_drawn or bool(_DRAWING.search(piece))
        self._written_size += len(piece)
        if not self._is_drawn and self._written_size - len(piece) <= self._limit:
            self._as_written.append(piece)
        *ended, rest = piece.replace("\r\n", "\n").split("\r")
        for part in ended:
            self._take("".join([*self._unended, part]), new=len(part))
        self._unended.append(rest)
        self._size += len(rest)

    def close(self) -> str | None:
        """The text, with no carriage return in it, or None if it is over the limit."""
        as_written = "".join(self._as_written)
        if not (self._is_drawn or _OPENS_WITH_A_FRAME.match(as_written)):
            self.dropped = 0
            return as_written.replace("\r", "\n") if self._written_size <= self._limit else None
        self._take("".join(self._unended), new=0)
        return None if self.is_full else "".join([*self._lines, self._frame])

    def _take(self, run: str, *, new: int) -> None:
        """`run` starts in the first column of the last line. `new` of its characters are not yet counted."""
        self._unended.clear()
        frame, newline, below = run.partition("\n")
        self._size += new
        is_blank = not _visible(frame)
        if self._is_blank:
            self._size -= len(self._frame)
        elif is_blank:
            self._size -= len(frame)
            frame = self._frame
        elif _replaces(frame, self._frame):
            self._size -= len(self._frame)
            self.dropped += 1
        else:
            self._lines.append(self._frame + "\n")
            self._size += 1
        if newline:
            lines, newline, last = below.rpartition("\n")
            self._lines.append(f"{frame}\n{lines}{newline}")
            self._frame, self._is_blank = last, not _visible(last)
        else:
            self._frame, self._is_blank = frame, self._is_blank and is_blank


def _visible(frame: str) -> str:
    return (_ESCAPE.sub("", frame) if "\x1b" in frame else frame).strip()


def _replaces(new: str, old: str) -> bool:
    if (_GAUGE.search(old) and _GAUGE.search(new)) or _ERASES_LINE.search(new):
        return True
    words = _NOT_LETTERS.sub("", old := _visible(old))
    is_spinner = len(old) == 1
    return words == _NOT_LETTERS.sub("", _visible(new)) and (bool(words) or is_spinner)
