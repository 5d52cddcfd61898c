"""A search for result listings, and what it finds."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ask_google.answering.intake import checked, question_text
from ask_google.config.settings import SEARCH_TYPES, Kind, Settings, matching, one_of
from ask_google.errors import InputError

CHOICES = {
    "type": SEARCH_TYPES,
    "mode": ("sync", "async"),
    "resolveLinks": ("organic", "all", "none"),
    "imageFallback": ("none", "page"),
}
SEARCH_ID = matching(r"(?!\.+$)[ -~]{1,300}", "the id of an earlier search")
_KINDS = {name: one_of(*values) for name, values in CHOICES.items()} | {
    "lang": matching(r"(?!(?i:zh)$)[A-Za-z]{2,3}(?:[-_]\w{2,8})?", "a Google language code such as en or zh-CN"),
    "country": matching(r"[A-Za-z]{2}", "a two-letter country code such as us or gb"),
    "cursor": matching(r"[!-~]{1,20000}", "the cursor that the last page gave"),
}
_GOOGLE_CODES = {("lang", "he"): "iw", ("country", "uk"): "gb"}
_HELD_BY_CURSOR = ("type", "lang", "country", "resolveLinks")


class Listing(NamedTuple):
    title: str
    url: str | None = None
    details: str = ""
    snippet: str = ""


class Section(NamedTuple):
    heading: str
    items: list[Listing]
    text: str = ""


class Results(NamedTuple):
    """Scrubbed throughout. `data` is the complete reply, for programs."""

    query: str
    sections: list[Section]
    data: dict[str, Any]
    id: str | None = None
    cached: bool | None = None
    next_cursor: str | None = None
    pending_ms: int | None = None  # if the search is not finished, when to ask again


class Account(NamedTuple):
    lines: list[str]
    data: dict[str, Any]


def search_parameters(
    query: str | None,
    text_option: Callable[[str, Kind], str | None],
    settings: Settings,
    *,
    cache: bool,
    thumbnails: bool,
) -> dict[str, str | bool]:
    """Checked parameters, under Quarry's names."""
    parameters: dict[str, str | bool] = {}
    for name, kind in _KINDS.items():
        if value := checked(name, text_option(name, kind), kind):
            parameters[name] = _GOOGLE_CODES.get((name, value.lower()), value)
    if "cursor" in parameters:
        parameters = {name: value for name, value in parameters.items() if name not in _HELD_BY_CURSOR}
    elif query:
        parameters["query"] = question_text(query, settings)
    else:
        raise InputError("There is no query.", "Give a query, or the cursor of the next page.")
    return parameters | {"thumbnails": thumbnails} | ({} if cache else {"cache": False})
