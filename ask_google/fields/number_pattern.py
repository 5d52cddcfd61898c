"""Builds the regular expression that matches one whole number in a language."""

import regex

from ask_google.fields.number_words import NumberWords
from ask_google.fields.numerals import DIGITS, EXPONENT, FRACTION
from ask_google.fields.patterns import MINUS, WORD_END, WORD_START, any_of

THOUSAND = 1000
# A scale word of at least five letters may have an ending that CLDR lacks, as in "millions" or "milyonu".
INFLECTION = r"(?:(?<=\p{L}{5})\p{L}{1,2})??"
_NUMERAL = rf"(?P<term>{DIGITS})"
# This may stand between digits and their scale: the bracket of "$(3.4) million", or the "more than" of 3000多万.
_BEFORE_SCALE = r"[)多余餘]"


def number_pattern(words: NumberWords) -> regex.Pattern[str]:
    """Return a pattern that matches one whole number in a folded text.

    The group `term` captures each numeral and number word in turn, such as "2", "million", "500" and "thousand".
    The other groups say which form matched.
    """
    minus_sign = rf"(?P<minus_sign>{MINUS}) (?=[.,]?[0-9])"
    minus_word = rf"{WORD_START} (?P<minus_word>{any_of(words.minus_words)}) [ ]?"
    percent = rf"(?P<percent> [%٪] | {any_of(words.percent_words)} (?!\p{{Cased}}) )"
    abbreviation = rf"(?P<abbreviation>{any_of(words.abbreviations)}) {WORD_END}"
    pattern = rf"""
        (?: {minus_sign} | {minus_word} )?
        (?P<number>
            {FRACTION}                                              # 3/4
          | {percent} [ ]? {_NUMERAL}                               # %45, as in Turkish
          | {_NUMERAL} (?:
                {EXPONENT}                                          # 1.5e9
              | [ ]? {percent}                                      # 45%
              | [ ]? {abbreviation}                                 # 9.2B
              | {_scales_after_numeral(words)}                      # 9.2 billion
            )?
          | (?P<spelled>{_spelled_number(words)}) (?: [ ]? {percent} )?    # forty-five percent
        )
    """
    return regex.compile(pattern, regex.VERBOSE)


def _scales_after_numeral(words: NumberWords) -> str:
    """Return a pattern for all that follows the first numeral in "9.2 billion", 1億2000万 or "12 bin 500"."""
    # In scripts with case, hundreds are not written after digits: the French "34 cents" is money.
    scale_words = [word for word, scale in words.scales.items() if scale >= THOUSAND or not word.islower()]
    # Scale words may stand in a row, as in "5 mil millones".
    scales = rf"(?: [ -]? (?P<term>{any_of(scale_words)}) ){{1,3}} {INFLECTION} {WORD_END}"
    smaller_part = rf"[ ]? {_NUMERAL} {scales}"

    # The last part may have no scale, as in 3만 5000 and "12 bin 500". The 3 of "5 million 3 years ago" is not one.
    thousand = any_of(word for word, scale in words.scales.items() if scale == THOUSAND)
    after_east_asian_scale = r"(?<=[\p{Han}\p{Hangul}]) [ ]?"
    hundreds_after_thousand = rf"(?<={thousand}) [ ] (?=[0-9]{{3}}(?![0-9]))"
    last_part = rf"(?: {after_east_asian_scale} | {hundreds_after_thousand} ) {_NUMERAL}"
    return rf"{_BEFORE_SCALE}? {scales} (?:{smaller_part}){{0,5}} (?:{last_part})?"


def _spelled_number(words: NumberWords) -> str:
    """Return a pattern for a run of number words, such as "two hundred and fifty"."""
    values = words.cardinals | words.scales
    word = rf"(?P<term>(?>{any_of(values)}))"
    # A conjunction joins "a hundred and one", but not "between eight and ten".
    hundred_or_more = any_of(phrase for phrase, value in values.items() if value >= 100)
    conjunction = rf"(?<={hundred_or_more}) [ ]? {any_of(words.conjunctions)}"
    return rf"{WORD_START} {word} (?: (?:{conjunction})? [ -]? {word} ){{0,30}} {WORD_END}"
