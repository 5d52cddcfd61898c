"""A search for result listings, and what it finds."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class SearchQuery:
    """What may leave the machine. None is the engine's default."""

    text: str | None = None  # None with a cursor
    type: str | None = None
    lang: str | None = None
    country: str | None = None
    cursor: str | None = None
    mode: str | None = None
    resolve_links: str | None = None
    image_fallback: str | None = None
    cache: bool = True
    thumbnails: bool = False


@dataclass(frozen=True)
class Listing:
    title: str
    url: str | None = None
    details: str = ""
    snippet: str = ""


@dataclass(frozen=True)
class Section:
    heading: str
    items: list[Listing]
    text: str = ""


@dataclass(frozen=True)
class Results:
    """Scrubbed throughout. `data` is the complete reply, for programs."""

    query: str
    sections: list[Section]
    data: dict[str, Any]
    id: str | None = None
    cached: bool | None = None
    next_cursor: str | None = None
    pending_ms: int | None = None  # if the search is not finished, when to ask again


@dataclass(frozen=True)
class Account:
    lines: list[str]
    data: dict[str, Any]
