"""Helpers and parts of regular expressions for reading numbers and dates. Each part works in verbose mode too."""

import unicodedata
from collections.abc import Iterable

import regex

# This matches a minus sign, as in -5 or -$5, but not a dash that follows a word, a number or a closing
# bracket or quote, as in GPT-5, 10-20 and "the price (monthly)—$20".
MINUS = r"""(?<![\d%\p{Cased}\p{M}\p{Pe}-]|[\p{L}\d]["'])-(?:\p{Sc}[ ]?)?"""

# These scripts have no spaces, so a word may begin or end at any of their letters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]"
# This matches where a word may begin, and so not at the "ten" of "often".
WORD_START = rf"(?:(?<![\p{{L}}\p{{M}}])|(?={_UNSPACED})|(?<={_UNSPACED}))"
# This matches where a word may end. Korean has spaces, but attaches a counter to a number in digits, as in 5만명.
WORD_END = rf"(?!\p{{M}})(?:(?![\p{{L}}\d])|(?={_UNSPACED})|(?<={_UNSPACED}|\d[ ]?\p{{Hangul}}{{1,3}}))"
_OTHER_SCRIPTS_DIGIT = regex.compile(r"(?![0-9])\d")


def fold(text: str) -> str:
    """Return a text in lower case and with ASCII digits, with every character at its old position."""
    lower_case = text.replace("İ", "i").lower()  # No other letter grows longer in lower case.
    return _OTHER_SCRIPTS_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), lower_case)


def without_accents(word: str) -> str:
    """Return a word without its accents and other combining marks, which writers often leave out."""
    letters = [letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter)]
    return unicodedata.normalize("NFC", "".join(letters))


def any_of(phrases: Iterable[str]) -> str:
    """Return a pattern that matches the longest of the phrases, with a space or a hyphen between their words."""
    longest_first = sorted(phrases, key=len, reverse=True)
    patterns = ["[ -]".join(map(regex.escape, phrase.split(" "))) for phrase in longest_first]
    return f"(?:{'|'.join(patterns)})" if patterns else "(?!)"
