"""Reads one number that is written in digits, such as 1,200.5, 1.5e9 or 1 1/2."""

import unicodedata
from fractions import Fraction

import regex

_MAX_LENGTH = 100

# This matches digits with any separators. Whether they make a number depends on the locale, and 24.1.0 never does.
DIGITS = r"""(?:
    [0-9]{1,3} (?: [ '،] [0-9]{3} (?![0-9]) )++ (?: [.,٫] [0-9]++ )?    # 1 200,5
  | (?: (?<![^\s\p{Sc}]) [.,] )? [0-9]++ (?: [.,٫٬] [0-9]++ )*+           # 1,200.5 or $.99
) (?![¼-¾⅐-⅞])                                                          # but not the 1 of 1½
"""
# This matches the power of ten in 1.5e9, 1.5 × 10^9 or 1.5 × 10⁹.
EXPONENT = r"""(?:
    (?: e | [ ]?[×x][ ]? 10 (?: \^ | (?![-+0-9]) ) )
    (?P<exponent> [-+⁻]? [0-9⁰¹²³⁴-⁹]{1,3} ) (?![\p{Cased}\p{N}])
)"""
# This matches a fraction, but no part of the date 1/2/2026, the score 4.5/5 or the rate $3/1M.
_NUMERATOR = r"(?P<numerator>[0-9]{1,3})"
_DENOMINATOR = r"(?P<denominator>[1-9][0-9]{0,2})"
FRACTION = rf"""(?<![/0-9\p{{Sc}}]) (?:
    (?: (?P<whole>[0-9]{{1,3}}) [ ] )? {_NUMERATOR} [/⁄] {_DENOMINATOR}    # 3/4 or 1 3/4
  | {_DENOMINATOR} (?: 分之 | 分の | 분의[ ]? ) {_NUMERATOR}               # 3/4 in Chinese, Japanese and Korean
) (?![/.,]?[0-9])"""

# The Arabic separators mean the same in every locale, as does the Swiss apostrophe.
_ARABIC_DECIMAL_SEPARATOR = "٫"
_GROUP_SEPARATORS_AS_SPACES = str.maketrans("٬،'", "   ")


def _well_formed(decimal: str, group: str) -> regex.Pattern[str]:
    """Return a pattern for digits that are grouped in threes or, as in India, in twos before the last three."""
    grouped = rf"(?!0)\d{{1,3}}(?:[ {group}]\d\d\d?)*[ {group}]\d{{3}}"
    return regex.compile(rf"(?P<whole>\d*|{grouped})(?:[{decimal}{_ARABIC_DECIMAL_SEPARATOR}](?P<decimals>\d+))?")


_WITH_DECIMAL_POINT = _well_formed(decimal=".", group=",")
_WITH_DECIMAL_COMMA = _well_formed(decimal=",", group=".")


def read_digits(digits: str, decimal_separator: str) -> Fraction | None:
    """Return the number that digits spell with this decimal separator, or None if they spell none."""
    if len(digits) > _MAX_LENGTH:
        return None
    pattern = _WITH_DECIMAL_COMMA if decimal_separator == "," else _WITH_DECIMAL_POINT
    match = pattern.fullmatch(digits.translate(_GROUP_SEPARATORS_AS_SPACES))
    if not match:
        return None
    whole = regex.sub(r"\D", "", match["whole"])
    return Fraction(f"0{whole}.{match['decimals'] or 0}")


def read_exponent(exponent: str) -> Fraction:
    """Return ten to the power of an exponent, which may be in superscript."""
    plain = unicodedata.normalize("NFKC", exponent).replace("−", "-")
    return Fraction(10) ** int(plain)
