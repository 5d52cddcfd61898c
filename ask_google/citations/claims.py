"""Finds the claim that a citation written into the text stands for."""

import re
from bisect import bisect_left, bisect_right

from ask_google.markdown.outline import Outline, Region

CLOSING_PUNCTUATION = r"""[)"'”’»」』）*_]{0,4}"""
_SENTENCE_END = re.compile(
    r"(?P<stop>(?:[!?।؟]|\.(?<!\b[A-Z]\.)(?<!\b[a-z]\.[a-z]\.)(?<!\b(?:vs|Dr|Mr|Ms|St|No|cf|al)\.))"
    rf"{CLOSING_PUNCTUATION}(?=\s++[^a-z])|[。！？]{CLOSING_PUNCTUATION})\s*"
)
_FULL_STOP = re.compile(rf"(?:[.!?।؟。！？]{{1,3}}{CLOSING_PUNCTUATION}(?![A-Za-z0-9]))?")
_WORD = re.compile(r"\w")


class Claims:
    """Ask in the order of the text."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        ends = [end for end in _SENTENCE_END.finditer(outline.text) if not outline.is_literal(end.start())]
        self._starts = [0, *(end.end() for end in ends)]
        self._ends = [*(end.end("stop") for end in ends), len(outline.text)]
        self._last = Region(0, 0)

    def before(self, position: int) -> Region | None:
        """The sentence, cell or code block that ends here, or its part since the last citation."""
        text = self._outline.text
        if (line := self._outline.line_before(position)) is None:
            return None
        if line.block.is_code:
            return Region(line.start, line.end)
        end = min(position, line.end)
        start = max(line.start, self._starts[bisect_left(self._starts, end) - 1])
        if start < self._last.end:
            if not (word := _WORD.search(text, self._last.end, end)):
                return self._last
            start = text.rfind(" ", self._last.end, word.start()) + 1 or word.start()
        stop = _FULL_STOP.match(text, end, line.end)
        self._last = Region(start, stop.end() if stop else end)
        return self._last

    def around(self, start: int, end: int) -> Region | None:
        """The sentence that these words are in. Words that fill a table cell stand for their row."""
        if (line := self._outline.line_before(end)) is None:
            return None
        if line.block.row_start is not None and start <= line.start and line.end <= end:
            return Region(line.block.row_start, line.end)
        first = self._starts[bisect_right(self._starts, start) - 1]
        return Region(max(line.start, first), min(line.end, self._ends[bisect_left(self._ends, end)]))
