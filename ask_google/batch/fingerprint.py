"""The options that shaped an answer, in a form that a rerun can compare and that is safe to keep."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ask_google import __version__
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


class Differences(NamedTuple):
    changes: list[str]  # a clause for each option that has changed
    unverified: list[str]  # the label of each that another version recorded in a way that cannot be compared


def fingerprint(pipeline: Pipeline, question: Question, template: str | None) -> Fingerprint:
    # Masked even under --no-mask: a digest of the secrets would let someone test guesses at them.
    masked = pipeline.intake.masked(question)
    values = {"template": digest(template and template.strip()), "engine": pipeline.settings.engine, "model": "auto"}
    for name, value in options_in_use(masked).items():
        if describe := OPTIONS[name].fingerprint:
            values[name] = describe(value)
    values["fields"] = _fields_digest(masked.schema.get("properties", ())) if masked.schema else None
    values["unmasked"] = "on" if masked.masked and not question.mask else None
    values["version"] = __version__
    return {name: value for name, value in values.items() if value}


def differences(record: Mapping[str, Any], now: Fingerprint) -> Differences:
    """Between the options of an earlier line and those of this run."""
    before, found = record.get("options") or {}, Differences([], [])
    for name in _LABELS if "options" in record else _NOT_IN_FORMAT_1:
        if before.get(name) == now.get(name):
            continue
        if before and before.get("version") != now["version"] and _may_differ_by_version(name, record, now):
            found.unverified.append(_LABELS[name])
        else:
            found.changes.append(_change(name, before.get(name), now.get(name)))
    return found


def can_reuse_prose(record: Mapping[str, Any], now: Fingerprint) -> bool:
    """Whether the search behind a failed extraction still serves. A schema may be simplified, if its fields stay."""
    if "schema" not in now or not _has_same_fields(record, now):
        return False
    return not differences({"options": record.get("options", {}) | {"schema": now["schema"]}}, now).changes


def _may_differ_by_version(name: str, record: Mapping[str, Any], now: Fingerprint) -> bool:
    """A digest is of the text after masking, whose rules change. So the same text can give another digest."""
    is_in_both = name in record["options"] and name in now
    if name == "schema":
        return is_in_both and _has_same_fields(record, now)
    return name == "unmasked" or (is_in_both and name in ("context", "system"))


def _has_same_fields(record: Mapping[str, Any], now: Fingerprint) -> bool:
    """As far as can be told: Batch output 2 has the names only in its data."""
    before = record.get("options", {}).get("fields")
    if not before and isinstance(record.get("data"), dict):
        before = _fields_digest(record["data"])
    return before in (None, now["fields"])


def _fields_digest(names: Iterable[str]) -> str | None:
    return digest({"fields": sorted(names)})


def _change(name: str, before: Any, now: str | None) -> str:
    label = _LABELS[name]
    if not str(before or now).startswith(DIGEST_PREFIX):
        return f"{label} was {before or 'not given'} and is now {now or 'not given'}"
    return f"this run {'changes' if before and now else 'adds' if now else 'leaves out'} {label}"
