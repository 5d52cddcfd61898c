"""Checks what a caller asked for, the same way at every door."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from ask_google.config.settings import Kind, Settings
from ask_google.errors import InputError
from ask_google.safety.scrubbing import REDACTED, strip_controls

_UNIT_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "y": 24 * 365}
_EARLIEST = date(1970, 1, 2)


def too_much_context() -> InputError:
    return InputError("The context is larger than 1 MB.", "Send the part that matters, for example with `tail -n 200`.")


def question_text(text: str, settings: Settings) -> str:
    text = strip_controls(text).strip()
    if not text:
        raise InputError("The question is empty.", "Give a question of at least one character.")
    if len(text) > settings.max_question_length:
        raise InputError(
            f"The question has {len(text)} characters, and the limit is {settings.max_question_length}.",
            "Pass long material as context, or raise ASK_GOOGLE_MAX_QUESTION_LENGTH.",
        )
    return settings.scrubber.secrets.sub(REDACTED, text)


def checked(name: str, value: str | None, kind: Kind) -> Any:
    """An option's parsed value, or None if it was left out."""
    if not value:
        return None
    try:
        return kind.parse(value.strip())
    except ValueError:
        raise InputError(f"{name} cannot be {value[:200]!r}.", f"Use {kind.allowed}.") from None


def _since(text: str) -> timedelta | date:
    today = date.today()
    if span := re.fullmatch(r"(\d{1,5}) ?([hdwy])", text.lower()):
        period = timedelta(hours=int(span[1]) * _UNIT_HOURS[span[2]])
        if timedelta(days=1) <= period <= today - _EARLIEST:
            return period
    with suppress(ValueError):
        if _EARLIEST <= (day := date.fromisoformat(text)) <= today:
            return day
    raise ValueError


SINCE = Kind("a period of at least a day (1d, 36h, 2w, 1y) or a past date (YYYY-MM-DD)", _since)
