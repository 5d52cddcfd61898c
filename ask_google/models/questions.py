"""A question, what goes with it, and the preview of its request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal

from ask_google.models.answers import CitedAnswer

MAX_CONTEXT_BYTES = 1024 * 1024
_LONG_CHARS = 20_000
# A tier names a class of model, and the settings give its id. Flash-lite is the quicker and cheaper one.
Tier = Literal["flash", "flash-lite"]
ThinkingLevel = Literal["minimal", "low", "medium", "high", "xhigh"]


@dataclass(frozen=True)
class Attachment:
    """An image or a PDF that is sent with a question. The intake fills in `mime_type` from the bytes."""

    name: str
    data: bytes = field(repr=False)
    mime_type: str = ""


@dataclass(frozen=True)
class Turn:
    """One earlier message in a conversation.

    Attributes:
        context: The log or file that came with a user's message.
        attachments: The names of the files that came with it. The files themselves are not sent again.
        answer: The whole answer behind a model's message, from which a rewording takes its sources.
    """

    role: Literal["user", "model"]
    text: str
    context: str = ""
    attachments: tuple[str, ...] = ()
    answer: CitedAnswer | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Question:
    """A checked and cleaned question, which may leave the machine. A caller's text becomes one only in the intake.

    Attributes:
        model: `auto`, a tier, or a full model id.
        context: A log or a file that the question is about.
        earlier: The conversation that the question continues.
        instruction: The user's standing instruction, followed by the caller's own.
        schema: The JSON Schema of the wanted fields.
        task: `search` for an answer from the web, `chat` or `json` for a reply without a search, and `extract` for
            the schema's fields as the context gives them.
        reads_urls: Whether the question names a page, which the model may then read.
        mask: Whether to mask secrets. The user's own keys are taken out either way.
        allow_long: Whether the text may be as long as a context, since a chat message may have a log pasted into it.
        masked: How many secrets were taken out.
        masked_places: The name or the line of each of those secrets.
    """

    text: str = ""
    model: str = "auto"
    context: str = ""
    attachments: tuple[Attachment, ...] = ()
    earlier: tuple[Turn, ...] = ()
    instruction: str = ""
    since: timedelta | date | None = None
    thinking: str | None = None
    schema: dict[str, Any] | None = None
    task: Literal["search", "chat", "json", "extract"] = "search"
    sites: tuple[str, ...] = ()
    excluded_sites: tuple[str, ...] = ()
    reads_urls: bool = False
    require_sources: bool = False
    resolve_links: bool = False
    timeout_ms: int = 300_000
    mask: bool = True
    allow_long: bool = False
    masked: int = 0
    masked_places: tuple[str, ...] = ()

    @property
    def has_context(self) -> bool:
        """Whether the question, or an earlier turn, comes with a log or a file."""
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
        """The question, on a line after the one that it follows up."""
        return "\n".join(self.topic_parts)


@dataclass(frozen=True)
class Message:
    """One message of a request, as the model will see it."""

    role: str
    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class Preview:
    """A question's first request, as its engine would send it. `fields` has its settings, such as the model."""

    fields: Mapping[str, object]
    messages: tuple[Message, ...]
