"""Decides whether two numbers in a text are the ends of a range, as in "5–10 million" and "6 to 8 May"."""

import regex
from babel import Locale
from babel.lists import format_list

from ask_google.fields.languages import ENGLISH

# This matches a separator that always makes a range: a dash, or its like in Chinese, Japanese and Korean.
RANGE_SIGN = r"[ ]? (?: [-~〜至到] | から | 에서 | 부터 ) [ ]?"
# CLDR does not list the words for a range, such as "to" and "bis", so any word of up to three letters may be one.
# That does not hold in Chinese, Japanese and Korean, where it would include the "year" of 2024 年 5000 万.
SHORT_WORD = r"[ ] (?![\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]) [\p{L}\p{M}]{1,3} [ ]"

_RANGE_SIGN = regex.compile(RANGE_SIGN, regex.VERBOSE)
_SHORT_WORD = regex.compile(SHORT_WORD, regex.VERBOSE)
# This matches just after a word that has a capital letter, and so at the number of "iPhone 15" and "GPT-4".
_AFTER_CAPITALIZED_WORD = regex.compile(r"(?<=\p{Lu}[\p{L}\p{M}]{0,30}[ -]?)")
# This matches just after the first word of a sentence, if only its first letter is a capital.
_AFTER_FIRST_WORD = regex.compile(r"(?<=(?:^|[\n:\p{Sentence_Terminal}])[ -]{0,4}\p{Lu}\p{Ll}{0,30}[ ])")
_TWO_LETTER_WORD = regex.compile(r"[ ]\p{L}{1,2}[ ]")


def is_range_separator(separator: str) -> bool:
    """Return whether the text between two numbers may make them a range."""
    return bool(_RANGE_SIGN.fullmatch(separator) or _SHORT_WORD.fullmatch(separator))


def is_part_of_name(text: str, position: int, following: str, locale: Locale) -> bool:
    """Return whether the number at a position belongs to a name, and so starts no range.

    `following` is the text after the number. The 15 of "iPhone 15 has 20 million users" belongs to a name.
    """
    if not _AFTER_CAPITALIZED_WORD.match(text, position) or _RANGE_SIGN.match(following):
        return False
    if not _AFTER_FIRST_WORD.match(text, position):
        return True
    # Any first word has a capital, so the next word has to tell "Windows 11 has 400 million" from "About 5 to 10
    # million" and "Between 5 and 10 million". Few verbs have only two letters.
    conjunctions = tuple(format_list(["", ""], locale=language) for language in (locale, ENGLISH))
    return not (_TWO_LETTER_WORD.match(following) or following.startswith(conjunctions))
