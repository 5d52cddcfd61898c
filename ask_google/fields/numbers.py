"""Finds a number in a text, however a locale spells it."""

import unicodedata
from collections import defaultdict
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import regex

from ask_google.fields import cldr
from ask_google.fields.text import MINUS, NormalizedText, Span

_NUMERAL = regex.compile(
    rf"(?P<minus>{MINUS})?(?P<percent>[%٪] ?)?"
    r"(?P<digits>\d{1,3}(?:[ '،]\d{3}(?!\d))++(?:[.,٫]\d++)?|(?:(?<!\S)\.)?\d++(?:[.,٫٬]\d++)*+)(?P<percent> ?[%٪])?"
)
_SEPARATORS = str.maketrans("٫٬،'", ".   ")
# By decimal separator. Digits are grouped in threes, or in India in twos before the last three.
_WELL_FORMED = {
    point: regex.compile(rf"(\d*|(?!0)\d{{1,3}}(?:[ {group}]\d\d\d?)*[ {group}]\d{{3}})(?:[{point}](\d+))?")
    for point, group in ((".", ","), (",", "."))
}
_PLAIN = regex.compile(r"-?\p{Sc}? ?[0-9.]+")
_MAX_DIGITS = 100
_WORDS = regex.compile(r" ?(\p{L}[\p{L}\p{M} .॰]{0,29})")
_INSIDE_WORD = regex.compile(r"\p{M}|(?<![\p{Han}\p{Hangul}\p{Line_Break=SA}])[\p{L}\d]")
_CJK_FACTORS = {"十": 10, "百": 100, "千": 1000, "백": 100, "천": 1000}  # which CLDR lacks before 万, as in 3千万


def find_number(value: float, text: str) -> list[tuple[Span, bool]]:
    """Each span that spells the value, and whether it is derived: in a locale's notation, or with a second reading."""
    return _index(text).get(Fraction(str(value)), [])


@lru_cache(maxsize=1)  # one quote may stand for a long list
def _index(text: str) -> dict[Fraction, list[tuple[Span, bool]]]:
    index = defaultdict(list)
    for span, readings in _numbers(text):
        is_derived = len(readings) > 1 or not _PLAIN.fullmatch(text, *span)
        for each in readings:
            index[each].append((span, is_derived))
    return index


def _numbers(text: str) -> list[tuple[Span, set[Fraction]]]:
    """Each number in the text, with all that it can mean."""
    numbers: list[tuple[Span, set[Fraction]]] = []
    end = last_scale = 0
    while match := _NUMERAL.search(text, end):
        start, gap, amounts = match.start(), text[end : match.start()], _amounts(match["digits"])
        end, scales = (match.end(), {}) if match["percent"] or not amounts else _scale_at(text, match.end())
        if scales and "." in amounts and (english := _english_scales().get(text[match.end() : end].lower())):
            scales = {".": {english}}  # 5 billion is not French, nor 5B Spanish
        readings = {amount * scale for point, amount in amounts.items() for scale in scales.get(point, ())}
        is_money = regex.match(r"\p{Sc}", text[start - 1 : start])
        if not (is_scaled := scales and (is_money or not _may_be_unit(text[match.end() : end]))):
            readings |= {*amounts.values(), *(each / 100 for each in amounts.values() if match["percent"])}
        if match["minus"]:
            readings = {-each for each in readings} if gap or not numbers else readings  # 5万-10万 is a range
        elif gap in ("", " ") and readings and max(readings) < last_scale:  # 1億2000万 is one number
            (start, _), earlier = numbers.pop()
            readings = {a + (b if a > 0 else -b) for a in earlier for b in readings}
        numbers.append(((start, end), readings))
        last_scale = min(map(min, scales.values())) if is_scaled else 0
    return numbers


def _amounts(digits: str) -> dict[str, Fraction]:
    """The amount for each decimal separator that gives one: 12.500 has two, and 1.2.0 has none."""
    digits = "".join(str(unicodedata.decimal(each, each)) for each in digits.translate(_SEPARATORS))
    matches = {point: form.fullmatch(digits) for point, form in _WELL_FORMED.items() if len(digits) <= _MAX_DIGITS}
    return {
        point: Fraction(int("".join(filter(str.isdigit, digits))), 10 ** len(match[2] or ""))
        for point, match in matches.items()
        if match
    }


def _scale_at(text: str, start: int) -> tuple[int, dict[str, set[int]]]:
    """Where the scale word ends, and its values by decimal separator: 9.2 billion and 9,2 billions differ."""
    if factor := _CJK_FACTORS.get(text[start : start + 1]):
        end, scales = _scale_at(text, start + 1) if text[start + 1 : start + 2] in "万萬億亿만억" else (start + 1, {})
        return end, {".": {factor * each for each in scales.get(".", {1})}}
    if words := _WORDS.match(text, start):
        for end in range(words.end(), words.start(1), -1):
            word, scales = text[words.start(1) : end], defaultdict(set)
            for point, scale in _scale_words().get(word, set()) | _scale_words().get(word.lower(), set()):
                scales[point].add(scale)
            if scales and not _INSIDE_WORD.match(text, end):
                return end, scales
    return start, {}


def _may_be_unit(suffix: str) -> bool:
    """Whether a scale word may be something else, such as the metres of 5 m or the minutes of 5 min."""
    return bool(regex.fullmatch(r" \p{Cased}", suffix)) or "{0}" + suffix in _unit_patterns()


@cache
def _english_scales() -> dict[str, int]:
    return {suffix.lower(): scale for suffix, scale in _suffixes([cldr.load("en"), cldr.load("en_GB")])}


def _suffixes(locales: list[Any]) -> set[tuple[str, int]]:
    patterns = cldr.entries(locales, "compact_decimal_formats")
    return {(each.suffix[0], 10 ** (len(keys[-1]) - each.int_prec[0])) for keys, each in patterns}


@cache
def _unit_patterns() -> set[str]:
    return {pattern for _, pattern in cldr.entries([cldr.load("en")], "unit_patterns")}


@cache
def _scale_words() -> dict[str, set[tuple[str, int]]]:
    """Each word's decimal separators and values. Those that precede the number, as in Swahili, are not read."""
    words, regional = defaultdict[str, set[tuple[str, int]]](set), []
    for locales in cldr.languages():
        usual, *others = (each["number_symbols"].get("latn", {}).get("decimal") for each in locales)
        for suffix, scale in _suffixes(locales):
            word = NormalizedText(suffix.replace("'", "")).text.strip(" .\u200c")
            words[word].add((usual or ".", scale))
            regional += [(word, point, scale) for point in set(others) - {None}]
    # A region's separator yields to a language's own: 9.2 Billion is English, and not Swiss.
    taken = {(word.lower(), point) for word, meanings in words.items() for point, _ in meanings}
    for word, point, scale in regional:
        if (word.lower(), point) not in taken:
            words[word].add((point, scale))
    return dict(words)
