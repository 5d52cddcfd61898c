"""Reads the numbers in a text, in digits or in words, as the text's language writes them."""

import math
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
from ask_google.fields.number_pattern import number_pattern
from ask_google.fields.number_words import number_words, word_key
from ask_google.fields.numerals import read_digits, read_exponent
from ask_google.fields.patterns import fold
from ask_google.fields.text import Span

UNSCALED = frozenset([Fraction(1)])
_PERCENTAGE = frozenset([Fraction(1), Fraction(1, 100)])  # A caller may want 45% as 45 or as 0.45.
_SCORE_DENOMINATORS = (5, 10, 100)
_METRE_AND_TONNE = ("m", "t")
CURRENCY_SIGN = regex.compile(r"\p{Sc}")
_ENGLISH_PRICE = regex.compile(r"(?<=\p{Sc})\d+,")  # This matches the start of $1,299.


@dataclass(frozen=True)
class Number:
    """A number in a text, which may have several readings. Each is its amount times one of its factors.

    "5 million" has the amount 5 and the one factor 1,000,000. "5 m" has the factor 1 as well, since it may be metres.
    The two are held apart so that the 5 of "5–10 million" can take the factors of the 10.
    """

    span: Span
    amount: Fraction
    factors: frozenset[Fraction] = UNSCALED


class _Term(NamedTuple):
    """One word or numeral of a number such as "2 million 500 thousand"."""

    value: Fraction
    is_scale: bool = False


class _NotANumberError(Exception):
    """The digits or words do not make one number, as "24.1.0" and "ten twenty" do not."""


@lru_cache(maxsize=16)
def number_reader(locale: Locale) -> "NumberReader":
    """Return the reader for a locale. It is cached, since its pattern is slow to build."""
    return NumberReader(locale)


class NumberReader:
    """Reads the numbers in a text as one locale writes them, and as English does where that gives no reading."""

    def __init__(self, locale: Locale) -> None:
        self._words = number_words(locale)
        self._decimal_separator = get_decimal_symbol(locale)
        self._currency_sign_follows = "¤" in locale.currency_formats["standard"].suffix[0]
        self._pattern = number_pattern(self._words)

    def read(self, text: str) -> Iterator[Number]:
        """Yield the numbers of a text in order."""
        previous_end = None
        for match in self._pattern.finditer(fold(text)):
            touches_previous = match.start() == previous_end
            previous_end = match.end()
            try:
                numbers = _read_fraction(match) if match["numerator"] else [self._read_number(match, text)]
            except _NotANumberError:
                continue
            negated = [replace(number, span=Span(*match.span()), amount=-number.amount) for number in numbers]
            # The dash in 5万-10万 touches the number before it, and is no minus sign.
            if match["minus_sign"] and not touches_previous:
                yield from negated
            elif match["minus_word"]:
                # The word may mean something else: "menos 5" is -5, but "al menos 5" is at least 5.
                yield from negated + numbers
            else:
                yield from numbers

    def _read_number(self, match: regex.Match[str], text: str) -> Number:
        span = Span(*match.span("number"))
        written_terms = [word_key(term) for term in match.captures("term")]
        scales = self._scale_values(written_terms[0])
        separators = self._decimal_separators(span, text)
        terms = [self._read_term(term, scales, separators) for term in written_terms]
        first, *others = terms

        if match["exponent"]:
            return Number(span, first.value * read_exponent(match["exponent"]))
        if _is_in_millimetres(match, text):
            return Number(Span(*match.span("term")), first.value)
        if match["abbreviation"]:
            factors = {Fraction(scales[word_key(match["abbreviation"])])}
            if _may_be_unit(match, text):
                factors |= UNSCALED
            return Number(span, first.value, frozenset(factors))
        if match["spelled"] and not others and not self._is_number_by_itself(written_terms[0]):
            raise _NotANumberError

        total = _total(terms)
        if match["percent"]:
            return Number(span, total, _PERCENTAGE)
        is_amount_with_scale = bool(others) and all(term.is_scale for term in others)
        if is_amount_with_scale and first.value != 0:
            scale = total / first.value
            return Number(span, first.value, frozenset([scale]))
        return Number(span, total)

    def _is_number_by_itself(self, word: str) -> bool:
        """Return whether a number word can be trusted when no other stands beside it."""
        if word not in self._words.cardinals:
            return False  # "Half a million" and "several million" are not 1,000,000.
        # In most languages the word for 1 is also an article or a pronoun. A single character is as often a part of
        # another word, like the 三 (three) of 三星 (Samsung).
        return self._words.cardinals[word] != 1 and len(word) > 1

    def _scale_values(self, numeral: str) -> dict[str, int]:
        """Return the value of each scale word. After an English numeral it is English: "9.2 billion" is not French."""
        scales = self._words.abbreviations | self._words.scales
        is_english_numeral = "." in numeral and read_digits(numeral, self._decimal_separator) is None
        if is_english_numeral:
            english = number_words(ENGLISH)
            scales |= english.abbreviations | english.scales
        return scales

    def _decimal_separators(self, number: Span, text: str) -> list[str]:
        """Return the decimal separators with which to read a number, the likeliest first."""
        # Spain writes 1.299 $, so "$1,299" in a Spanish text comes from Mexico or from English.
        if self._currency_sign_follows and _ENGLISH_PRICE.match(text, number.start):
            return [".", ","]
        # A language may have both, as Arabic does, and "4,8" has only the one reading.
        return [self._decimal_separator, ".", ","]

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


def _read_fraction(match: regex.Match[str]) -> list[Number]:
    """Return the value of a fraction. If it may be a score (4/5) or a pair (24/7, 16/32), return its parts too."""
    numerator = int(match["numerator"])
    denominator = int(match["denominator"])
    whole = int(match["whole"] or 0)
    numbers = [Number(Span(*match.span("number")), whole + Fraction(numerator, denominator))]
    is_in_lowest_terms = numerator < denominator and math.gcd(numerator, denominator) == 1
    if denominator in _SCORE_DENOMINATORS or not is_in_lowest_terms:
        for part in ("whole", "numerator", "denominator"):
            if match[part]:
                numbers.append(Number(Span(*match.span(part)), Fraction(match[part])))
    return numbers


def _is_in_millimetres(match: regex.Match[str], text: str) -> bool:
    """Return whether the abbreviation is the unit of "5 mm", and not the scale of "$5mm" or "5MM"."""
    start, end = match.span("abbreviation")
    return text[start:end] == "mm" and not has_currency_sign(Span(*match.span("number")), text)


def _may_be_unit(match: regex.Match[str], text: str) -> bool:
    """Return whether a one-letter scale may be something else, as in "300 K" and "5m" but not in "5M" or "$5m"."""
    start, end = match.span("abbreviation")
    abbreviation = text[start:end]
    if len(abbreviation) > 1 or has_currency_sign(Span(*match.span("number")), text):
        return False
    return text[start - 1] == " " or abbreviation in _METRE_AND_TONNE


def _total(terms: list[_Term]) -> Fraction:
    """Return the value of a number's terms. The largest scale multiplies all before it, and the rest is added."""
    scales = [term for term in terms if term.is_scale]
    if not scales:
        return _sum_of_places([term.value for term in terms])
    largest = max(scales, key=lambda term: term.value)
    position = terms.index(largest)
    count = _total(terms[:position]) if position > 0 else 1
    remainder = _total(terms[position + 1 :])
    if remainder >= largest.value:
        raise _NotANumberError
    return count * largest.value + remainder


def _sum_of_places(values: list[Fraction]) -> Fraction:
    """Return the sum of values such as 200, 50 and 3.

    Each must fill trailing zeros of the one before it, so "twenty one" is a number and "ten twenty" is not.
    """
    for earlier, later in pairwise(values):
        digit_count = len(str(int(later)))
        if earlier == 0 or earlier % 10**digit_count != 0:
            raise _NotANumberError
    return sum(values, Fraction(0))


def has_currency_sign(span: Span, text: str) -> bool:
    """Return whether a currency sign stands beside a number, with at most one character between them."""
    return bool(CURRENCY_SIGN.search(text, max(span.start - 2, 0), span.end + 2))
