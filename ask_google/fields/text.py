"""Finds one text in another, apart from case, spacing, Unicode form and Markdown."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import regex

IsLiteral = Callable[[int], bool]  # of a position

# A model that quotes often drops emphasis and links. Between digits nothing is dropped: 2*3 is not 23.
MARKUP = regex.compile(
    r"\]\(https?://[^\s()]*\)|(?<!\d)[*`\[\]]|[*`\[\]](?!\d)|\\(?!\p{Alnum})|(?<!\p{Alnum})_|_(?!\p{Alnum})"
)
# The last part is any character outside ASCII with its accents, except a power or a fraction: 10² is not 102.
_REWRITTEN = regex.compile(
    rf"({MARKUP.pattern})|(\p{{Cf}})|(?!(?<=\d[\p{{No}}⁻]{{0,3}})[\p{{No}}⁻])(?=[^\0-\x7f]|.\p{{M}})\X"
)
_STRAIGHT = str.maketrans("‘’“”‐‒–—−", "''\"\"-----")
MINUS = r"(?<![\d%\p{Cased}\p{M}-])-(?:\p{Sc}[ ]?)?"  # a sign, and not the dash of GPT-5 or 10-20
# Where a word, number or version goes on. Scripts without case attach particles to a word, or have no spaces.
_INSIDE_WORD = regex.compile(
    r"(?=\p{M})|(?<=\p{Cased}\p{M}?)[\p{Cased}#]|(?<=\p{Cased})\+\+|(?<=\d)[.,]?\d|(?<=\d[.,])\d"
    rf"|(?<={MINUS})\p{{Sc}}?\d|(?<=(?<![\d.,])\d{{1,3}} ?) ?(?<= )\d{{3}}(?!\d)"  # within -5 or 20 000
    r"|(?<=\d\.\d{1,9})(?:[-.]?[a-z]+\.?\d|-?(?:alpha|beta|dev|nightly|pre|preview|rc)\b)"
)
_MAX_OCCURRENCES = 20

# These scripts have no spaces, so a word may begin or end at any of their letters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]"
WORD_START = rf"(?:(?<![\p{{L}}\p{{M}}])|(?={_UNSPACED})|(?<={_UNSPACED}))"
# Korean has spaces, but attaches a counter to a number in digits, as in 5만명.
WORD_END = rf"(?!\p{{M}})(?:(?![\p{{L}}\d])|(?={_UNSPACED})|(?<={_UNSPACED}|\d[ ]?\p{{Hangul}}{{1,3}}))"
# This matches what stands between the ends of a range: a dash, or a short word such as "to", "bis" or "至".
# CLDR does not list those words.
RANGE_SEPARATOR = r"[ ]?(?:[-~〜]|[\p{L}\p{M}]{1,3})[ ]?"
_OTHER_SCRIPTS_DIGIT = regex.compile(r"(?![0-9])\d")


class Span(NamedTuple):
    """The positions at which a part of a text starts and ends, as in a slice."""

    start: int
    end: int


class Mention(NamedTuple):
    """A place where a text states a value. It is derived if the text has the value in another form."""

    span: Span
    is_derived: bool


def fold(text: str) -> str:
    """Return a text in lower case and with ASCII digits, with every character at its old position."""
    lower_case = text.replace("İ", "i").lower()  # No other letter grows longer in lower case.
    return _OTHER_SCRIPTS_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), lower_case)


def any_of(phrases: Iterable[str]) -> str:
    """Return a pattern that matches the longest of the phrases, with a space or a hyphen between their words."""
    longest_first = sorted(phrases, key=len, reverse=True)
    patterns = ["[ -]".join(map(regex.escape, phrase.split(" "))) for phrase in longest_first]
    return f"(?:{'|'.join(patterns)})" if patterns else "(?!)"


def everywhere(position: int) -> bool:
    return True


class NormalizedText:
    """A text in NFKC without its Markdown, which knows where each character came from.

    With `is_literal`, it keeps the Markdown characters at those positions, and `find` keeps all of the wanted text's.
    """

    def __init__(self, original: str, is_literal: IsLiteral | None = None) -> None:
        parts: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        for match in (*_REWRITTEN.finditer(original), None):
            start, end = match.span() if match else (len(original), len(original))
            is_dropped = not match or match[2] or (match[1] and not (is_literal and is_literal(start)))
            replacement = "" if is_dropped else unicodedata.normalize("NFKC", original[start:end])
            parts += original[done:start], replacement
            starts += [*range(done, start), *[start] * len(replacement)]
            ends += [*range(done + 1, start + 1), *[end] * len(replacement)]
            done = end
        self.original, self._starts, self._ends = original, starts, ends
        self._in_wanted = everywhere if is_literal else None
        self.text = "".join(parts).translate(_STRAIGHT)
        self._key = "".join(self.text.split()).casefold()
        self._positions = [at for at, each in enumerate(self.text) if not each.isspace() for _ in each.casefold()]

    def find(self, wanted: str) -> list[Span]:
        """Each occurrence in `text` that is no part of a longer word or number."""
        return list(islice(self._occurrences(NormalizedText(wanted, self._in_wanted)._key), _MAX_OCCURRENCES))

    def _occurrences(self, key: str) -> Iterator[Span]:
        at = -1
        while key and (at := self._key.find(key, at + 1)) >= 0:
            start, end = self._positions[at], self._positions[at + len(key) - 1] + 1
            if not (_INSIDE_WORD.match(self.text, start) or _INSIDE_WORD.match(self.text, end)):
                yield Span(start, end)

    def original_span(self, span: Span) -> Span:
        start, end = span
        return Span(self._starts[start], self._ends[end - 1])

    def span_with_markup(self, span: Span) -> Span:
        """The original span, and the Markdown characters that touch it."""
        start, end = span
        before = self._ends[start - 1] if start else 0
        after = self._starts[end] if end < len(self.text) else len(self.original)
        return Span(min(before, self._starts[start]), max(after, self._ends[end - 1]))
