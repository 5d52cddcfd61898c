"""However a locale spells a number or a date, that value is sourced and a different one is not."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_decimal, format_percent

from tests.fields.test_evidence import evidence_for

LOCALES = """en en_GB en_IN de de_AT de_CH fr fr_CA es es_MX pt pt_PT it nl sv da nb fi pl cs hu ro el tr ru uk bg he ar
    ar_EG fa ur hi bn mr ta th vi id ms fil ja ko zh zh_Hant"""
pytestmark = pytest.mark.parametrize("locale", LOCALES.split())


def is_sourced(value, spelling):
    return bool(evidence_for(float(value) if isinstance(value, Decimal) else value, f"Acme: {spelling} (Q).").sources)


def test_numbers(locale):
    draw = random.Random(locale)
    for _ in range(20):
        number = Decimal(draw.randint(1, 10 ** draw.randint(1, 11))).scaleb(-draw.randint(0, 3)) * draw.choice([1, -1])
        spelling = format_decimal(number, locale=locale, numbering_system="default")
        assert is_sourced(number, spelling), spelling
        assert not any(is_sourced(other, spelling) for other in (number + 1, -number, number * 10)), spelling


def test_scale_words_and_percentages(locale):
    draw = random.Random(locale)
    for _ in range(20):
        number = draw.randint(11, 99) * 10 ** draw.randint(3, 12)
        form = draw.choice(["short", "long"])
        spelling = format_compact_decimal(number, format_type=form, fraction_digits=1, locale=locale)
        assert is_sourced(number, spelling), spelling
        assert not any(is_sourced(other, spelling) for other in (number + 1, -number, number * 2)), spelling
    share = Decimal(draw.randint(1, 99)) / 100
    spelling = format_percent(share, locale=locale)
    assert [is_sourced(each, spelling) for each in (share, share * 100, share * 10)] == [True, True, False], spelling


def test_dates(locale):
    draw = random.Random(locale)
    for form in ["full", "long", "medium", "short"] * 5:
        day = date(1990, 1, 1) + timedelta(draw.randint(0, 20_000))
        spelling = format_date(day, form, locale=locale)
        assert is_sourced(day.isoformat(), spelling), spelling
        for other in (day + timedelta(days) for days in (1, -1, 61, 365)):
            # In digits alone, another locale may put the same numbers in another order.
            if sorted([other.year % 100, other.month, other.day]) != sorted([day.year % 100, day.month, day.day]):
                assert not is_sourced(other.isoformat(), spelling), (other, spelling)
