"""Finds a whole date in a text, by looking for each way in which a locale spells it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache

import regex

from ask_google.fields import cldr
from ask_google.fields.text import NormalizedText, Span

# A number without its ordinal ending, a word, a letter of a script without case, or punctuation that tells.
_TOKEN = regex.compile(
    r"(?<!\d)(\d\d?)\p{Cased}{1,2}\b(?: of\b)?|(\d{1,9}+)|[\p{Cased}\p{M}]+|\p{L}\p{M}*|,|(?<=\d)[./-](?= ?\d)|[;:]"
)
_FIELD = regex.compile(r"%\((\w)\w*\)s")
_ORDERS = {"dMy", "Mdy", "yMd"}
_WORDED_ORDERS = {*_ORDERS, "ydM"}  # in digits, as Kyrgyz has it, this would misread every ISO date


def find_date(value: date, text: str) -> Iterator[Span]:
    tokens, spans = _tokenized(text)
    for month, templates in _spellings(value.month).items():
        for template in templates if month in tokens else ():
            spelling = template.format(d=value.day, M=month.strip(), y=value.year, yy=value.year % 100)
            if (at := tokens.find(spelling)) >= 0:
                first = tokens.count(" ", 0, at)
                yield spans[first][0], spans[first + spelling.count(" ") - 2][1]


@lru_cache(maxsize=1)  # one quote may stand for a long list
def _tokenized(text: str) -> tuple[str, list[Span]]:
    """The tokens with a space on each side, and their spans."""
    matches = list(_TOKEN.finditer(text))
    words = (str(int(digits)) if (digits := each[1] or each[2]) else each[0].casefold() for each in matches)
    return f" {' '.join(words)} ", [each.span() for each in matches]


def _tokens(text: str) -> str:
    return _tokenized(NormalizedText(text).text)[0]


@cache
def _spellings(month: int) -> dict[str, set[str]]:
    """Each name of the month, and its number, with the templates of the languages that use it."""
    spellings = defaultdict[str, set[str]](set)
    for locales, patterns in zip(cldr.languages(), _patterns(), strict=True):
        names = {name for (_, width, n), name in cldr.entries(locales, "months") if n == month and width != "narrow"}
        for name in names:
            spellings[_tokens(name)].update(*(_templates(each) for each in patterns if "MMM" in each))
        spellings[f" {month} "].update(*(_templates(each) for each in patterns if "MMM" not in each))
    return spellings


@cache
def _patterns() -> list[set[str]]:
    """Each language's patterns for a whole date, with the present era written out."""
    by_language = []
    for locales in cldr.languages():
        formats = {each.format for _, each in cldr.entries(locales, "date_formats", "datetime_skeletons")}
        eras = {name for keys, name in cldr.entries(locales, "eras") if keys == ("abbreviated", 1)} | {""}
        formats |= {f"%(d)s {each}" for each in formats if _fields(each) == "My" and each.startswith("%(MMMM)s")}
        dates = (each for each in formats if _fields(each) in (_WORDED_ORDERS if "MMM" in each else _ORDERS))
        by_language.append({each.replace("%(G)s", era) for each in dates for era in eras})
    return by_language


def _fields(pattern: str) -> str:
    return "".join(each for each in _FIELD.findall(pattern) if each in "dMy")


@cache
def _templates(pattern: str) -> set[str]:
    """The pattern's tokens from its first field to its last, with and without commas."""
    samples = {"d": "28", "M": " Month " if "MMM" in pattern else "12", "y": "1999"}
    tokens = _tokens(_FIELD.sub(lambda field: samples.get(field[1], " "), pattern))
    for name, sample in samples.items():
        tokens = tokens.replace(f" {sample.strip().lower()} ", f" {{{name}}} ")
    template = f" {tokens[tokens.index('{') : tokens.rindex('}') + 1]} "
    return {template, template.replace(" ,", ""), template.replace("{y}", "{yy}") if "(yy)" in pattern else template}
