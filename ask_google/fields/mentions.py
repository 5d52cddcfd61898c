"""Decides where a quote supports a value: a text, a number, a date, a boolean or a choice."""

import json
import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from babel import Locale

from ask_google.fields.dates import find_date
from ask_google.fields.numbers import find_number
from ask_google.fields.text import Mention, NormalizedText, Span

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Field(NamedTuple):
    """One value of a typed answer, with what is needed to recognise it in a quote."""

    value: object
    choices: Sequence[object]  # These are what the model picked the value from, if the schema lists any.
    label: str  # This is the field's name and hint, which may give a scale such as "in millions".
    locale: Locale


def find_support(field: Field, quote: NormalizedText) -> list[Mention]:
    """Return each part of a quote that supports the field's value."""
    if isinstance(field.value, bool) or field.value in field.choices:
        return [Mention(span, is_derived=True) for span in _support_for_choice(field, quote)]
    return _find_mentions(field.value, field, quote)


def _support_for_choice(field: Field, quote: NormalizedText) -> list[Span]:
    """Return where the quote names the choice. If it names no choice at all, the model's reading of it stands."""
    rival_spans = []
    for choice in field.choices or [True, False]:
        if choice not in (field.value, None):
            rival_spans += _spans_naming(choice, field, quote)

    spans = []
    for span in _spans_naming(field.value, field, quote):
        # "Not supported" does not name "supported".
        if not any(rival.start <= span.start and span.end <= rival.end for rival in rival_spans):
            spans.append(span)

    if not spans and not rival_spans:
        return [Span(0, len(quote.text))]
    return spans


def _spans_naming(choice: object, field: Field, quote: NormalizedText) -> list[Span]:
    mentions = _find_mentions(choice, field, quote)
    if isinstance(choice, str) and "_" in choice:
        mentions += _find_mentions(choice.replace("_", " "), field, quote)
    return [mention.span for mention in mentions]


def _find_mentions(value: object, field: Field, quote: NormalizedText) -> list[Mention]:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return find_number(value, quote.text, field.locale, field.label)

    wanted = value if isinstance(value, str) else json.dumps(value)
    if spans := quote.find(wanted):
        return [Mention(span, is_derived=False) for span in spans]
    # The address of a Markdown link is not in the normalized text.
    if f"]({wanted})" in quote.original:
        return [Mention(Span(0, len(quote.text)), is_derived=False)]
    if day := _as_date(wanted):
        return find_date(day, quote.text, field.locale)
    return []


def _as_date(text: str) -> date | None:
    if not _ISO_DATE.fullmatch(text):
        return None
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None
