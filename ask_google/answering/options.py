"""The one table of a question's options. It drives validation, what an engine must support, and a batch's rerun check.

A new option is refused by every engine that does not declare it, and counts in the rerun check, unless its row says
otherwise.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_type_hints

from ask_google.answering.attachments import read_attachments
from ask_google.answering.cleaning import Cleaner
from ask_google.answering.sites import read_sites
from ask_google.answering.values import SINCE, TIMEOUT, checked
from ask_google.config.value_types import MODEL, THINKING, ValueType, one_of
from ask_google.fields.schemas import read_schema
from ask_google.models import Attachment, CitedAnswer, Question, ThinkingLevel, Turn

DIGEST_PREFIX = "sha256:"
Reader = Callable[[str, Any, Cleaner], Any]  # takes the option's name and value; None means that it was left out


def digest(value: object) -> str | None:
    text = json.dumps(value, sort_keys=True, default=str)
    return DIGEST_PREFIX + hashlib.sha256(text.encode()).hexdigest()[:16] if value else None


class Option(NamedTuple):
    field: str  # of Question
    label: str  # on the command line
    read: Reader
    fingerprint: Callable[[Any], str | None] | None = digest  # for a rerun to compare; None if no answer depends on it
    needs_engine: bool = True  # False if the pipeline carries it out by itself


def _parsed(value_type: ValueType) -> Reader:
    return lambda name, value, cleaner: checked(name, value, value_type)


def _cleaned(method: Callable[[Cleaner, Any], Any]) -> Reader:
    return lambda name, value, cleaner: method(cleaner, value)


def _switch(name: str, value: Any, cleaner: Cleaner) -> bool:
    return bool(value)


def _sites(name: str, value: Any, cleaner: Cleaner) -> tuple[str, ...]:
    return read_sites(name, value)


def _attachments(name: str, value: Any, cleaner: Cleaner) -> tuple[Attachment, ...]:
    return read_attachments([value] if isinstance(value, str | Path | Attachment) else value, cleaner.file_name)


def _schema(name: str, value: Any, cleaner: Cleaner) -> Any:
    return cleaner.schema(read_schema(value))


def _since_text(since: timedelta | date) -> str:
    if isinstance(since, date):
        return since.isoformat()
    return f"{since // timedelta(hours=1)}h" if since.seconds else f"{since.days}d"


def _sorted_text(names: Sequence[str]) -> str:
    return ", ".join(sorted(names))


def _files_digest(files: Sequence[Attachment]) -> str | None:
    return digest([hashlib.sha256(each.data).hexdigest() for each in files])


class OptionsBesideSchema(TypedDict, total=False):
    """None is the same as leaving one out."""

    model: Annotated[str | None, Option("model", "--model", _parsed(MODEL), str)]
    context: Annotated[str | None, Option("context", "the context (--file or stdin)", _cleaned(Cleaner.context))]
    attachments: Annotated[
        Sequence[Attachment | Path | str] | None, Option("attachments", "images and PDFs", _attachments, _files_digest)
    ]
    earlier: Annotated[Sequence[Turn | CitedAnswer] | None, Option("earlier", "--continue", _cleaned(Cleaner.turns))]
    system: Annotated[
        str | None, Option("instruction", "--system or ASK_GOOGLE_INSTRUCTIONS", _cleaned(Cleaner.instruction))
    ]
    since: Annotated[str | date | timedelta | None, Option("since", "--since", _parsed(SINCE), _since_text)]
    thinking: Annotated[ThinkingLevel | None, Option("thinking", "--thinking", _parsed(THINKING), str)]
    without_search: Annotated[
        Literal["chat", "json"] | None, Option("task", "--no-search", _parsed(one_of("chat", "json")))
    ]
    sites: Annotated[str | Sequence[str] | None, Option("sites", "--site", _sites, _sorted_text)]
    exclude_sites: Annotated[
        str | Sequence[str] | None, Option("excluded_sites", "--exclude-site", _sites, _sorted_text)
    ]
    require_sources: Annotated[bool | None, Option("require_sources", "--require-sources", _switch, None)]
    resolve_links: Annotated[bool | None, Option("resolve_links", "--resolve-links", _switch, None)]
    timeout: Annotated[float | None, Option("timeout_ms", "--timeout", _parsed(TIMEOUT), None, needs_engine=False)]
    mask: Annotated[bool | None, Option("mask", "--no-mask", _switch, None, needs_engine=False)]
    allow_long: Annotated[bool | None, Option("allow_long", "allow_long", _switch, None, needs_engine=False)]


class AskOptions(OptionsBesideSchema, total=False):
    # Apart, because `Client` types its result by this one.
    schema: Annotated[str | Path | Mapping[str, Any] | None, Option("schema", "--schema", _schema)]


OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(AskOptions, include_extras=True).items()
}


def options_in_use(question: Question) -> dict[str, Any]:
    """The checked value of each option that is not at its default."""
    values = {name: getattr(question, option.field) for name, option in OPTIONS.items()}
    return {name: value for name, value in values.items() if value != getattr(Question, OPTIONS[name].field)}
