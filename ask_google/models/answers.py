"""An answer, its sources, and what it cost."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

# Google gives each source as a link to this host, which redirects to the page.
REDIRECT_HOST = "vertexaisearch.cloud.google.com"
REDIRECTS = f"https://{REDIRECT_HOST}/"
GroundingStatus = Literal["grounded", "sources_only", "model_cited", "no_sources", "not_searched"]


@dataclass(frozen=True)
class Source:
    """A page that backs the answer. The marker `[n]` in the text refers to it."""

    n: int
    title: str
    url: str | None  # It is None if the engine gave no http(s) address.

    @property
    def redirect_link(self) -> str | None:
        """The URL if it is one of Google's redirect links, which expire, and otherwise None."""
        if self.url and self.url.startswith(REDIRECTS):
            return self.url
        return None


@dataclass(frozen=True)
class Citation:
    """A span of the text, in characters, and the numbers of the sources behind it."""

    start: int
    end: int
    sources: tuple[int, ...]


@dataclass(frozen=True)
class Evidence:
    """Where one value of a typed answer came from."""

    quote: str | None  # It is None if the model's quote is not in the answer's text.
    sources: tuple[int, ...]
    derived: bool = False  # The quote has the value in another form, as with a date or a yes.


@dataclass(frozen=True)
class Marker:
    """A citation marker such as `[1,2]`, and the position in the text at which it goes."""

    position: int
    text: str


@dataclass(frozen=True)
class Suggestion:
    """A search that the model made, with Google's link to its results."""

    query: str
    url: str


@dataclass(frozen=True)
class Usage:
    """The searches and tokens that were used, and their cost at list price."""

    searches: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # It is None if a price is unknown.

    def plus(self, other: Self) -> "Usage":
        if self.cost_usd is None or other.cost_usd is None:
            cost_usd = None
        else:
            cost_usd = self.cost_usd + other.cost_usd
        return Usage(
            self.searches + other.searches,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            cost_usd,
        )


@dataclass(frozen=True)
class Route:
    """Which model a question goes to, and why."""

    model: str  # It is a tier, unless a full id is pinned.
    decided_by: Literal["local", "model", "fallback", "disabled"]
    reason: str
    duration_ms: int = 0


@dataclass(frozen=True)
class Diagnostics:
    """How an answer was made: by which model, in how many requests, and how quickly."""

    requested_model: str
    model: str  # It is the tier or the full id that answered.
    served_model: str  # It is the model's id as the engine reports it.
    attempts: int
    duration_ms: int
    router: Route | None = None
    notes: tuple[str, ...] = ()  # The footer shows these, such as that the key came from ./.env.


@dataclass(frozen=True, kw_only=True)
class CitedAnswer:
    """A finished answer. Its `text` has no markers, and its `cited_text` has them."""

    question: str = ""
    text: str
    markers: tuple[Marker, ...] = ()
    sources: tuple[Source, ...] = ()
    citations: tuple[Citation, ...] = ()
    search_queries: tuple[str, ...] = ()
    search_suggestions: tuple[Suggestion, ...] = ()
    grounding_status: GroundingStatus = "not_searched"
    cut_off: bool = False
    warnings: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)
    diagnostics: Diagnostics = field(default_factory=lambda: Diagnostics("auto", "auto", "", attempts=0, duration_ms=0))
    masked: int = 0  # It counts the secrets that were taken out of the request.
    on_site_sources: tuple[int, ...] | None = None  # It is None unless sites were asked for.
    data: Any = None  # It holds the fields, if there was a schema.
    evidence: Mapping[str, Evidence] | None = None  # Each key is a JSON Pointer into `data`.
    asked_at: float = field(default_factory=time.time, compare=False)  # It is in Unix time.
    earlier_search_at: float | None = field(default=None, compare=False)
    run_id: str | None = None  # A report has the id of its research run.
    masked_places: tuple[str, ...] = ()  # It has the name or the line of each masked secret.

    @property
    def is_sourced(self) -> bool:
        """Whether the answer has a source. If sites were named, the source must be on one of them."""
        if self.on_site_sources is None:
            return bool(self.sources)
        return bool(self.on_site_sources)

    @property
    def searched_at(self) -> float:
        """The Unix time of the search that found the sources, from which their redirect links age."""
        return self.asked_at if self.earlier_search_at is None else self.earlier_search_at

    @property
    def cited_text(self) -> str:
        return with_markers(self.text, self.markers)


def with_markers(text: str, markers: Sequence[Marker], offset: int = 0) -> str:
    """Insert markers, sorted by position, into a text that begins at `offset`."""
    parts = []
    start = 0
    for marker in markers:
        end = marker.position - offset
        parts.append(text[start:end])
        parts.append(marker.text)
        start = end
    parts.append(text[start:])
    return "".join(parts)
