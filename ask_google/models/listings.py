"""A search for result listings, and what it finds."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class SearchQuery:
    """A checked search, which may leave the machine. A field that is None takes the engine's default.

    With a `cursor` there is no `text`, because a cursor holds its own query.
    """

    text: str | None = None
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
    """One search result."""

    title: str
    url: str | None = None
    details: str = ""
    snippet: str = ""


@dataclass(frozen=True)
class Section:
    """A group of search results under a heading."""

    heading: str
    items: list[Listing]
    text: str = ""


@dataclass(frozen=True)
class Results:
    """One page of search results, scrubbed throughout.

    Attributes:
        data: The engine's complete reply, for programs.
        id: The id by which the search can be read again.
        cached: Whether the results came from the engine's cache and so cost no credit, or None if it did not say.
        next_cursor: The cursor that gets the next page.
        pending_ms: How long to wait before asking again, or None if the search has finished.
    """

    query: str
    sections: list[Section]
    data: dict[str, Any]
    id: str | None = None
    cached: bool | None = None
    next_cursor: str | None = None
    pending_ms: int | None = None


@dataclass(frozen=True)
class Account:
    """The state of a search engine's account, as lines for people and as data for programs."""

    lines: list[str]
    data: dict[str, Any]
