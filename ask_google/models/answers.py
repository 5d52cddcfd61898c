"""An answer, its sources, and what it cost."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

# Google gives each source as a link to this host, which redirects to the page.
REDIRECT_HOST = "vertexaisearch.cloud.google.com"
REDIRECTS = f"https://{REDIRECT_HOST}/"
GroundingStatus = Literal["grounded", "sources_only", "model_cited", "no_sources", "not_searched"]
# A workbook recognizes this warning by its first words, also in the answers that an earlier release stored.
UNSOURCED_WARNING_START = "Fields without a source: "


@dataclass(frozen=True)
class Source:
    """A page that backs the answer.

    Attributes:
        n: The number by which a marker such as `[2]` refers to it.
        url: The page's address or Google's redirect link to it, or None if the engine gave no http(s) address.
    """

    n: int
    title: str
    url: str | None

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
    """Where one value of a typed answer came from.

    Attributes:
        quote: The words of the answer that the value was read from, or None if the model's quote is not in the answer.
        sources: The numbers of the sources that back those words.
        derived: Whether the quote has the value only in another form, as with a date or a yes.
    """

    quote: str | None
    sources: tuple[int, ...]
    derived: bool = False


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
    """The searches and tokens that were used, and their cost at list price, which is None if it is unknown."""

    searches: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0

    def plus(self, other: Self) -> "Usage":
        """Return the sum of the two. If either cost is unknown, so is the sum's."""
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
    """Which model a question goes to, and why.

    Attributes:
        model: A tier, or the full id of a model that the user pinned.
        decided_by: `local` for the local rules, `model` for the router model, `fallback` if neither gave a choice,
            and `disabled` if the model is pinned or the router is off.
        duration_ms: How long the router model took.
    """

    model: str
    decided_by: Literal["local", "model", "fallback", "disabled"]
    reason: str
    duration_ms: int = 0


@dataclass(frozen=True)
class Diagnostics:
    """How an answer was made: by which model, in how many requests, and how quickly.

    Attributes:
        requested_model: What the caller asked for: `auto`, a tier or a full id, or an engine that has no models.
        model: The tier or the full id that answered.
        served_model: That model's id, as the engine reports it.
        attempts: How many requests the answer took, without those for routing and for fields.
        router: How the model was chosen, or None if there was nothing to choose.
        notes: Remarks for the footer, such as that the key came from ./.env.
    """

    requested_model: str
    model: str
    served_model: str
    attempts: int
    duration_ms: int
    router: Route | None = None
    notes: tuple[str, ...] = ()


def _no_diagnostics() -> Diagnostics:
    return Diagnostics(requested_model="auto", model="auto", served_model="", attempts=0, duration_ms=0)


@dataclass(frozen=True, kw_only=True)
class CitedAnswer:
    """A finished answer.

    Attributes:
        text: The answer without markers. `cited_text` has them.
        cut_off: Whether the text ends early, as when the model reaches its output limit.
        masked: How many secrets were taken out of the request.
        masked_places: The name or the line of each of those secrets.
        on_site_sources: The numbers of the sources on a wanted site, or None if no sites were asked for.
        data: The fields, if the question had a schema.
        evidence: Where each field came from, by its JSON Pointer into `data`.
        asked_at: When the question was asked, in Unix time.
        earlier_search_at: When the sources were found, if they are those of an earlier answer that this one rewords.
        run_id: The id of the research run, if this is a report.
    """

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
    diagnostics: Diagnostics = field(default_factory=_no_diagnostics)
    masked: int = 0
    on_site_sources: tuple[int, ...] | None = None
    data: Any = None
    evidence: Mapping[str, Evidence] | None = None
    asked_at: float = field(default_factory=time.time, compare=False)
    earlier_search_at: float | None = field(default=None, compare=False)
    run_id: str | None = None
    masked_places: tuple[str, ...] = ()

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
        """The text with a marker such as `[1]` after each passage that a source backs."""
        return with_markers(self.text, self.markers)


def with_markers(text: str, markers: Sequence[Marker], offset: int = 0) -> str:
    """Insert markers, sorted by position, into a text. For an excerpt, `offset` is where it begins in the whole."""
    parts = []
    start = 0
    for marker in markers:
        end = marker.position - offset
        parts.append(text[start:end])
        parts.append(marker.text)
        start = end
    parts.append(text[start:])
    return "".join(parts)
