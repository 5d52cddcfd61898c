"""A question, what goes with it, and the preview of its request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal

from ask_google.models.answers import CitedAnswer

MAX_CONTEXT_BYTES = 1 << 20
_LONG_CHARS = 20_000
Tier = Literal["flash", "flash-lite"]
ThinkingLevel = Literal["minimal", "low", "medium", "high", "xhigh"]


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
    answer: CitedAnswer | None = field(default=None, repr=False)  # that a model turn was, for its sources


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
    def earlier_answer(self) -> CitedAnswer | None:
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
class Message:
    role: str
    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class Preview:
    """A question's first request, as its engine would send it."""

    fields: Mapping[str, object]
    messages: tuple[Message, ...]
