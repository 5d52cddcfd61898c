"""The values that travel between the interfaces, the core and the engines."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal, Self

MAX_CONTEXT_BYTES = 1 << 20
_LONG_CHARS = 20_000
REDIRECT_HOST = "vertexaisearch.cloud.google.com"  # of the links that Google gives for its sources
REDIRECTS = f"https://{REDIRECT_HOST}/"

Tier = Literal["flash", "flash-lite"]
ThinkingLevel = Literal["minimal", "low", "medium", "high", "xhigh"]
GroundingStatus = Literal["grounded", "sources_only", "model_cited", "no_sources", "not_searched"]
# unknown: no id came back, so the run may or may not exist.
RunStatus = Literal["starting", "unknown", "running", "completed", "incomplete", "failed", "cancelled"]


@dataclass(frozen=True)
class Attachment:
    """An image or a PDF."""

    name: str
    data: bytes = field(repr=False)
    mime_type: str = ""  # the intake reads it from the bytes


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "model"]
    text: str
    context: str = ""
    attachments: tuple[str, ...] = ()  # the names of files that went with it, and are not sent again
    answer: "Answer | None" = field(default=None, repr=False)  # that a model turn was, for its sources


@dataclass(frozen=True, kw_only=True)
class Question:
    """What may leave the machine. Only the intake makes one."""

    text: str = ""
    model: str = "auto"  # auto, a tier, or a full model id
    context: str = ""
    attachments: tuple[Attachment, ...] = ()
    earlier: tuple[Turn, ...] = ()
    instruction: str = ""  # the caller's own, after the user's standing one
    since: timedelta | date | None = None
    thinking: str | None = None
    schema: dict[str, Any] | None = None  # the JSON Schema of the wanted fields
    # search: a grounded answer. chat and json: a reply with no tools. extract: the fields, from the context.
    task: Literal["search", "chat", "json", "extract"] = "search"
    sites: tuple[str, ...] = ()
    excluded_sites: tuple[str, ...] = ()
    reads_urls: bool = False
    require_sources: bool = False
    resolve_links: bool = False
    timeout_ms: int = 300_000
    mask: bool = True
    allow_long: bool = False  # for a chat message, which may have a log pasted into it
    masked: int = 0  # how many secrets were taken out
    masked_places: tuple[str, ...] = ()  # their names or lines

    @property
    def has_context(self) -> bool:
        return bool(self.context) or any(turn.context for turn in self.earlier)

    @property
    def is_long(self) -> bool:
        """Whether sending it twice would be expensive."""
        earlier = sum(len(turn.text) + len(turn.context) for turn in self.earlier)
        pasted = len(self.text) if len(self.text) > _LONG_CHARS else 0
        has_pdf = any(each.mime_type == "application/pdf" for each in self.attachments)  # at 560 tokens a page
        return has_pdf or pasted + len(self.context) + len(self.instruction) + earlier > _LONG_CHARS

    @property
    def earlier_answer(self) -> "Answer | None":
        """The one that this question follows up, if the caller still has it."""
        return self.earlier[-1].answer if self.earlier else None

    @property
    def topic_parts(self) -> list[str]:
        """The question, after the one that it follows up: "and on Windows?" says little alone."""
        return [*[turn.text for turn in self.earlier if turn.role == "user"][-1:], self.text]

    @property
    def topic(self) -> str:
        return "\n".join(self.topic_parts)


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
class Answer:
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


@dataclass(frozen=True)
class Message:
    role: str
    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class Preview:
    """A question's first request, as its engine would send it."""

    fields: Mapping[str, object]
    messages: tuple[Message, ...]


@dataclass(frozen=True)
class Estimate:
    """What a research run is likely to take."""

    agent: str
    searches: int
    least_usd: float
    most_usd: float


@dataclass(frozen=True)
class Run:
    """A research run, as it was last seen."""

    id: str  # empty while the status is starting or unknown
    agent: str
    status: RunStatus
    started_at: float  # Unix time
    ended_at: float | None = None  # when its end was first seen


def with_markers(text: str, markers: tuple[Marker, ...] | list[Marker], offset: int = 0) -> str:
    """Insert markers, sorted by position, into a text that begins at `offset`."""
    parts, done = [], 0
    for marker in markers:
        parts += [text[done : marker.position - offset], marker.text]
        done = marker.position - offset
    return "".join([*parts, text[done:]])


@dataclass(frozen=True)
class Status:
    """A new stage. Any words so far belong to an attempt that is over."""

    message: str
    notable: bool = False  # a delay worth telling even where there is no status line


@dataclass(frozen=True)
class Words:
    """More of the current attempt's text: not yet scrubbed, and not yet a result."""

    text: str


@dataclass(frozen=True)
class Search:
    """A query that the model has sent to Google, scrubbed."""

    query: str


Event = Status | Words | Search
Listener = Callable[[Event], None]


def ignore_progress(event: Event) -> None:
    """The listener of a caller that shows no progress."""
