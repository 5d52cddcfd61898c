"""The options that shaped an answer, in a form that a rerun can compare and that is safe to keep."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ask_google import __version__
from ask_google.answering.options import DIGEST_PREFIX, OPTIONS, digest, options_in_use
from ask_google.models import Question
from ask_google.pipeline import Pipeline

# For each option that was given, its value or a digest of it.
Fingerprint = dict[str, str]

# What messages call each option that a rerun compares.
_LABELS = {
    "template": "the question",
    "engine": "--engine",
    **{name: option.label for name, option in OPTIONS.items() if option.fingerprint},
    "unmasked": "--no-mask",
}
# Batch output 1 does not record its options, but it was written before these existed.
_NOT_IN_FORMAT_1 = ("template", "sites", "exclude_sites", "schema", "attachments")


class Differences(NamedTuple):
    """How the options of this run differ from those of an earlier one."""

    changes: list[str]  # a clause for each option that has changed
    unverified: list[str]  # the label of each that another version recorded in a way that cannot be compared


def fingerprint(pipeline: Pipeline, question: Question, template: str | None) -> Fingerprint:
    """Return the options of a batch. `question` holds them, and `template` is the question with its columns."""
    # It is masked even under --no-mask, because a digest of the secrets would let someone test guesses at them.
    masked = pipeline.intake.masked(question)
    values = {
        "template": digest(template.strip()) if template else None,
        "engine": pipeline.settings.engine,
        "model": "auto",
    }
    for name, value in options_in_use(masked).items():
        describe = OPTIONS[name].fingerprint
        if describe:
            values[name] = describe(value)
    if masked.schema:
        values["fields"] = _fields_digest(masked.schema.get("properties", ()))
    sends_secrets = masked.masked and not question.mask
    if sends_secrets:
        values["unmasked"] = "on"
    values["version"] = __version__
    return {name: value for name, value in values.items() if value}


def differences(record: Mapping[str, Any], now: Fingerprint) -> Differences:
    """Compare the options of an earlier result with those of this run."""
    before = record.get("options") or {}
    comparable_names = _LABELS if "options" in record else _NOT_IN_FORMAT_1
    is_from_other_version = bool(before) and before.get("version") != now["version"]
    changes = []
    unverified = []
    for name in comparable_names:
        if before.get(name) == now.get(name):
            continue
        if is_from_other_version and _may_differ_by_version(name, record, now):
            unverified.append(_LABELS[name])
        else:
            changes.append(_describe_change(_LABELS[name], before.get(name), now.get(name)))
    return Differences(changes, unverified)


def can_reuse_prose(record: Mapping[str, Any], now: Fingerprint) -> bool:
    """Return whether the search behind a failed extraction still serves. A schema may change if its fields stay."""
    if "schema" not in now or not _has_same_fields(record, now):
        return False
    options_with_new_schema = record.get("options", {}) | {"schema": now["schema"]}
    return not differences({"options": options_with_new_schema}, now).changes


def _may_differ_by_version(name: str, record: Mapping[str, Any], now: Fingerprint) -> bool:
    """Return whether other masking rules could explain a difference, since a digest is of the text after masking."""
    if name == "unmasked":
        return True
    if name not in record["options"] or name not in now:
        return False
    if name == "schema":
        return _has_same_fields(record, now)
    return name in ("context", "system")


def _has_same_fields(record: Mapping[str, Any], now: Fingerprint) -> bool:
    """Return whether a result has the fields of this run's schema, as far as can be told."""
    before = record.get("options", {}).get("fields")
    # Batch output 2 has the names only in its data.
    if not before and isinstance(record.get("data"), dict):
        before = _fields_digest(record["data"])
    return before is None or before == now["fields"]


def _fields_digest(names: Iterable[str]) -> str | None:
    return digest({"fields": sorted(names)})


def _describe_change(label: str, before: Any, now: str | None) -> str:
    can_show_values = not str(before or now).startswith(DIGEST_PREFIX)
    if can_show_values:
        return f"{label} was {before or 'not given'} and is now {now or 'not given'}"
    if not before:
        return f"this run adds {label}"
    if not now:
        return f"this run leaves out {label}"
    return f"this run changes {label}"
