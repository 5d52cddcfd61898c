"""The kinds of value that settings and options take, and how each is read from text."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args
from urllib.parse import urlsplit

from ask_google.config.paths import expand_home
from ask_google.models import ThinkingLevel, Tier

TIERS: tuple[Tier, ...] = get_args(Tier)
TIER_ALIASES = {"pro": "flash"}
MODEL_NAMES = ("auto", *TIERS)
THINKING_LEVELS: tuple[ThinkingLevel, ...] = get_args(ThinkingLevel)
ENGINES = ("gemini", "browser")  # These name the answer engines of engines/registry.py.
SEARCH_TYPES = ("web", "news", "videos", "images", "shopping", "places")

_URL = "an http or https URL"


class ValueType(NamedTuple):
    """How to read a value: `parse` raises ValueError on anything that `allowed` does not describe."""

    allowed: str
    parse: Callable[[str], Any]

    @property
    def is_url(self) -> bool:
        return self.allowed == _URL


def integer(least: int, most: int) -> ValueType:
    def parse(text: str) -> int:
        if not least <= (number := int(text)) <= most:
            raise ValueError
        return number

    return ValueType(f"a whole number from {least} to {most}", parse)


def _named(values: Mapping[str, object], allowed: str) -> ValueType:
    def parse(text: str) -> object:
        if text.lower() not in values:
            raise ValueError
        return values[text.lower()]

    return ValueType(allowed, parse)


def one_of(*names: str, **aliases: str) -> ValueType:
    return _named({name: name for name in names} | aliases, f"{', '.join(names[:-1])} or {names[-1]}")


def matching(pattern: str, allowed: str) -> ValueType:
    def parse(text: str) -> str:
        if not (match := re.fullmatch(pattern, text, re.ASCII)):
            raise ValueError
        return match[match.lastindex or 0]

    return ValueType(allowed, parse)


def name_or_model_id(names: ValueType) -> ValueType:
    # Requiring the prefix makes a mistyped tier an error here, rather than a 404 later.
    def parse(text: str) -> Any:
        return (MODEL_ID if text.startswith(("gemini-", "models/")) else names).parse(text)

    return ValueType(f"{names.allowed}, or a full id such as gemini-3.8-flash", parse)


def endpoint(api_version: str = "") -> ValueType:
    """Gateways publish their URL with the API's version at its end, which the SDK adds by itself."""

    def parse(text: str) -> str:
        parts = urlsplit(text)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in text:
            raise ValueError
        return text.rstrip("/").removesuffix(api_version if parts.path.strip("/") else "").rstrip("/")

    return ValueType(_URL, parse)


def _absolute_path(text: str) -> Path:
    # A relative path would point into whichever project a client starts us in.
    if not (path := expand_home(text)).is_absolute():
        raise ValueError
    return path


SECRET = matching(r"[!-~]+", "printable ASCII, without spaces or curly quotes")
MODEL_ID = matching(r"(?:models/)?(\w+(?:[.-]\w+)*)", "a model id such as gemini-3.8-flash")
MODEL_NAME = one_of(*MODEL_NAMES, **TIER_ALIASES)
MODEL = name_or_model_id(MODEL_NAME)
THINKING = one_of(*THINKING_LEVELS)
ENGINE = one_of(*ENGINES)
TIER = one_of(*TIERS, **TIER_ALIASES)
AGENT_ID = MODEL_ID._replace(allowed="an agent id such as deep-research-preview-04-2026")
PATH = ValueType("an absolute path", _absolute_path)
SWITCH = _named(
    dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False),
    "true or false",
)
