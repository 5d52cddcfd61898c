"""Finds a number in a text, in digits or in words, as the text's language writes it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex
from babel import Locale
from babel.numbers import get_decimal_symbol

from ask_google.fields.languages import ENGLISH
from ask_google.fields.number_words import NumberWords, number_words, word_key
from ask_google.fields.numerals import DIGITS, EXPONENT, FRACTION, read_digits, read_exponent
from ask_google.fields.patterns import MINUS, WORD_END, WORD_START, any_of, fold
from ask_google.fields.ranges import is_part_of_name, is_range_separator
from ask_google.fields.text import Mention, Span

_UNSCALED = frozenset([Fraction(1)])
_PERCENTAGE = frozenset([Fraction(1), Fraction(1, 100)])  # A caller may want 45% as 45 or as 0.45.
_SCORE_DENOMINATORS = (5, 10, 100)
_THOUSAND = 1000
_METRE_AND_TONNE = ("m", "t")
# A scale word of at least five letters may have an ending that CLDR lacks, as in "millions" or "milyonu".
_INFLECTION = r"(?:(?<=\p{L}{5})\p{L}{1,2})??"
# This may stand between digits and their scale: the bracket of "$(3.4) million", or the "more than" of 3000多万.
_BEFORE_SCALE = r"[)多余餘]"
# This matches the unit of "5 mm", but not the scale of "$5MM".
_MILLIMETRES = r"(?<!\p{Sc}[ ]?[0-9.,]{1,12}[ ]?)mm"
_SPACED_WORD = regex.compile(r" \p{L}+ ")
_CURRENCY_SIGN = regex.compile(r"\p{Sc}")
_ENGLISH_PRICE = regex.compile(r"(?<=\p{Sc})\d+,")  # This matches the start of $1,299.
# This matches a number as JSON would write it, apart from a currency sign.
_PLAIN_NUMBER = regex.compile(r"-?\p{Sc}? ?(?P<digits>[0-9]*\.?[0-9]+)")
_CAMEL_CASE_BOUNDARY = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")


@dataclass(frozen=True)
class _Number:
    """A number in a text. It may mean its amount times any of its factors: "5 m" is 5 metres or 5 million."""

    span: Span
    amount: Fraction
    factors: frozenset[Fraction] = _UNSCALED


class _Term(NamedTuple):
    """One word or numeral of a number such as "2 million 500 thousand"."""

    value: Fraction
    is_scale: bool = False


class _NotANumberError(Exception):
    """The digits or words do not make one number, as "24.1.0" and "ten twenty" do not."""


def find_number(value: float, text: str, locale: Locale, label: str) -> list[Mention]:
    """Return each mention of a number in a text.

    `label` is the name and hint of the value's field. If it says "in billions", "9.2 billion" is a mention of 9.2.
    """
    mentions_by_value = _mentions_by_value(text, locale)
    wanted = Fraction(str(value))
    mentions = list(mentions_by_value.get(wanted, ()))
    for scale in _scales_named_in(label, locale):
        mentions += [Mention(mention.span, is_derived=True) for mention in mentions_by_value.get(wanted * scale, ())]
    return mentions


@lru_cache(maxsize=1)  # One quote may stand for a long list of values.
def _mentions_by_value(text: str, locale: Locale) -> dict[Fraction, list[Mention]]:
    mentions = defaultdict(list)
    for number in _with_ranges_scaled(list(_reader(locale).read(text)), text, locale):
        plain = _PLAIN_NUMBER.fullmatch(text, *number.span)
        is_copied = plain and number.factors == _UNSCALED and Fraction(plain["digits"]) == abs(number.amount)
        for factor in number.factors:
            mentions[number.amount * factor].append(Mention(number.span, is_derived=not is_copied))
    return mentions


def _with_ranges_scaled(numbers: list[_Number], text: str, locale: Locale) -> Iterator[_Number]:
    """Give the start of a range the scale of its end: "5–10 million" starts at 5 million."""
    for number, following in pairwise(numbers):
        may_start_range = number.factors == _UNSCALED and number.amount < following.amount
        if may_start_range and _are_one_range(number.span, following.span, text, locale):
            yield replace(number, factors=following.factors)
        else:
            yield number
    yield from numbers[-1:]


def _are_one_range(first: Span, second: Span, text: str, locale: Locale) -> bool:
    separator = text[first.end : second.start]
    if _has_currency_sign(first, text):
        # A price, a word and a plain number make a rate, as in "$0.50 per 1M tokens".
        if _SPACED_WORD.search(separator) and not _has_currency_sign(second, text):
            return False
        # The second currency sign belongs to the range in "$5 to $6 million", but not in "sold 5 for $6 million".
        separator = _CURRENCY_SIGN.sub("", separator).replace("  ", " ")
    return is_range_separator(separator) and not is_part_of_name(text, first.start, separator, locale)


def _has_currency_sign(span: Span, text: str) -> bool:
    return bool(_CURRENCY_SIGN.search(text, max(span.start - 2, 0), span.end + 2))


@lru_cache(maxsize=64)
def _scales_named_in(label: str, locale: Locale) -> set[int]:
    """Return the scales that a field's name or hint names, in English or in the answer's language."""
    text = word_key(_CAMEL_CASE_BOUNDARY.sub(" ", label))
    scales = set()
    for words in (number_words(locale), number_words(ENGLISH)):
        values = words.scales | words.abbreviations
        # Adjacent scales multiply, as in 百万円 and "mil millones".
        pattern = rf"{WORD_START}(?: ?(?P<scale>{any_of(values)})){{1,2}}{_INFLECTION}{WORD_END}"
        for match in regex.finditer(pattern, text):
            scales.add(math.prod(values[word] for word in match.captures("scale")))
    return {scale for scale in scales if scale >= _THOUSAND}


@lru_cache(maxsize=16)
def _reader(locale: Locale) -> "_NumberReader":
    return _NumberReader(locale)


class _NumberReader:
    """Reads the numbers in a text as one locale writes them, and as English does where that gives no reading."""

    def __init__(self, locale: Locale) -> None:
        self._words = number_words(locale)
        self._decimal_separator = get_decimal_symbol(locale)
        self._currency_sign_follows = "¤" in locale.currency_formats["standard"].suffix[0]
        self._pattern = _number_pattern(self._words)

    def read(self, text: str) -> Iterator[_Number]:
        previous_end = None
        for match in self._pattern.finditer(fold(text)):
            # The dash in 5万-10万 is no minus sign.
            touches_previous = match.start() == previous_end
            previous_end = match.end()
            try:
                numbers = _read_fraction(match) if match["numerator"] else [self._read_number(match, text)]
            except _NotANumberError:
                continue
            negated = [replace(number, span=Span(*match.span()), amount=-number.amount) for number in numbers]
            if match["minus_sign"] and not touches_previous:
                yield from negated
            elif match["minus_word"]:
                # The word may mean something else: "menos 5" is -5, but "al menos 5" is at least 5.
                yield from negated + numbers
            else:
                yield from numbers

    def _read_number(self, match: regex.Match[str], text: str) -> _Number:
        span = Span(*match.span("number"))
        written_terms = [word_key(term) for term in match.captures("term")]
        scales = self._scales_after(written_terms[0])
        separators = self._decimal_separators(span, text)
        terms = [self._read_term(term, scales, separators) for term in written_terms]
        first, *others = terms

        if match["exponent"]:
            return _Number(span, first.value * read_exponent(match["exponent"]))
        if match["abbreviation"]:
            factors = {Fraction(scales[word_key(match["abbreviation"])])}
            if _may_be_unit(match, text):
                factors |= _UNSCALED
            return _Number(span, first.value, frozenset(factors))
        if match["spelled"] and not others and not self._is_number_by_itself(written_terms[0]):
            raise _NotANumberError

        total = _total(terms)
        if match["percent"]:
            return _Number(span, total, _PERCENTAGE)
        if others and first.value and all(term.is_scale for term in others):
            return _Number(span, first.value, frozenset([total / first.value]))
        return _Number(span, total)

    def _is_number_by_itself(self, word: str) -> bool:
        """Return whether a number word can be trusted when no other stands beside it."""
        if word not in self._words.cardinals:
            return False  # "Half a million" and "several million" are not 1,000,000.
        # In most languages the word for 1 is also an article or a pronoun. A single character is as often a part of
        # another word, like the 三 (three) of 三星 (Samsung).
        return self._words.cardinals[word] != 1 and len(word) > 1

    def _scales_after(self, numeral: str) -> dict[str, int]:
        """Return the value of each scale word. After an English numeral it is English: "9.2 billion" is not French."""
        scales = self._words.abbreviations | self._words.scales
        if "." in numeral and read_digits(numeral, self._decimal_separator) is None:
            english = number_words(ENGLISH)
            scales |= english.abbreviations | english.scales
        return scales

    def _decimal_separators(self, number: Span, text: str) -> list[str]:
        """Return the decimal separators with which to read a number, the likeliest first."""
        # Spain writes 1.299 $, so "$1,299" in a Spanish text comes from Mexico or from English.
        if self._currency_sign_follows and _ENGLISH_PRICE.match(text, number.start):
            return [".", self._decimal_separator]
        return [self._decimal_separator, "."]

    def _read_term(self, term: str, scales: dict[str, int], decimal_separators: list[str]) -> _Term:
        if term in self._words.scales:
            return _Term(Fraction(scales[term]), is_scale=True)
        if term in self._words.cardinals:
            return _Term(Fraction(self._words.cardinals[term]))
        for decimal_separator in decimal_separators:
            amount = read_digits(term, decimal_separator)
            if amount is not None:
                return _Term(amount)
        raise _NotANumberError


def _number_pattern(words: NumberWords) -> regex.Pattern[str]:
    """Return a pattern that matches one whole number in a folded text, and captures each `term` of it."""
    numeral = rf"(?P<term>{DIGITS})"
    # In scripts with case, hundreds are not written after digits: the French "34 cents" is money.
    after_digits = [word for word, scale in words.scales.items() if scale >= _THOUSAND or not word.islower()]
    scales = rf"(?: [ -]? (?P<term>{any_of(after_digits)}) ){{1,3}} {_INFLECTION} {WORD_END}"
    # A number may end without a scale, as 3만 5000 and "12 bin 500" do, but not in "5 million 3 years ago".
    thousand = any_of(word for word, scale in words.scales.items() if scale == _THOUSAND)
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


def _read_fraction(match: regex.Match[str]) -> list[_Number]:
    """Return the value of a fraction. If it may be a score (4/5) or a pair (24/7, 16/32), return its parts too."""
    numerator = int(match["numerator"])
    denominator = int(match["denominator"])
    whole = int(match["whole"] or 0)
    numbers = [_Number(Span(*match.span("number")), whole + Fraction(numerator, denominator))]
    is_in_lowest_terms = numerator < denominator and math.gcd(numerator, denominator) == 1
    if denominator in _SCORE_DENOMINATORS or not is_in_lowest_terms:
        for part in ("whole", "numerator", "denominator"):
            if match[part]:
                numbers.append(_Number(Span(*match.span(part)), Fraction(match[part])))
    return numbers


def _may_be_unit(match: regex.Match[str], text: str) -> bool:
    """Return whether a one-letter scale may be something else, as in "300 K" and "5m" but not in "5M" or "$5m"."""
    start, end = match.span("abbreviation")
    abbreviation = text[start:end]
    if len(abbreviation) > 1 or _has_currency_sign(Span(*match.span("number")), text):
        return False
    return text[start - 1] == " " or abbreviation in _METRE_AND_TONNE


def _total(terms: list[_Term]) -> Fraction:
    """Return the value of a number's terms. The largest scale multiplies all before it, and the rest is added."""
    scales = [term for term in terms if term.is_scale]
    if not scales:
        return _sum_of_places([term.value for term in terms])
    largest = max(scales)
    position = terms.index(largest)
    count = _total(terms[:position]) if position > 0 else 1
    remainder = _total(terms[position + 1 :])
    if remainder >= largest.value:
        raise _NotANumberError
    return count * largest.value + remainder


def _sum_of_places(values: list[Fraction]) -> Fraction:
    """Return the sum of values such as 200, 50 and 3, of which each must fit in the zeros of the one before it."""
    for earlier, later in pairwise(values):
        digit_count = len(str(int(later)))
        if earlier == 0 or earlier % 10**digit_count != 0:
            raise _NotANumberError
    return sum(values, Fraction(0))
