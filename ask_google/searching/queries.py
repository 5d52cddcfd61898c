"""Checks what a caller wants listed, the same way at every interface."""

from typing import TypedDict

from ask_google.answering.intake import question_text
from ask_google.answering.values import checked, refuse_unsupported
from ask_google.config.settings import Settings
from ask_google.config.value_types import SEARCH_TYPES, matching, one_of
from ask_google.engines.protocol import Capabilities
from ask_google.errors import InputError
from ask_google.models.listings import SearchQuery

# The first of each is the default.
CHOICES = {
    "type": SEARCH_TYPES,
    "mode": ("sync", "async"),
    "resolve_links": ("organic", "all", "none"),
    "image_fallback": ("none", "page"),
}
SEARCH_ID = matching(r"(?!\.+$)[ -~]{1,300}", "the id of an earlier search")
_VALUE_TYPES = {name: one_of(*values) for name, values in CHOICES.items()} | {
    "lang": matching(r"(?!(?i:zh)$)[A-Za-z]{2,3}(?:[-_]\w{2,8})?", "a Google language code such as en or zh-CN"),
    "country": matching(r"[A-Za-z]{2}", "a two-letter country code such as us or gb"),
    "cursor": matching(r"[!-~]{1,20000}", "the cursor that the last page gave"),
}
_GOOGLE_CODES = {("lang", "he"): "iw", ("country", "uk"): "gb"}


class SearchOptions(TypedDict, total=False):
    """The keywords of `search`. None is the same as leaving one out."""

    type: str | None
    lang: str | None
    country: str | None
    cursor: str | None
    mode: str | None
    resolve_links: str | None
    image_fallback: str | None
    cache: bool | None
    thumbnails: bool | None


def search_query(text: str | None, options: SearchOptions, settings: Settings, engine: Capabilities) -> SearchQuery:
    if unknown := options.keys() - SearchOptions.__annotations__.keys():
        raise TypeError(f"search() got an unexpected keyword argument {min(unknown)!r}")
    values = {
        name: _GOOGLE_CODES.get((name, value.lower()), value)
        for name, value_type in _VALUE_TYPES.items()
        if (value := checked(name, options.get(name), value_type))
    }
    cache, thumbnails = options.get("cache") is not False, bool(options.get("thumbnails"))
    in_use = {name: (name, value) != ("type", "web") for name, value in values.items()}
    in_use |= {"cache": not cache, "thumbnails": thumbnails}
    refuse_unsupported((name for name, is_used in in_use.items() if is_used), engine)
    if not text and "cursor" not in values:
        raise InputError("There is no query.", "Give a query, or the cursor of the next page.")
    text = None if "cursor" in values else question_text(text or "", settings)
    return SearchQuery(text=text, cache=cache, thumbnails=thumbnails, **values)
