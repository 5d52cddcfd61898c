"""Checks what a caller wants listed, the same way at every interface."""

from typing import TypedDict

from ask_google.answering.intake import question_text
from ask_google.answering.values import checked, refuse_unsupported
from ask_google.config.settings import Settings
from ask_google.config.value_types import SEARCH_TYPES, matching, one_of
from ask_google.engines.protocol import Capabilities
from ask_google.errors import InputError
from ask_google.models.listings import SearchQuery

# The first choice of each option is its default.
CHOICES = {
    "type": SEARCH_TYPES,
    "mode": ("sync", "async"),
    "resolve_links": ("organic", "all", "none"),
    "image_fallback": ("none", "page"),
}
# An id is printable ASCII. One of dots alone would change the path of the URL that it goes into.
SEARCH_ID = matching(r"(?!\.+$)[ -~]{1,300}", "the id of an earlier search")
_VALUE_TYPES = {name: one_of(*values) for name, values in CHOICES.items()} | {
    # Google needs zh-CN or zh-TW, and not zh alone.
    "lang": matching(r"(?!(?i:zh)$)[A-Za-z]{2,3}(?:[-_]\w{2,8})?", "a Google language code such as en or zh-CN"),
    "country": matching(r"[A-Za-z]{2}", "a two-letter country code such as us or gb"),
    "cursor": matching(r"[!-~]{1,20000}", "the cursor that the last page gave"),
}
# Google has its own code for Hebrew, and people write uk for the United Kingdom.
_GOOGLE_CODES = {("lang", "he"): "iw", ("country", "uk"): "gb"}


class SearchOptions(TypedDict, total=False):
    """The keywords of `search`. Passing None is the same as leaving one out."""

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
    """Return the checked query. Raise if an option has a wrong value, or if the engine cannot honour it."""
    unknown = options.keys() - SearchOptions.__annotations__.keys()
    if unknown:
        raise TypeError(f"search() got an unexpected keyword argument {min(unknown)!r}")

    values = {}
    for name, value_type in _VALUE_TYPES.items():
        value = checked(name, options.get(name), value_type)
        if value:
            values[name] = _GOOGLE_CODES.get((name, value.lower()), value)
    cache = options.get("cache") is not False
    thumbnails = bool(options.get("thumbnails"))

    in_use = list(values)
    if values.get("type") == "web":  # Every engine can search the web.
        in_use.remove("type")
    if not cache:
        in_use.append("cache")
    if thumbnails:
        in_use.append("thumbnails")
    refuse_unsupported(in_use, engine)

    if "cursor" in values:  # A cursor holds its own query.
        return SearchQuery(cache=cache, thumbnails=thumbnails, **values)
    if not text:
        raise InputError("There is no query.", "Give a query, or the cursor of the next page.")
    return SearchQuery(text=question_text(text, settings), cache=cache, thumbnails=thumbnails, **values)
