"""Reads the value of one option, whichever interface it came in by."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from ask_google.config.value_types import ValueType
from ask_google.engines.protocol import Capabilities
from ask_google.errors import OptionError

_UNIT_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "mo": 24 * 30, "y": 24 * 365}
_EARLIEST = date(1970, 1, 2)
_DAY_S = 86_400


def checked(name: str, value: object, value_type: ValueType) -> Any:
    """An option's parsed value, or None if it was left out."""
    if value is None or value == "":
        return None
    try:
        return value_type.parse(_as_text(value).strip())
    except ValueError:
        raise OptionError("", [name], f" cannot be {str(value)[:200]!r}.", f"Use {value_type.allowed}.") from None


def refuse_unsupported(names: Iterable[str], engine: Capabilities) -> None:
    if refused := [name for name in names if name not in engine.options]:
        raise OptionError(f"{engine.name} cannot honour ", refused, ".", engine.hint)


def _as_text(value: object) -> str:
    """Python's own values, as they would be typed."""
    if isinstance(value, timedelta):
        return f"{value // timedelta(hours=1)}h"
    return str(value.date() if isinstance(value, datetime) else value)


def _since(text: str) -> timedelta | date:
    today = date.today()
    if span := re.fullmatch(rf"(\d{{1,6}}) ?({'|'.join(_UNIT_HOURS)})", text.lower()):
        period = timedelta(hours=int(span[1]) * _UNIT_HOURS[span[2]])
        if timedelta(days=1) <= period <= today - _EARLIEST:
            return period
    with suppress(ValueError):
        if _EARLIEST <= (day := date.fromisoformat(text)) <= today:
            return day
    raise ValueError


def _milliseconds(text: str) -> int:
    if not 0.001 <= (seconds := float(text)) <= _DAY_S:
        raise ValueError
    return round(seconds * 1000)


SINCE = ValueType("a period of at least a day (1d, 36h, 2w, 3mo, 1y) or a past date (YYYY-MM-DD)", _since)
TIMEOUT = ValueType(f"a number of seconds above 0, up to {_DAY_S}", _milliseconds)
