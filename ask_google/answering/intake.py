"""The one place where text is validated, redacted and masked before it leaves the machine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from ask_google.answering.attachments import read_attachments
from ask_google.answering.sites import read_sites
from ask_google.answering.values import SINCE, TIMEOUT, checked, refuse_unsupported
from ask_google.config.settings import Settings
from ask_google.config.value_types import MODEL, THINKING
from ask_google.engines.protocol import Capabilities
from ask_google.errors import InputError
from ask_google.fields.shapes import read_schema
from ask_google.models import MAX_CONTEXT_BYTES, Attachment, Question, Turn
from ask_google.safety.masking import mask_secrets
from ask_google.safety.redraws import without_redraws
from ask_google.safety.scrubbing import REDACTED, URL, strip_controls, tidy

ANY_QUESTION = "?"  # stands in while options are checked


class AskOptions(TypedDict, total=False):
    """The keywords of `ask`. None is the same as leaving one out."""

    context: str | None
    attachments: Sequence[Attachment | Path] | None
    earlier: Sequence[Turn] | None
    system: str | None
    model: str | None
    since: str | date | timedelta | None
    thinking: str | None
    schema: str | Path | Mapping[str, Any] | None
    sites: str | Sequence[str] | None
    exclude_sites: str | Sequence[str] | None
    require_sources: bool | None
    resolve_links: bool | None
    timeout: float | None  # seconds
    mask: bool | None
    without_search: Literal["chat", "json"] | None  # a plain reply from flash-lite, for a chat's title
    allow_long: bool | None  # for a chat message, which may have a whole log pasted into it


class _Clean(NamedTuple):
    text: str
    masked: int = 0


def too_much_context() -> InputError:
    return InputError("The context is larger than 1 MB.", "Send the part that matters, for example with `tail -n 200`.")


def question_text(text: str, settings: Settings, *, allow_long: bool = False) -> str:
    """A question or a search query, within its limit and without the user's own keys."""
    limit = MAX_CONTEXT_BYTES if allow_long else settings.max_question_length
    if not (text := tidy(text)):
        raise InputError("The question is empty.", "Give a question of at least one character.")
    if len(text) > limit:
        raise InputError(
            f"The question has {len(text)} characters, and the limit is {limit}.",
            "Pass long material as context, or raise ASK_GOOGLE_MAX_QUESTION_LENGTH.",
        )
    return settings.scrubber.secrets.sub(REDACTED, text)


class Intake:
    def __init__(self, settings: Settings, engine: Capabilities) -> None:
        self._settings = settings
        self._engine = engine
        # Every row of a batch brings the same context.
        self._context = lru_cache(maxsize=1)(self._clean_context)

    def question(self, text: str, options: AskOptions) -> Question:
        if unknown := options.keys() - AskOptions.__annotations__.keys():
            raise TypeError(f"ask() got an unexpected keyword argument {min(unknown)!r}")
        settings, supported, mask = self._settings, self._engine.options, options.get("mask") is not False
        model = checked("model", options.get("model") or (options.get("without_search") and "flash-lite"), MODEL)
        asked = self._clean(question_text(text, settings, allow_long=bool(options.get("allow_long"))), mask)
        context = self._context(options.get("context") or "", mask)
        instruction = self._clean("\n".join(filter(None, [settings.instructions, options.get("system")])), mask)
        earlier, masked_earlier = self._turns(options.get("earlier") or (), mask)
        resolve_links, schema = options.get("resolve_links"), options.get("schema")
        question = Question(
            text=asked.text,
            model=model or (settings.model if "model" in supported else "auto"),
            context=context.text,
            attachments=read_attachments(options.get("attachments") or (), self._name),
            earlier=earlier,
            instruction=instruction.text,
            since=checked("since", options.get("since"), SINCE),
            thinking=checked("thinking", options.get("thinking"), THINKING),
            schema=None if schema is None else self._schema(read_schema(schema), mask),
            task=options.get("without_search") or "search",
            sites=read_sites("sites", options.get("sites")),
            excluded_sites=read_sites("exclude_sites", options.get("exclude_sites")),
            require_sources=bool(options.get("require_sources")),
            resolve_links=settings.resolve_links and "resolve_links" in supported
            if resolve_links is None
            else resolve_links,
            timeout_ms=checked("timeout", options.get("timeout"), TIMEOUT) or settings.timeout_ms,
            masked=asked.masked + context.masked + instruction.masked + masked_earlier,
        )
        given = {
            "model": question.model != "auto",
            "context": question.has_context,
            "attachments": question.attachments,
            "since": question.since,
            "thinking": question.thinking,
            "schema": question.schema,
            "without_search": question.task != "search",
            "sites": question.sites,
            "exclude_sites": question.excluded_sites,
            "resolve_links": question.resolve_links,
        }
        refuse_unsupported((name for name, value in given.items() if value), self._engine)
        if both := set(question.sites) & set(question.excluded_sites):
            raise InputError(f"{min(both)} is both wanted and excluded.", "Name it only once.")
        # The addresses in a pasted log are not requests to read them.
        typed = (part for part in question.topic_parts if len(part) <= settings.max_question_length)
        return replace(question, reads_urls=True) if any(map(URL.search, typed)) else question

    def _turns(self, turns: Sequence[Turn], mask: bool) -> tuple[tuple[Turn, ...], int]:
        cleaned, masked = [], 0
        for turn in turns:
            if turn.role not in ("user", "model"):
                raise InputError(f"An earlier turn cannot have the role {turn.role!r}.", "Use user or model.")
            text, context = self._clean(turn.text, mask), self._clean_context(turn.context, mask)
            masked += text.masked + context.masked
            if text.text:
                names = tuple(map(self._name, turn.attachments))
                cleaned.append(replace(turn, text=text.text, context=context.text, attachments=names))
        return tuple(cleaned), masked

    def _schema(self, part: Any, mask: bool) -> Any:
        if isinstance(part, dict):
            return {self._schema(key, mask=False): self._schema(each, mask) for key, each in part.items()}
        if isinstance(part, list):
            return [self._schema(each, mask) for each in part]
        return self._without_secrets(strip_controls(part), mask).text if isinstance(part, str) else part

    def _name(self, name: str) -> str:
        return self._clean(self._settings.scrubber.line(name, 200), mask=True).text

    def _clean(self, text: str, mask: bool) -> _Clean:
        return self._without_secrets(self._settings.scrubber.secrets.sub(REDACTED, tidy(text)), mask)

    def _clean_context(self, text: str, mask: bool) -> _Clean:
        text = strip_controls(without_redraws(text)).lstrip("\n").rstrip()  # the first line keeps its indentation
        if len(text.encode()) > MAX_CONTEXT_BYTES:
            raise too_much_context()
        return self._without_secrets(text, mask)

    def _without_secrets(self, text: str, mask: bool) -> _Clean:
        scrubber = self._settings.scrubber
        if not text:
            return _Clean("")
        return _Clean(*(mask_secrets(text, scrubber) if mask else scrubber.secrets.subn(REDACTED, text)))
