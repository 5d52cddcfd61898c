"""However a locale spells a number or a date, that value is sourced and a different one is not."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from babel import Locale
from babel.dates import format_date, format_interval
from babel.numbers import format_compact_decimal, format_decimal, format_percent
from unicode_rbnf import RbnfEngine

from tests.fields.test_evidence import evidence_for

LOCALES = """en en_GB en_IN de de_AT de_CH fr fr_CA es es_MX pt pt_PT it nl sv da nb fi pl cs hu ro el tr ru uk bg he ar
    ar_EG fa ur hi bn mr ta th vi id ms fil ja ko zh zh_Hant"""
NUMERIC_RANGES = ("bg", "cs")
pytestmark = pytest.mark.parametrize("locale", LOCALES.split())


def is_sourced(value, spelling, locale):
    if isinstance(value, Decimal):
        value = float(value)
    return bool(evidence_for(value, f"Acme: {spelling} (Q).", language=locale.replace("_", "-")).sources)


def test_numbers(locale):
    draw = random.Random(locale)
    for _ in range(20):
        number = Decimal(draw.randint(1, 10 ** draw.randint(1, 11))).scaleb(-draw.randint(0, 3)) * draw.choice([1, -1])
        spelling = format_decimal(number, locale=locale, numbering_system="default")
        assert is_sourced(number, spelling, locale), spelling
        assert not any(
            is_sourced(other, spelling, locale)
            for other in (number + 1, -number, number * 10, number * 1000, number / 1000)
        ), spelling


def test_scale_words_and_percentages(locale):
    forms = sorted(Locale.parse(locale).compact_decimal_formats)
    if locale == "bn":
        forms.remove("short")  # It has one suffix for two scales.
    draw = random.Random(locale)
    for _ in range(20):
        number = draw.randint(11, 99) * 10 ** draw.randint(3, 12)
        form = draw.choice(forms)
        spelling = format_compact_decimal(number, format_type=form, fraction_digits=1, locale=locale)
        assert is_sourced(number, spelling, locale), spelling
        assert not any(is_sourced(other, spelling, locale) for other in (number + 1, -number, number * 2)), spelling
    share = Decimal(draw.randint(1, 99)) / 100
    spelling = format_percent(share, locale=locale)
    assert is_sourced(share, spelling, locale), spelling
    assert is_sourced(share * 100, spelling, locale), spelling
    assert not is_sourced(share * 10, spelling, locale), spelling


def test_dates(locale):
    draw = random.Random(locale)
    for form in ["full", "long", "medium", "short"] * 5:
        day = date(1990, 1, 1) + timedelta(draw.randint(0, 20_000))
        spelling = format_date(day, form, locale=locale)
        assert is_sourced(day.isoformat(), spelling, locale), spelling
        for days in (1, -1, 61, 365):
            other = day + timedelta(days)
            assert not is_sourced(other.isoformat(), spelling, locale), (other, spelling)


@pytest.mark.parametrize("form", ["long", "medium", "short"])
def test_the_day_and_the_month_are_not_swapped(locale, form):
    spelling = format_date(date(2026, 5, 6), form, locale=locale)
    assert is_sourced("2026-05-06", spelling, locale), spelling
    assert not is_sourced("2026-06-05", spelling, locale), spelling


@pytest.mark.parametrize("last", [date(2026, 5, 18), date(2026, 7, 2), date(2027, 1, 2)])
def test_a_range_of_dates_gives_its_ends_and_no_day_between(locale, last):
    spelling = format_interval(date(2026, 5, 16), last, "yMMMd", locale=locale)
    if locale in NUMERIC_RANGES:
        pytest.skip("CLDR writes this locale's ranges in digits alone, and only a whole date is read in digits")
    assert is_sourced("2026-05-16", spelling, locale), spelling
    assert is_sourced(last.isoformat(), spelling, locale), spelling
    assert not is_sourced("2026-05-17", spelling, locale), spelling


def test_numbers_in_words(locale):
    language = locale.partition("_")[0].replace("nb", "no")
    if language not in RbnfEngine.get_supported_languages():
        pytest.skip("CLDR has no number words for this language")
    engine = RbnfEngine.for_language(language)
    draw = random.Random(locale)
    for number in draw.sample(range(2, 100), 20):
        spelling = engine.format_number(number).text
        if len(spelling) > 1:
            assert is_sourced(number, spelling, locale), spelling
        # A part of the number, such as the twenty of twenty-one, has no source.
        for other in {number + 1, number // 10 * 10, number % 10} - {number}:
            assert not is_sourced(other, spelling, locale), (other, spelling)
