"""Gives each value the sources of the passage that it came from. The model supplies quotes, and never sources."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache

import regex
from babel import Locale

from ask_google.fields.dates import find_date
from ask_google.fields.languages import locale_for
from ask_google.fields.numbers import find_number
from ask_google.fields.text import MARKUP, IsLiteral, NormalizedText, Span, everywhere
from ask_google.models import Citation, Evidence

_SENTENCE_END = regex.compile(r"(?<=[.!?]) |(?<=\p{Sentence_Terminal})(?<![.!?])|\n")
_PREVIOUS_SENTENCE_END = regex.compile(_SENTENCE_END.pattern, regex.REVERSE)


def json_pointer(keys: Iterable[object]) -> str:
    return "".join(f"/{str(key).replace('~', '~0').replace('/', '~1')}" for key in keys)


def leaves(data: object, pointer: str = "") -> Iterator[tuple[str, object]]:
    """Each value that is not null, with its JSON Pointer."""
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(item, pointer + json_pointer([key]))
    elif data is not None:
        yield pointer, data


def find_evidence(
    data: object,
    quotes: Mapping[str, str],
    text: str,
    citations: Sequence[Citation],
    choices: Mapping[str, Sequence[object]],
    is_literal: IsLiteral,
    *,
    hints: Mapping[str, str] | None = None,
    language: str = "",
) -> dict[str, Evidence]:
    """`quotes` and `choices` are by JSON Pointer. A value with choices is the model's pick among them.

    `is_literal` tells where the text has code or a formula.
    """
    answer, evidence = NormalizedText(text), {}
    locale = locale_for(language)

    def is_in_code(position: int) -> bool:
        return text[position] != "`" and is_literal(position)

    @cache
    def spans(quoted: str) -> list[Span]:
        return [answer.span_with_markup(span) for span in answer.find(quoted)]

    @cache
    def occurrences(quoted: str, kept: IsLiteral | None) -> list[tuple[int, NormalizedText]]:
        return [(start, NormalizedText(text[start:end], kept and _from(start, kept))) for start, end in spans(quoted)]

    def readings(quoted: str, value: object, options: Sequence[object]) -> list[tuple[int, NormalizedText]]:
        """Copied text may leave out the Markdown around code, but no character of the code, and it adds none."""
        if not isinstance(value, str) or value in options:
            return occurrences(quoted, None)
        return occurrences(quoted, is_in_code) + (occurrences(quoted, everywhere) if MARKUP.search(value) else [])

    for pointer, value in leaves(data):
        # One quote may stand for a whole list or object.
        paths = [pointer.rsplit("/", depth)[0] for depth in range(pointer.count("/") + 1)]
        quoted = next((quotes[each] for path in paths for each in (path, f"/data{path}") if each in quotes), "")
        label = "\n".join([pointer, *((hints or {}).get(path, "") for path in paths)])
        candidates, options = [], choices.get(pointer, ())
        for start, quote in readings(quoted, value, options):
            for span, derived in _support(value, quote, options, locale, label):
                first, last = quote.original_span(_sentences_around(span, quote.text))
                sources = _sources(text, start + first, start + last, citations)
                candidates.append(Evidence(quote.original, sources, derived))
            candidates.append(Evidence(quote.original, ()))
        evidence[pointer] = max(candidates, key=_strength, default=Evidence(None, ()))
    return evidence


def _from(start: int, is_literal: IsLiteral) -> IsLiteral:
    return lambda position: is_literal(start + position)


def _strength(evidence: Evidence) -> tuple[bool, bool]:
    return bool(evidence.sources), bool(evidence.sources) and not evidence.derived


def _support(
    value: object, quote: NormalizedText, choices: Sequence[object], locale: Locale, label: str
) -> Iterator[tuple[Span, bool]]:
    """Each span of the quote that backs the value, and whether the value is derived from it."""
    if not isinstance(value, bool) and value not in choices:
        yield from _mentions(value, quote, locale, label)
        return
    others = [
        span
        for each in choices or [not value]
        if each not in (value, None)
        for span in _named(each, quote, locale, label)
    ]
    # "Not supported" does not name "supported".
    own = [
        Span(a, b)
        for a, b in _named(value, quote, locale, label)
        if not any(start <= a and b <= end for start, end in others)
    ]
    if own or not others:
        yield from ((span, True) for span in own or [Span(0, len(quote.text))])


def _named(choice: object, quote: NormalizedText, locale: Locale, label: str) -> list[Span]:
    spellings = {choice, choice.replace("_", " ")} if isinstance(choice, str) else [choice]
    return [span for each in spellings for span, _ in _mentions(each, quote, locale, label)]


def _mentions(value: object, quote: NormalizedText, locale: Locale, label: str) -> Iterator[tuple[Span, bool]]:
    if isinstance(value, int | float) and not isinstance(value, bool):
        yield from find_number(value, quote.text, locale, label)
    elif spans := list(quote.find(value if isinstance(value, str) else json.dumps(value))):
        yield from ((span, False) for span in spans)
    elif f"]({value})" in quote.original:
        yield Span(0, len(quote.text)), False
    elif isinstance(value, str) and regex.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            yield from find_date(date.fromisoformat(value), quote.text, locale)


def _sentences_around(span: Span, quote: str) -> Span:
    """Of a longer quote, only the value's own sentence counts."""
    before, after = _PREVIOUS_SENTENCE_END.search(quote, 0, span[0]), _SENTENCE_END.search(quote, span[1])
    return Span(before.end() if before else 0, after.end() if after else len(quote))


def _sources(text: str, start: int, end: int, citations: Sequence[Citation]) -> tuple[int, ...]:
    over = (each for each in citations if any(map(str.isalnum, text[max(each.start, start) : min(each.end, end)])))
    return tuple(sorted({number for citation in over for number in citation.sources}))
