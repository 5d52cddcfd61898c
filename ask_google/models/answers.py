"""An answer, its sources, and what it cost."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

REDIRECT_HOST = "vertexaisearch.cloud.google.com"  # of the links that Google gives for its sources
REDIRECTS = f"https://{REDIRECT_HOST}/"
GroundingStatus = Literal["grounded", "sources_only", "model_cited", "no_sources", "not_searched"]


@dataclass(frozen=True)
class Source:
    n: int
    title: str
    url: str | None  # None when the engine gave no http(s) address


@dataclass(frozen=True)
class Citation:
    """A span of the text, in characters, and the numbers of the sources behind it."""

    start: int
    end: int
    sources: tuple[int, ...]


@dataclass(frozen=True)
class Evidence:
    """Where one value of a typed answer came from."""

    quote: str | None  # from the answer's text; None if the model's quote is not in it
    sources: tuple[int, ...]
    derived: bool = False  # the quote has it in another form, as it has a date or a yes


@dataclass(frozen=True)
class Marker:
    position: int
    text: str


@dataclass(frozen=True)
class Suggestion:
    query: str
    url: str


@dataclass(frozen=True)
class Usage:
    searches: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None when a price is unknown

    def plus(self, other: Self) -> "Usage":
        return Usage(
            self.searches + other.searches,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )


@dataclass(frozen=True)
class Route:
    model: str  # a tier, unless a full id is pinned
    decided_by: Literal["local", "model", "fallback", "disabled"]
    reason: str
    duration_ms: int = 0


@dataclass(frozen=True)
class Diagnostics:
    requested_model: str
    model: str  # the tier or full id that answered
    served_model: str  # as the engine reports it
    attempts: int
    duration_ms: int
    router: Route | None = None
    notes: tuple[str, ...] = ()  # for the footer: a tier that was given another model, or a key from ./.env


@dataclass(frozen=True, kw_only=True)
class CitedAnswer:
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
    masked: int = 0  # secrets that were taken out of the request
    on_site_sources: tuple[int, ...] | None = None  # None unless sites were asked for
    data: Any = None  # with a schema
    evidence: Mapping[str, Evidence] | None = None  # by JSON Pointer into `data`
    asked_at: float = field(default_factory=time.time, compare=False)  # Unix time
    run_id: str | None = None  # of the research run, if it is a report
    masked_places: tuple[str, ...] = ()  # the names or lines of the masked secrets

    @property
    def is_sourced(self) -> bool:
        """Whether it has a source, and on a wanted site if any were named."""
        return bool(self.sources if self.on_site_sources is None else self.on_site_sources)

    @property
    def cited_text(self) -> str:
        return with_markers(self.text, self.markers)


def with_markers(text: str, markers: tuple[Marker, ...] | list[Marker], offset: int = 0) -> str:
    """Insert markers, sorted by position, into a text that begins at `offset`."""
    parts, done = [], 0
    for marker in markers:
        parts += [text[done : marker.position - offset], marker.text]
        done = marker.position - offset
    return "".join([*parts, text[done:]])
