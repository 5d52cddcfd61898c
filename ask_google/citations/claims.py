"""Finds the claim that a citation written into the text stands for.

A support quotes its claim, but a link or a tag in the text has only a position, so its claim has to be inferred.
"""

import re
from bisect import bisect_left, bisect_right

from ask_google.markdown.outline import Outline, Region

# This matches the quotes, brackets and emphasis that may close after a sentence's full stop.
CLOSING_PUNCTUATION = r"""[)"'”’»」』）*_]{0,4}"""

_PERIOD_ENDING_SENTENCE = r"""
    \.
    (?<! \b [A-Z] \. )                          # It ends no initial, as in J. Smith,
    (?<! \b [a-z] \. [a-z] \. )                 # no abbreviation such as e.g.,
    (?<! \b (?:vs|Dr|Mr|Ms|St|No|cf|al) \. )    # and none that often stands before a capital.
"""
_SENTENCE_END = re.compile(
    rf"""
    (?P<stop>
        (?: [!?।؟] | {_PERIOD_ENDING_SENTENCE} ) {CLOSING_PUNCTUATION}
        (?= \s++ [^a-z] )                       # A space follows, and then no small letter.
      | [。！？] {CLOSING_PUNCTUATION}          # Chinese and Japanese put no space after a sentence.
    )
    \s*
    """,
    re.VERBOSE,
)
# This matches the punctuation that ends a sentence, such as `.` or `?!"`, and otherwise the empty string.
_OPTIONAL_FULL_STOP = re.compile(rf"(?:[.!?।؟。！？]{{1,3}}{CLOSING_PUNCTUATION}(?![A-Za-z0-9]))?")
_WORD_CHARACTER = re.compile(r"\w")


class ClaimFinder:
    """Finds the claims in one text. Call `before` in the order of the text, since each result affects the next."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._previous_claim = Region(0, 0)
        # A sentence ends at its punctuation, and the next one starts after the spaces that follow.
        self._sentence_starts = [0]
        self._sentence_ends: list[int] = []
        for sentence_end in _SENTENCE_END.finditer(outline.text):
            if not outline.is_literal(sentence_end.start()):
                self._sentence_ends.append(sentence_end.end("stop"))
                self._sentence_starts.append(sentence_end.end())
        self._sentence_ends.append(len(outline.text))

    def before(self, position: int) -> Region | None:
        """Return the sentence, cell or code block that ends at this position, or its part since the previous claim."""
        line = self._outline.line_before(position)
        if line is None:
            return None
        if line.block.is_code:
            return Region(line.start, line.end)

        text = self._outline.text
        end = min(position, line.end)
        sentence = bisect_left(self._sentence_starts, end) - 1
        start = max(line.start, self._sentence_starts[sentence])

        previous_end = self._previous_claim.end
        shares_sentence_with_previous = start < previous_end
        if shares_sentence_with_previous:
            next_word = _WORD_CHARACTER.search(text, previous_end, end)
            if next_word is None:
                # Citations with no word between them are for the same claim.
                return self._previous_claim
            # The claim starts after a space if there is one, so that it includes an opening quote or bracket.
            space = text.rfind(" ", previous_end, next_word.start())
            start = space + 1 if space >= 0 else next_word.start()

        # In `It is out [1].`, the claim includes the full stop after the citation.
        full_stop = _OPTIONAL_FULL_STOP.match(text, end, line.end)
        if full_stop:
            end = full_stop.end()
        self._previous_claim = Region(start, end)
        return self._previous_claim

    def around(self, start: int, end: int) -> Region | None:
        """Return the sentence that holds these words. Words that fill a table cell stand for their row up to there."""
        line = self._outline.line_before(end)
        if line is None:
            return None
        fills_line = start <= line.start and line.end <= end
        if fills_line and line.block.row_start is not None:
            return Region(line.block.row_start, line.end)

        first_sentence = bisect_right(self._sentence_starts, start) - 1
        last_sentence = bisect_left(self._sentence_ends, end)
        claim_start = max(line.start, self._sentence_starts[first_sentence])
        claim_end = min(line.end, self._sentence_ends[last_sentence])
        return Region(claim_start, claim_end)
