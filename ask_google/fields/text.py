"""Finds one text in another, apart from case, spacing, Unicode form and Markdown."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import regex

from ask_google.fields.patterns import MINUS

# Such a function says whether the character at a position is meant literally, as it is in code.
IsLiteral = Callable[[int], bool]

# This matches the Markdown that a model often drops when it quotes.
MARKUP = regex.compile(
    r"""
      \]\( https?://[^\s()]* \)               # the address of a link
    | (?<!\d) [*`\[\]] | [*`\[\]] (?!\d)      # emphasis, backticks and brackets, but not in 2*3, which is not 23
    | \\ (?!\p{Alnum})                        # a backslash that escapes punctuation
    | (?<!\p{Alnum}) _ | _ (?!\p{Alnum})      # an underscore, unless it is inside a word
    """,
    regex.VERBOSE,
)
# This matches each part of a text that normalizing may drop or change.
_CHANGEABLE = regex.compile(
    rf"""
      (?P<markup> {MARKUP.pattern} )
    | (?P<invisible> \p{{Cf}} )
    | (?! (?<= \d [\p{{No}}⁻]{{0,3}} ) [\p{{No}}⁻] )    # A power or a fraction stays, since 10² is not 102.
      (?= [^\0-\x7f] | .\p{{M}} ) \X                    # This is any other character outside ASCII, with its accents.
    """,
    regex.VERBOSE,
)
# This matches at a position where a word, number or version goes on. It finds no words in scripts without case,
# which attach particles to a word or have no spaces.
_INSIDE_WORD = regex.compile(
    rf"""
      (?= \p{{M}} )                                                   # before an accent
    | (?<= \p{{Cased}} \p{{M}}? ) [\p{{Cased}}\#]                     # Java|Script, C|#
    | (?<= \p{{Cased}} ) \+\+                                         # C|++
    | (?<= \d ) [.,]? \d                                              # 2|4, 24|.1
    | (?<= \d [.,] ) \d                                               # 24.|1
    | (?<= {MINUS} ) \p{{Sc}}? \d                                     # -|5
    | (?<= (?<![\d.,]) \d{{1,3}} [ ]? ) [ ]? (?<=[ ]) \d{{3}} (?!\d)  # 20| 000, 20 |000
    | (?<= \d \. \d{{1,9}} ) (?:
          [-.]? [a-z]+ \.? \d                                         # 3.14.0|rc1
        | -? (?: alpha | beta | dev | nightly | pre | preview | rc ) \b   # 2.0|-beta
      )
    """,
    regex.VERBOSE,
)
_ASCII_PUNCTUATION = str.maketrans("‘’“”‐‒–—−", "''\"\"-----")
_MAX_OCCURRENCES = 20


class Span(NamedTuple):
    """The positions at which a part of a text starts and ends, as in a slice."""

    start: int
    end: int


class Mention(NamedTuple):
    """A place where a text states a value. It is derived if the text has the value in another form."""

    span: Span
    is_derived: bool


def everywhere(position: int) -> bool:
    """Treat the character at every position as literal."""
    return True


class NormalizedText:
    """A text in Unicode form NFKC without its Markdown, which knows where each of its characters came from.

    With `is_literal`, it keeps the Markdown characters at those positions, and `find` keeps all of the wanted text's.
    """

    def __init__(self, original: str, is_literal: IsLiteral | None = None) -> None:
        self.original = original
        self._is_literal = is_literal
        # For each character of `text`, these hold where its source starts and ends in `original`.
        self._starts: list[int] = []
        self._ends: list[int] = []
        self.text = self._normalize().translate(_ASCII_PUNCTUATION)
        # Texts are compared by this key, which has neither spaces nor case.
        self._key = "".join(self.text.split()).casefold()
        self._key_positions = _positions_of_key(self.text)

    def find(self, wanted: str) -> list[Span]:
        """Return the first occurrences of a text that are no part of a longer word or number."""
        wanted_key = NormalizedText(wanted, everywhere if self._is_literal else None)._key
        if not wanted_key:
            return []
        spans: list[Span] = []
        offset = self._key.find(wanted_key)
        while offset >= 0 and len(spans) < _MAX_OCCURRENCES:
            start = self._key_positions[offset]
            end = self._key_positions[offset + len(wanted_key) - 1] + 1
            if not _INSIDE_WORD.match(self.text, start) and not _INSIDE_WORD.match(self.text, end):
                spans.append(Span(start, end))
            offset = self._key.find(wanted_key, offset + 1)
        return spans

    def original_span(self, span: Span) -> Span:
        """Return the part of the original from which a span of the normalized text came."""
        return Span(self._starts[span.start], self._ends[span.end - 1])

    def span_with_markup(self, span: Span) -> Span:
        """Return the original span, widened to the Markdown characters that touch it."""
        original = self.original_span(span)
        previous_end = self._ends[span.start - 1] if span.start > 0 else 0
        next_start = self._starts[span.end] if span.end < len(self.text) else len(self.original)
        return Span(min(previous_end, original.start), max(next_start, original.end))

    def _normalize(self) -> str:
        """Return the normalized text, and record the source of each character."""
        parts = []
        position = 0
        for match in _CHANGEABLE.finditer(self.original):
            parts.append(self._copy(position, match.start()))
            if not self._is_dropped(match):
                parts.append(self._convert(match))
            position = match.end()
        parts.append(self._copy(position, len(self.original)))
        return "".join(parts)

    def _is_dropped(self, match: regex.Match[str]) -> bool:
        if match["markup"]:
            return self._is_literal is None or not self._is_literal(match.start())
        return bool(match["invisible"])

    def _copy(self, start: int, end: int) -> str:
        """Return a part of the original as it is, and record that each character is its own source."""
        self._starts.extend(range(start, end))
        self._ends.extend(range(start + 1, end + 1))
        return self.original[start:end]

    def _convert(self, match: regex.Match[str]) -> str:
        """Return a match in NFKC, and record that each character comes from the whole match."""
        converted = unicodedata.normalize("NFKC", match[0])
        self._starts.extend([match.start()] * len(converted))
        self._ends.extend([match.end()] * len(converted))
        return converted


def _positions_of_key(text: str) -> list[int]:
    """Return the position in a text of each character of its key. Case folding can make two of one, as with ß."""
    positions = []
    for position, character in enumerate(text):
        if not character.isspace():
            for _ in character.casefold():
                positions.append(position)
    return positions
