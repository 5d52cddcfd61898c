"""The one table of a question's options. It drives validation, what an engine must support, and a batch's rerun check.

A new option is refused by every engine that does not declare it, and counts in the rerun check, unless its row says
otherwise.

The table is the `AskOptions` class at the end. Each row is `keyword: Annotated[the caller's type, Option(...)]`, so
that a type checker and this code read the same declaration.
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
# A reader takes an option's name and value, and returns the checked value, or None if the option was left out.
Reader = Callable[[str, Any, Cleaner], Any]


def digest(value: object) -> str | None:
    """Return a short hash that tells values apart without revealing them, or None for an empty value."""
    if not value:
        return None
    text = json.dumps(value, sort_keys=True, default=str)
    return DIGEST_PREFIX + hashlib.sha256(text.encode()).hexdigest()[:16]


class Option(NamedTuple):
    """One row of the table of options.

    Attributes:
        field: The field of `Question` that holds the checked value.
        label: The option's name on the command line.
        read: Checks and cleans the caller's value.
        fingerprint: Describes the value for a batch's rerun to compare, or is None if no answer depends on it.
        needs_engine: Whether the engine must declare the option. The pipeline carries out the others by itself.
    """

    field: str
    label: str
    read: Reader
    fingerprint: Callable[[Any], str | None] | None = digest
    needs_engine: bool = True


def _parsed_as(value_type: ValueType) -> Reader:
    def read(name: str, value: Any, cleaner: Cleaner) -> Any:
        return checked(name, value, value_type)

    return read


def _read_context(name: str, value: Any, cleaner: Cleaner) -> str:
    return cleaner.context(value)


def _read_earlier(name: str, value: Any, cleaner: Cleaner) -> tuple[Turn, ...]:
    return cleaner.turns(value)


def _read_instruction(name: str, value: Any, cleaner: Cleaner) -> str:
    return cleaner.instruction(value)


def _read_switch(name: str, value: Any, cleaner: Cleaner) -> bool:
    return bool(value)


def _read_sites(name: str, value: Any, cleaner: Cleaner) -> tuple[str, ...]:
    return read_sites(name, value or ())


def _read_attachments(name: str, value: Any, cleaner: Cleaner) -> tuple[Attachment, ...]:
    is_one_file = isinstance(value, str | Path | Attachment)
    files = [value] if is_one_file else value
    return read_attachments(files, cleaner.file_name)


def _read_schema(name: str, value: Any, cleaner: Cleaner) -> Any:
    return cleaner.schema(read_schema(value))


def _since_text(since: timedelta | date) -> str:
    if isinstance(since, date):
        return since.isoformat()
    is_whole_days = since.seconds == 0
    if is_whole_days:
        return f"{since.days}d"
    return f"{since // timedelta(hours=1)}h"


def _sorted_text(names: Sequence[str]) -> str:
    return ", ".join(sorted(names))


def _files_digest(files: Sequence[Attachment]) -> str | None:
    return digest([hashlib.sha256(file.data).hexdigest() for file in files])


class OptionsBesideSchema(TypedDict, total=False):
    """Every option of a question except `schema`. Passing None is the same as leaving an option out."""

    model: Annotated[str | None, Option("model", "--model", _parsed_as(MODEL), fingerprint=str)]
    context: Annotated[str | None, Option("context", "the context (--file or stdin)", _read_context)]
    attachments: Annotated[
        Sequence[Attachment | Path | str] | None,
        Option("attachments", "images and PDFs", _read_attachments, fingerprint=_files_digest),
    ]
    earlier: Annotated[Sequence[Turn | CitedAnswer] | None, Option("earlier", "--continue", _read_earlier)]
    system: Annotated[str | None, Option("instruction", "--system or ASK_GOOGLE_INSTRUCTIONS", _read_instruction)]
    since: Annotated[
        str | date | timedelta | None, Option("since", "--since", _parsed_as(SINCE), fingerprint=_since_text)
    ]
    thinking: Annotated[ThinkingLevel | None, Option("thinking", "--thinking", _parsed_as(THINKING), fingerprint=str)]
    without_search: Annotated[
        Literal["chat", "json"] | None, Option("task", "--no-search", _parsed_as(one_of("chat", "json")))
    ]
    sites: Annotated[str | Sequence[str] | None, Option("sites", "--site", _read_sites, fingerprint=_sorted_text)]
    exclude_sites: Annotated[
        str | Sequence[str] | None, Option("excluded_sites", "--exclude-site", _read_sites, fingerprint=_sorted_text)
    ]
    require_sources: Annotated[
        bool | None, Option("require_sources", "--require-sources", _read_switch, fingerprint=None)
    ]
    resolve_links: Annotated[bool | None, Option("resolve_links", "--resolve-links", _read_switch, fingerprint=None)]
    timeout: Annotated[
        float | None, Option("timeout_ms", "--timeout", _parsed_as(TIMEOUT), fingerprint=None, needs_engine=False)
    ]
    mask: Annotated[bool | None, Option("mask", "--no-mask", _read_switch, fingerprint=None, needs_engine=False)]
    allow_long: Annotated[
        bool | None, Option("allow_long", "allow_long", _read_switch, fingerprint=None, needs_engine=False)
    ]


class AskOptions(OptionsBesideSchema, total=False):
    """Every option of a question. `schema` stands apart, because `Client` types its result by it."""

    schema: Annotated[str | Path | Mapping[str, Any] | None, Option("schema", "--schema", _read_schema)]


# The `Option` in each annotation above, by the option's Python keyword.
OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(AskOptions, include_extras=True).items()
}


def options_in_use(question: Question) -> dict[str, Any]:
    """Return the checked value of each option that is not at its default."""
    values = {}
    for name, option in OPTIONS.items():
        value = getattr(question, option.field)
        default = getattr(Question, option.field)
        if value != default:
            values[name] = value
    return values
