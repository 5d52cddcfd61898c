"""The options that shaped an answer, in a form that a rerun can compare and that is safe to keep."""

from collections.abc import Mapping
from typing import Any

from ask_google.answering.options import DIGEST_PREFIX, OPTIONS, digest, options_in_use
from ask_google.models import Question
from ask_google.pipeline import Pipeline

Fingerprint = dict[str, str]

_LABELS = {
    "template": "the question",
    "engine": "--engine",
    **{name: option.label for name, option in OPTIONS.items() if option.fingerprint},
    "unmasked": "--no-mask",
}
# Batch output 1 does not record its options, but it was written before these existed.
_NOT_IN_FORMAT_1 = ("template", "sites", "exclude_sites", "schema", "attachments")


def fingerprint(pipeline: Pipeline, question: Question, template: str | None) -> Fingerprint:
    # Masked even under --no-mask: a digest of the secrets would let someone test guesses at them.
    masked = pipeline.intake.masked(question)
    values = {"template": digest(template and template.strip()), "engine": pipeline.settings.engine, "model": "auto"}
    for name, value in options_in_use(masked).items():
        if describe := OPTIONS[name].fingerprint:
            values[name] = describe(value)
    values["unmasked"] = "on" if masked.masked and not question.mask else None
    return {name: value for name, value in values.items() if value}


def differences(earlier: Mapping[str, Any] | None, now: Fingerprint) -> list[str]:
    """A clause for each option that has changed. `earlier` is None for a line of Batch output 1."""
    names = _NOT_IN_FORMAT_1 if earlier is None else _LABELS
    before = earlier or {}
    return [_change(name, before.get(name), now.get(name)) for name in names if before.get(name) != now.get(name)]


def _change(name: str, before: Any, now: str | None) -> str:
    label = _LABELS[name]
    if not str(before or now).startswith(DIGEST_PREFIX):
        return f"{label} was {before or 'not given'} and is now {now or 'not given'}"
    return f"this run {'changes' if before and now else 'adds' if now else 'leaves out'} {label}"
