"""Reads the value of one option, whichever interface it came in by."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any

from ask_google.config.value_types import ValueType
from ask_google.engines.protocol import Capabilities
from ask_google.errors import OptionError

_UNIT_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "mo": 24 * 30, "y": 24 * 365}
_PERIOD = rf"(?P<count>\d{{1,6}}) ?(?P<unit>{'|'.join(_UNIT_HOURS)})"  # such as 36h or 3 mo
# Other search tools take these words, so agents send them.
_PERIOD_NAMES = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_EARLIEST_DATE = date(1970, 1, 2)
_DAY_S = 86_400


def checked(name: str, value: object, value_type: ValueType) -> Any:
    """Return an option's parsed value, or None if it was left out. Raise OptionError if the value is not allowed."""
    if value is None or value == "":
        return None
    try:
        return value_type.parse(_as_text(value).strip())
    except ValueError:
        raise OptionError("", [name], f" cannot be {str(value)[:200]!r}.", f"Use {value_type.allowed}.") from None


def refuse_unsupported(names: Iterable[str], engine: Capabilities) -> None:
    """Raise OptionError if the engine cannot honour one of the named options."""
    refused = [name for name in names if name not in engine.options]
    if refused:
        raise OptionError(f"{engine.name} cannot honour ", refused, ".", engine.hint)


def _as_text(value: object) -> str:
    """Return a Python value as it would be typed on the command line."""
    if isinstance(value, timedelta):
        return f"{value // timedelta(hours=1)}h"
    if isinstance(value, datetime):
        return str(value.date())
    return str(value)


def _parse_since(text: str) -> timedelta | date:
    """Read a period such as `7d` or `week`, or a date. Raise ValueError if it is neither, or is out of range."""
    today = date.today()
    text = _PERIOD_NAMES.get(text.lower(), text)
    if match := re.fullmatch(_PERIOD, text.lower()):
        period = timedelta(hours=int(match["count"]) * _UNIT_HOURS[match["unit"]])
        if not timedelta(days=1) <= period <= today - _EARLIEST_DATE:
            raise ValueError
        return period
    day = date.fromisoformat(text)
    if not _EARLIEST_DATE <= day <= today:
        raise ValueError
    return day


def _parse_timeout_ms(text: str) -> int:
    """Read a number of seconds, and return it in milliseconds."""
    seconds = float(text)
    if not 0.001 <= seconds <= _DAY_S:
        raise ValueError
    return round(seconds * 1000)


SINCE = ValueType("a period of at least a day (1d, 36h, 2w, 3mo, 1y) or a past date (YYYY-MM-DD)", _parse_since)
TIMEOUT = ValueType(f"a number of seconds above 0, up to {_DAY_S}", _parse_timeout_ms)
