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
    """An image or a PDF that is sent with a question."""

    name: str
    data: bytes = field(repr=False)
    mime_type: str = ""  # The intake reads it from the bytes.


@dataclass(frozen=True)
class Turn:
    """One earlier message in a conversation."""

    role: Literal["user", "model"]
    text: str
    context: str = ""
    attachments: tuple[str, ...] = ()  # Only the names of its files are kept, and the files are not sent again.
    answer: CitedAnswer | None = field(default=None, repr=False)  # A model's turn keeps its sources here.


@dataclass(frozen=True, kw_only=True)
class Question:
    """A checked and cleaned question, which may leave the machine. Only the intake makes one."""

    text: str = ""
    model: str = "auto"  # It is auto, a tier, or a full model id.
    context: str = ""
    attachments: tuple[Attachment, ...] = ()
    earlier: tuple[Turn, ...] = ()
    instruction: str = ""  # It holds the user's standing instruction, and then the caller's own.
    since: timedelta | date | None = None
    thinking: str | None = None
    schema: dict[str, Any] | None = None  # It is the JSON Schema of the wanted fields.
    # `search` gives a grounded answer, `chat` and `json` a reply with no tools, and `extract` the context's fields.
    task: Literal["search", "chat", "json", "extract"] = "search"
    sites: tuple[str, ...] = ()
    excluded_sites: tuple[str, ...] = ()
    reads_urls: bool = False  # The question names a page, which the model may read.
    require_sources: bool = False
    resolve_links: bool = False
    timeout_ms: int = 300_000
    mask: bool = True
    allow_long: bool = False  # A chat message may have a log pasted into it.
    masked: int = 0  # It counts the secrets that were taken out.
    masked_places: tuple[str, ...] = ()  # It has the name or the line of each secret.

    @property
    def has_context(self) -> bool:
        return bool(self.context) or any(turn.context for turn in self.earlier)

    @property
    def is_long(self) -> bool:
        """Whether sending the question twice would be expensive."""
        # A PDF costs 560 tokens a page.
        if any(attachment.mime_type == "application/pdf" for attachment in self.attachments):
            return True
        if len(self.text) > _LONG_CHARS:
            return True
        earlier_chars = sum(len(turn.text) + len(turn.context) for turn in self.earlier)
        return len(self.context) + len(self.instruction) + earlier_chars > _LONG_CHARS

    @property
    def earlier_answer(self) -> CitedAnswer | None:
        """The answer that this question follows up, if the caller still has it."""
        return self.earlier[-1].answer if self.earlier else None

    @property
    def topic_parts(self) -> list[str]:
        """The question, after the one that it follows up, since "and on Windows?" says little alone."""
        for turn in reversed(self.earlier):
            if turn.role == "user":
                return [turn.text, self.text]
        return [self.text]

    @property
    def topic(self) -> str:
        return "\n".join(self.topic_parts)


@dataclass(frozen=True)
class Message:
    """One message of a request, as the model will see it."""

    role: str
    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class Preview:
    """A question's first request, as its engine would send it."""

    fields: Mapping[str, object]
    messages: tuple[Message, ...]
