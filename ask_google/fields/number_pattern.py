"""Builds the regular expression that matches one whole number in a language."""

import regex

from ask_google.fields.number_words import NumberWords
from ask_google.fields.numerals import DIGITS, EXPONENT, FRACTION
from ask_google.fields.patterns import MINUS, WORD_END, WORD_START, any_of

THOUSAND = 1000
# A scale word of at least five letters may have an ending that CLDR lacks, as in "millions" or "milyonu".
INFLECTION = r"(?:(?<=\p{L}{5})\p{L}{1,2})??"
# This may stand between digits and their scale: the bracket of "$(3.4) million", or the "more than" of 3000多万.
_BEFORE_SCALE = r"[)多余餘]"
# This matches the unit of "5 mm", but not the scale of "$5MM".
_MILLIMETRES = r"(?<!\p{Sc}[ ]?[0-9.,]{1,12}[ ]?)mm"


def number_pattern(words: NumberWords) -> regex.Pattern[str]:
    """Return a pattern that matches one whole number in a folded text, and captures each `term` of it."""
    numeral = rf"(?P<term>{DIGITS})"
    # In scripts with case, hundreds are not written after digits: the French "34 cents" is money.
    after_digits = [word for word, scale in words.scales.items() if scale >= THOUSAND or not word.islower()]
    scales = rf"(?: [ -]? (?P<term>{any_of(after_digits)}) ){{1,3}} {INFLECTION} {WORD_END}"
    # A number may end without a scale, as 3만 5000 and "12 bin 500" do, but not in "5 million 3 years ago".
    thousand = any_of(word for word, scale in words.scales.items() if scale == THOUSAND)
    before_remainder = rf"(?: (?<=[\p{{Han}}\p{{Hangul}}]) [ ]? | (?<={thousand}) [ ] (?=[0-9]{{3}}(?![0-9])) )"
    # A conjunction joins "a hundred and one", but not "between eight and ten".
    hundreds = [word for word, value in (words.cardinals | words.scales).items() if value >= 100]
    conjunction = rf"(?<={any_of(hundreds)}) [ ]? {any_of(words.conjunctions)}"
    word = rf"(?P<term>(?>{any_of([*words.cardinals, *words.scales])}))"
    abbreviation = rf"(?P<abbreviation>{any_of(words.abbreviations)})"
    percent = rf"(?P<percent> [%٪] | {any_of(words.percent_words)} (?!\p{{Cased}}) )"
    pattern = rf"""
        (?: (?P<minus_sign>{MINUS}) (?=[.,]?[0-9]) | {WORD_START} (?P<minus_word>{any_of(words.minus_words)}) [ ]? )?
        (?P<number>
            {FRACTION}
          | {percent} [ ]? {numeral}                                                 # %45, as in Turkish
          | {numeral} (?:
                {EXPONENT}
              | [ ]? {percent}
              | [ ]? (?!{_MILLIMETRES}) {abbreviation} {WORD_END}                    # 9.2B
              | {_BEFORE_SCALE}? {scales}                                            # 9.2 billion
                (?: [ ]? {numeral} {scales} ){{0,5}}                                 # 1億2000万
                (?: {before_remainder} {numeral} )?
            )?
          | {WORD_START} (?P<spelled> {word} (?: (?:{conjunction})? [ -]? {word} ){{0,30}} ) {WORD_END}
            (?: [ ]? {percent} )?
        )
    """
    return regex.compile(pattern, regex.VERBOSE)
