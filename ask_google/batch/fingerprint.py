"""The options that shaped an answer, in a form that a rerun can compare and that is safe to keep."""

import hashlib
import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from ask_google.answering.intake import ANY_QUESTION, AskOptions
from ask_google.client import Client

Fingerprint = dict[str, str]

_DIGEST = "sha256:"
_LABELS = {
    "template": "the question",
    "engine": "--engine",
    "model": "--model",
    "since": "--since",
    "thinking": "--thinking",
    "sites": "--site",
    "exclude_sites": "--exclude-site",
    "schema": "--schema",
    "system": "--system or ASK_GOOGLE_INSTRUCTIONS",
    "context": "the context (--file or stdin)",
    "attachments": "the attached files",
    "unmasked": "--no-mask",
}
# Batch output 1 does not record its options, but it was written before these existed.
_NOT_IN_FORMAT_1 = ("template", "sites", "exclude_sites", "schema", "attachments")


def fingerprint(client: Client, options: AskOptions, template: str | None) -> Fingerprint:
    # Masked even under --no-mask: a digest of the secrets would let someone test guesses at them.
    question = client.check(ANY_QUESTION, **options | {"mask": True})
    since = question.since
    values = {
        "template": _digest(template and template.strip()),
        "engine": client.settings.engine,
        "model": question.model,
        "since": _period(since) if isinstance(since, timedelta) else since and since.isoformat(),
        "thinking": question.thinking,
        "sites": ", ".join(sorted(question.sites)),
        "exclude_sites": ", ".join(sorted(question.excluded_sites)),
        "schema": _digest(question.schema),
        "system": _digest(question.instruction),
        "context": _digest(question.context),
        "attachments": _digest([hashlib.sha256(each.data).hexdigest() for each in question.attachments]),
        "unmasked": "on" if question.masked and options.get("mask") is False else None,
    }
    return {name: value for name, value in values.items() if value}


def differences(earlier: Mapping[str, Any] | None, now: Fingerprint) -> list[str]:
    """A clause for each option that has changed. `earlier` is None for a line of Batch output 1."""
    names = _NOT_IN_FORMAT_1 if earlier is None else _LABELS
    before = earlier or {}
    return [_change(name, before.get(name), now.get(name)) for name in names if before.get(name) != now.get(name)]


def _change(name: str, before: Any, now: str | None) -> str:
    label = _LABELS[name]
    if not str(before or now).startswith(_DIGEST):
        return f"{label} was {before or 'not given'} and is now {now or 'not given'}"
    return f"this run {'changes' if before and now else 'adds' if now else 'leaves out'} {label}"


def _period(period: timedelta) -> str:
    return f"{period // timedelta(hours=1)}h" if period.seconds else f"{period.days}d"


def _digest(value: object) -> str | None:
    return _DIGEST + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16] if value else None
