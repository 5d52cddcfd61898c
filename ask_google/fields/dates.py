"""Finds a whole date in a text, as the text's language writes it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

import regex
from babel import Locale
from babel.dates import get_date_format, get_era_names, get_month_names, tokenize_pattern

from ask_google.fields.languages import BRITISH_ENGLISH, ENGLISH, regional_variants
from ask_google.fields.patterns import any_of, fold, without_accents
from ask_google.fields.ranges import RANGE_SIGN, SHORT_WORD, is_part_of_name
from ask_google.fields.text import Mention, NormalizedText, Span

# This matches a date in digits, such as 2026-05-06, 6/5/26 or 6. 5. 2026, but no part of 1.6.5.2026.
_NUMERIC_DATE = regex.compile(
    r"""
    (?<![0-9][./]?) (?P<part>[0-9]{4}|[0-9]{1,2})
    [ ]? (?P<separator>[./-]) [ ]? (?P<part>[0-9]{1,2})
    [ ]? (?P=separator)       [ ]? (?P<part>[0-9]{4}|[0-9]{1,2}) (?![./]?[0-9])
    """,
    regex.VERBOSE,
)
# This matches a day of the month with any ordinal ending, as in 6, 6th, 1er, 1° or "6." in German.
_DAY = r"(?<![0-9][.,:]?) (?P<day>[0-9]{1,2}) (?![0-9]) (?: \p{Cased}{1,3}\b | [.°] )??"
_YEAR = r"(?<![0-9]) (?P<year>[0-9]{4}) (?![0-9])"
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_NAME_PART = regex.compile(r"[0-9]+|[^0-9 .]+")
_COMMON_ERA = 1


class _Date(NamedTuple):
    """A date as a text gives it, where the year may lack its century."""

    year: int
    month: int
    day: int


def find_date(value: date, text: str, locale: Locale) -> list[Mention]:
    """Return each mention of a date in a text. A month or a year alone is no mention of any day."""
    spans_by_date = _spans_by_date(text, locale)
    with_century = _Date(value.year, value.month, value.day)
    without_century = _Date(value.year % 100, value.month, value.day)
    spans = [*spans_by_date.get(with_century, ()), *spans_by_date.get(without_century, ())]
    return [Mention(span, is_derived=True) for span in spans]


@lru_cache(maxsize=1)  # One quote may stand for a long list of values.
def _spans_by_date(text: str, locale: Locale) -> dict[_Date, list[Span]]:
    folded = fold(text)
    spans = defaultdict(list)
    for match in _NUMERIC_DATE.finditer(folded):
        if day := _read_numeric_date(match.captures("part"), match["separator"], locale):
            spans[day].append(Span(*match.span()))
    reader = _worded_date_reader(locale)
    for match in reader.pattern.finditer(folded):
        for day in reader.read(match, text):
            spans[day].append(Span(*match.span()))
    return spans


def _read_numeric_date(parts: list[str], separator: str, locale: Locale) -> _Date | None:
    """Return the date that three numbers make in the locale's order, or else in an English one."""
    has_century = any(len(part) == len("yyyy") for part in parts)
    # 1.12.25 is a version, unless the locale writes its dates with dots.
    if separator == "." and not has_century and "." not in get_date_format("short", locale).pattern:
        return None
    if len(parts[0]) == len("yyyy"):
        orders = ["yMd"]
    else:
        orders = [_field_order(candidate, "short") for candidate in (locale, ENGLISH, BRITISH_ENGLISH)]
    for order in orders:
        digits = dict(zip(order, parts, strict=True))
        day = _Date(year=int(digits["y"]), month=int(digits["M"]), day=int(digits["d"]))
        has_year = len(digits["y"]) > 1  # No one writes 2001 as 1.
        if has_year and 1 <= day.month <= 12 and 1 <= day.day <= 31:
            return day
    return None


def _field_order(locale: Locale, length: Literal["short", "long"]) -> str:
    """Return the order of the year, month and day in one of a locale's date formats, such as "dMy"."""
    tokens = tokenize_pattern(get_date_format(length, locale).pattern)
    letters = "".join(value[0] for kind, value in tokens if kind == "field")
    return "".join(sorted("yMd", key=letters.find))


@lru_cache(maxsize=16)
def _worded_date_reader(locale: Locale) -> "_WordedDateReader":
    return _WordedDateReader(locale)


class _WordedDateReader:
    """Reads dates and ranges of dates whose month has a name, in one locale's words or in English."""

    def __init__(self, locale: Locale) -> None:
        self._locale = locale
        names: dict[str, int] = {}
        # Where two locales give a name different meanings, the later one counts.
        for source in (ENGLISH, BRITISH_ENGLISH, *regional_variants(locale), locale):
            names |= _month_names(source)
        self._months = {_name_parts(name): month for name, month in names.items()}
        name_patterns = "|".join(_name_pattern(parts) for parts in sorted(self._months, key=len, reverse=True))
        # The name must end there, so that "mar" is not found in "market". Scripts without case attach what follows.
        month = rf"(?P<month>{name_patterns}) (?!(?<=\p{{Cased}})\p{{Cased}}) \.?"
        self.pattern = _worded_date_pattern(month, locale)

    def read(self, match: regex.Match[str], text: str) -> Iterator[_Date]:
        """Yield the date that was matched, or the two ends of a range, which may share a month."""
        year = int(match["year"])
        months = [self._months[_name_parts(name)] for name in match.captures("month")]
        days = [int(day) for day in match.captures("day")]
        first = _Date(year, months[0], days[0])
        last = _Date(year, months[-1], days[-1])
        is_range = first < last and not self._starts_in_name(match, text)
        if is_range:
            yield from (first, last)
            return
        # Only the date beside the year is known to be in that year. In "Dec 30 – Jan 2, 2026", December is not.
        starts_with_year = match.start("year") == match.start()
        yield first if starts_with_year else last

    def _starts_in_name(self, match: regex.Match[str], text: str) -> bool:
        """Return whether the first day, which has no month beside it, is the 9 of "Fedora 9 on 13 May 2008"."""
        if not match["lone_day"]:
            return False
        start, end = match.span("lone_day")
        return is_part_of_name(text, start, text[end : match.end()], self._locale)


def _worded_date_pattern(month: str, locale: Locale) -> regex.Pattern[str]:
    """Return a pattern that captures a date's `year`, and the `month` and `day` of each end of a range."""
    # CLDR's English has no "6th of May".
    format_word = any_of({*_format_words(locale), "of"})
    # This is what may stand between a day, a month and a year: punctuation, and words such as "de".
    gap = rf"(?: [ ,،./'-] | {format_word} ){{0,8}}?"
    # Any short word may lead to the year, such as "del" where CLDR has "de".
    year = rf"{gap} (?: \p{{L}}{{1,3}} [ ] )? {_YEAR}"
    month_first = rf"(?<!\p{{Cased}}) {month}"
    # This leads from the start of a range to its end, as the 日から of 6日から8日 does.
    to = rf"\.? [ ]? {format_word}? (?: {RANGE_SIGN} | {SHORT_WORD} )"
    # A number beside a month is surely a day, so any word may lead from it to the end of a range, as "through" does.
    through = rf"(?: {to} | [ ] \p{{Cased}}+ [ ] )"
    range_start = rf"(?: {_DAY} {gap} {month} {through} | (?P<lone_day> {_DAY} \.? ) {to} )"
    # Few languages put a comma between the day and the month. In the rest, "Java 21, September 2023" is no date.
    after_day = "" if "d, M" in get_date_format("long", locale).pattern else "(?!,)"
    forms = [
        rf"{range_start}? {_DAY} {after_day} {gap} {month} {year}",  # 6–8 May 2026
        rf"{month_first} {gap} {_DAY} (?: {through} (?: {month} {gap} )? {_DAY} )? {year}",  # May 6–8, 2026
    ]
    order = _field_order(locale, "long")
    if order == "yMd":  # 2026年5月6日
        # The last day must not count something else, as the 8 of 2026年5月6日に8人 counts people.
        last_day = rf"{_DAY} (?! [ ]? (?!{format_word}) \p{{Lo}} )"
        forms.append(rf"{_YEAR} {gap} {month} {gap} {_DAY} (?: {to} (?: {month} {gap} )? {last_day} )?")
    elif order == "ydM":  # 2026. gada 6. maijs
        forms.append(rf"{_YEAR} {gap} {_DAY} {gap} {month}")
    return regex.compile("|".join(forms), regex.VERBOSE)


def _month_names(locale: Locale) -> dict[str, int]:
    """Return each name of a month: in full and abbreviated, in a date and alone, with and without accents."""
    tables = [
        get_month_names("wide", "format", locale),
        get_month_names("wide", "stand-alone", locale),
        get_month_names("abbreviated", "format", locale),
        get_month_names("abbreviated", "stand-alone", locale),
    ]
    names: dict[str, int] = {}
    for table in tables:
        for month, written_name in table.items():
            name = fold(NormalizedText(written_name).text)
            names[name] = month
            names.setdefault(without_accents(name), month)
    return {name: month for name, month in names.items() if _WORD.search(name)}


def _name_parts(name: str) -> tuple[str, ...]:
    """Split a month's name into words and numbers, so that "05 月" equals "5月" and "Sept." equals "Sept"."""
    return tuple(part.lstrip("0") for part in _NAME_PART.findall(name))


def _name_pattern(parts: tuple[str, ...]) -> str:
    patterns = [rf"(?<![0-9])0?{part}(?![0-9])" if part.isdecimal() else regex.escape(part) for part in parts]
    return "[ .]*".join(patterns)


def _format_words(locale: Locale) -> list[str]:
    """Return the words that a locale's formats put between the parts of a date, such as "de", 年 or an era."""
    literals = [get_era_names("abbreviated", locale)[_COMMON_ERA]]
    for date_format in (*locale.date_formats.values(), *locale.datetime_skeletons.values()):
        if "y" in date_format.pattern and "M" in date_format.pattern and "W" not in date_format.pattern:
            literals += [str(value) for kind, value in tokenize_pattern(date_format.pattern) if kind == "chars"]
    return _WORD.findall(fold(NormalizedText(" ".join(literals)).text))
