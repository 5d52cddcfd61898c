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


class ValueType(NamedTuple):
    """A kind of value, and how to read one from text."""

    allowed: str  # These words describe the valid values in messages, as in "Set it to true or false."
    parse: Callable[[str], Any]  # It raises ValueError on any other text.
    is_url: bool = False  # A URL may have a password in it, so it is not shown as it is.


def integer(least: int, most: int) -> ValueType:
    """Return the type of a whole number from `least` to `most`, both included."""

    def parse(text: str) -> int:
        number = int(text)
        if not least <= number <= most:
            raise ValueError
        return number

    return ValueType(f"a whole number from {least} to {most}", parse)


def one_of(*names: str, **aliases: str) -> ValueType:
    """Return the type of a choice among names, in any case. An alias is read as its name, and messages omit it."""
    values_by_word = {name: name for name in names} | aliases
    *first_names, last_name = names
    return _looked_up(values_by_word, allowed=f"{', '.join(first_names)} or {last_name}")


def matching(pattern: str, allowed: str) -> ValueType:
    """Return the type of a text that matches a pattern in full. If the pattern has a group, that is the value."""

    def parse(text: str) -> str:
        match = re.fullmatch(pattern, text, re.ASCII)
        if match is None:
            raise ValueError
        if match.lastindex is None:
            return text
        return match[match.lastindex]

    return ValueType(allowed, parse)


def name_or_model_id(names: ValueType) -> ValueType:
    """Return the type that takes a full model id as well as the values of `names`."""

    def parse(text: str) -> Any:
        # Requiring the prefix makes a mistyped tier an error here, rather than a 404 later.
        if text.startswith(("gemini-", "models/")):
            return MODEL_ID.parse(text)
        return names.parse(text)

    return ValueType(f"{names.allowed}, or a full id such as gemini-3.8-flash", parse)


def endpoint(api_version: str = "") -> ValueType:
    """Return the type of a server's base URL, which loses any final slash and any final `api_version`."""

    def parse(text: str) -> str:
        parts = urlsplit(text)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError
        # Reading the port also raises ValueError if it is not a number in range.
        if parts.port == 0 or " " in text:
            raise ValueError

        url = text.rstrip("/")
        has_path = parts.path.strip("/") != ""
        if has_path:
            # Gateways publish their URL with the API's version at its end, which the SDK adds by itself.
            url = url.removesuffix(api_version).rstrip("/")
        return url

    return ValueType("an http or https URL", parse, is_url=True)


def _looked_up(values_by_word: Mapping[str, object], allowed: str) -> ValueType:
    def parse(text: str) -> object:
        word = text.lower()
        if word not in values_by_word:
            raise ValueError
        return values_by_word[word]

    return ValueType(allowed, parse)


def _parse_absolute_path(text: str) -> Path:
    path = expand_home(text)
    # A relative path would point into whichever project a client starts us in.
    if not path.is_absolute():
        raise ValueError
    return path


SECRET = matching(r"[!-~]+", "printable ASCII, without spaces or curly quotes")
# This reads both "gemini-3.8-flash" and "models/gemini-3.8-flash" as the former.
MODEL_ID = matching(r"(?:models/)?(\w+(?:[.-]\w+)*)", "a model id such as gemini-3.8-flash")
AGENT_ID = ValueType("an agent id such as deep-research-preview-04-2026", MODEL_ID.parse)
MODEL_NAME = one_of(*MODEL_NAMES, **TIER_ALIASES)
MODEL = name_or_model_id(MODEL_NAME)
TIER = one_of(*TIERS, **TIER_ALIASES)
THINKING = one_of(*THINKING_LEVELS)
ENGINE = one_of(*ENGINES)
PATH = ValueType("an absolute path", _parse_absolute_path)
SWITCH = _looked_up(
    {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False},
    allowed="true or false",
)
