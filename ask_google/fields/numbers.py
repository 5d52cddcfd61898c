"""Finds the mentions of a number in a text. The end of a range, or the field's name, may supply its scale."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import regex
from babel import Locale

from ask_google.fields.languages import ENGLISH
from ask_google.fields.number_pattern import INFLECTION, THOUSAND
from ask_google.fields.number_reader import CURRENCY_SIGN, UNSCALED, Number, has_currency_sign, number_reader
from ask_google.fields.number_words import number_words, word_key
from ask_google.fields.patterns import WORD_END, WORD_START, any_of
from ask_google.fields.ranges import is_part_of_name, is_range_separator
from ask_google.fields.text import Mention, Span

_SPACED_WORD = regex.compile(r" \p{L}+ ")
# This matches a number as JSON would write it, apart from a currency sign.
_PLAIN_NUMBER = regex.compile(r"-?\p{Sc}? ?(?P<digits>[0-9]*\.?[0-9]+)")
_CAMEL_CASE_BOUNDARY = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")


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
    numbers = list(number_reader(locale).read(text))
    for number in _with_ranges_scaled(numbers, text, locale):
        mention = Mention(number.span, is_derived=not _is_written_plainly(number, text))
        for factor in number.factors:
            mentions[number.amount * factor].append(mention)
    return mentions


def _is_written_plainly(number: Number, text: str) -> bool:
    """Return whether the text has the number as JSON would. The German 12.500 only looks so, since it means 12500."""
    match = _PLAIN_NUMBER.fullmatch(text, *number.span)
    if not match or number.factors != UNSCALED:
        return False
    return Fraction(match["digits"]) == abs(number.amount)


def _with_ranges_scaled(numbers: list[Number], text: str, locale: Locale) -> Iterator[Number]:
    """Give the start of a range the scale of its end: "5–10 million" starts at 5 million."""
    for number, following in pairwise(numbers):
        may_start_range = number.factors == UNSCALED and number.amount < following.amount
        if may_start_range and _are_one_range(number.span, following.span, text, locale):
            yield replace(number, factors=following.factors)
        else:
            yield number
    if numbers:
        yield numbers[-1]


def _are_one_range(first: Span, second: Span, text: str, locale: Locale) -> bool:
    separator = text[first.end : second.start]
    if has_currency_sign(first, text):
        # A price, a word and a plain number make a rate, as in "$0.50 per 1M tokens".
        if _SPACED_WORD.search(separator) and not has_currency_sign(second, text):
            return False
        # The second currency sign belongs to the range in "$5 to $6 million", but not in "sold 5 for $6 million".
        separator = CURRENCY_SIGN.sub("", separator).replace("  ", " ")
    return is_range_separator(separator) and not is_part_of_name(text, first.start, separator, locale)


@lru_cache(maxsize=64)
def _scales_named_in(label: str, locale: Locale) -> set[int]:
    """Return the scales that a field's name or hint names, in English or in the answer's language."""
    text = word_key(_CAMEL_CASE_BOUNDARY.sub(" ", label))
    scales = set()
    for words in (number_words(locale), number_words(ENGLISH)):
        values = words.scales | words.abbreviations
        # Adjacent scales multiply, as in 百万円 and "mil millones".
        pattern = rf"{WORD_START}(?: ?(?P<scale>{any_of(values)})){{1,2}}{INFLECTION}{WORD_END}"
        for match in regex.finditer(pattern, text):
            scales.add(math.prod(values[word] for word in match.captures("scale")))
    return {scale for scale in scales if scale >= THOUSAND}
