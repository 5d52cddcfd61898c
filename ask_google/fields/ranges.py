"""Decides whether two numbers in a text are the ends of a range, as in "5–10 million" and "6 to 8 May"."""

import regex
from babel import Locale
from babel.lists import format_list

from ask_google.fields.languages import ENGLISH
from ask_google.fields.patterns import fold

# This matches a separator that always makes a range: a dash, or its like in Chinese, Japanese and Korean.
RANGE_SIGN = r"[ ]? (?: [-~〜至到] | から | 에서 | 부터 ) [ ]?"
# CLDR does not list the words for a range, such as "to" and "bis", so any word of up to three letters may be one.
# That does not hold in Chinese, Japanese and Korean, where it would include the "year" of 2024 年 5000 万.
SHORT_WORD = r"[ ] (?![\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]) [\p{L}\p{M}]{1,3} [ ]"

_RANGE_SIGN = regex.compile(RANGE_SIGN, regex.VERBOSE)
_SHORT_WORD = regex.compile(SHORT_WORD, regex.VERBOSE)
# This matches just after a word that has a capital letter, and so at the number of "iPhone 15" and "GPT-4".
_AFTER_CAPITALIZED_WORD = regex.compile(r"(?<=\p{Lu}[\p{L}\p{M}]{0,30}[ -]?)")


def is_range_separator(separator: str) -> bool:
    """Return whether the text between two numbers may make them a range."""
    return bool(_RANGE_SIGN.fullmatch(separator) or _SHORT_WORD.fullmatch(separator))


def is_part_of_name(text: str, position: int, following: str, locale: Locale) -> bool:
    """Return whether the number at a position belongs to a name, and so starts no range.

    `following` is the text after the number. The 15 of "iPhone 15 has 20 million users" belongs to a name. The first
    word of a sentence looks like a name too, so a dash or an "and" overrides it: "Between 5 and 10 million".
    """
    if not _AFTER_CAPITALIZED_WORD.match(text, position):
        return False
    conjunctions = tuple(fold(format_list(["", ""], locale=language)) for language in (locale, ENGLISH))
    return not (_RANGE_SIGN.match(following) or fold(following).startswith(conjunctions))
