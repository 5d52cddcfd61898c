"""Checks a schema, and data against it. Nothing is ever fetched."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import chain, groupby
from typing import Any, NamedTuple

import jsonschema
import regex
from jsonschema import ValidationError
from jsonschema.protocols import Validator
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ask_google.errors import bad_schema
from ask_google.fields.evidence import json_pointer

_KEYWORDS_THAT_NAME_FIELDS = {
    "properties",
    "additionalProperties",
    "items",
    "prefixItems",
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
}
_CHOICES_IN_HINT = re.compile(r"one of \((?P<choices>.+)\)")
_ROOT_POINTER = ""

# The formats are listed, so that a reply is held to the same ones whatever else is installed.
_FORMATS = jsonschema.FormatChecker(["date", "date-time", "time", "email", "ipv4", "ipv6", "uuid"])


@_FORMATS.checks("regex", raises=regex.error)
def _is_regular_expression(value: object) -> bool:
    if isinstance(value, str):
        regex.compile(value)
    return True


def checked_schema(schema: object) -> dict[str, Any]:
    """Return a parsed JSON Schema if a typed answer can use it, and raise an InputError otherwise."""
    if not isinstance(schema, dict) or schema.get("type", "object") not in ("object", "array"):
        raise bad_schema("must describe an object or an array", 'Begin it with {"type": "object", "properties": …}.')
    try:
        _dialect(schema).check_schema(schema, format_checker=_FORMATS)  # type: ignore[call-arg]
        resource = Resource.from_contents(schema, default_specification=DRAFT202012)
        _check_subschemas(resource, Registry().resolver_with_root(resource))
        # An endless $ref only shows when something is validated.
        validation_error({}, schema)
    except jsonschema.SchemaError as error:
        raise bad_schema(f"is not valid at {error.json_path}: {error.message[:200]}", "Correct it.") from error
    except RecursionError:
        raise bad_schema("refers to itself without end", "Correct its $ref.") from None
    if _KEYWORDS_THAT_NAME_FIELDS.isdisjoint(schema):
        raise bad_schema("names no fields", 'Write {"type": "object", "properties": {…}}, or use the short form.')
    return schema


def _check_subschemas(resource: Resource[Any], resolver: Any) -> None:
    """Raise now for the faults that jsonschema would meet only while validating, after the search was paid for."""
    if isinstance(resource.contents, dict):
        _check_references(resource.contents, resolver)
        _check_property_patterns(resource.contents)
    for subresource in resource.subresources():
        _check_subschemas(subresource, resolver.in_subresource(subresource))


def _check_references(schema: dict[str, Any], resolver: Any) -> None:
    references = [schema[keyword] for keyword in ("$ref", "$dynamicRef") if keyword in schema]
    for reference in references:
        try:
            resolver.lookup(reference)
        except Unresolvable:
            cause = f"has a $ref to {reference[:200]!r}, which is not in the document"
            raise bad_schema(cause, "Copy what it names into $defs.") from None


def _check_property_patterns(schema: dict[str, Any]) -> None:
    for pattern in schema.get("patternProperties", ()):
        try:
            re.compile(pattern)  # jsonschema matches these with re, which accepts less than regex does.
        except re.error as error:
            cause = f"cannot have {pattern[:80]!r} in patternProperties: {error}"
            raise bad_schema(cause, "Use propertyNames.") from None


def validation_error(data: object, schema: dict[str, Any]) -> str | None:
    """Return what is wrong with the data, if anything. Any field may be null, for what was not found."""
    error = jsonschema.exceptions.best_match(_errors(data, schema))
    if error is None:
        return None
    return f"{error.json_path}: {error.message[:200]}"


def add_omitted_fields(data: object, schema: dict[str, Any]) -> None:
    """Set each required field that is missing and has a $ref to null.

    Gemini cannot be told that a recursive field is required, so it may leave one out.
    """
    if not _has_reference(schema):
        return
    for error in _with_nested(_errors(data, schema)):
        if error.validator != "required":
            continue
        for name in error.validator_value:
            if _has_reference(error.schema.get("properties", {}).get(name)):
                error.instance.setdefault(name, None)


def _has_reference(schema: object) -> bool:
    return "$ref" in str(schema)


def remove_forbidden_nulls(data: Any, schema: dict[str, Any]) -> list[str]:
    """Delete each null field that the schema forbids, for a caller that needs the schema kept exactly.

    Return an empty list if the data then fits, and otherwise the JSON Pointers of the fields that it lacks.
    """
    removed = []
    for error in list(_errors(data, schema, nullable=False)):
        for path in _null_fields(error):
            _delete_field(data, path)
            removed.append(json_pointer(path))
    removed = list(dict.fromkeys(removed))

    remaining_errors = _with_nested(_errors(data, schema, nullable=False))
    if not remaining_errors:
        return []
    required = _required_pointers(remaining_errors)
    if missing := [pointer for pointer in removed if pointer in required]:
        return missing
    # Another keyword, such as minProperties, can need a field too.
    return removed or [_ROOT_POINTER]


def _null_fields(error: Any) -> list[tuple[Any, ...]]:
    """Return the paths of the fields whose null is the whole cause of an error."""
    path = tuple(error.absolute_path)
    if error.instance is None:
        is_property = bool(path) and isinstance(path[-1], str)
        return [path] if is_property else []
    # An anyOf or a oneOf is mended by the first of its alternatives that fails on nulls alone.
    for _, alternative_errors in groupby(error.context, key=_alternative_of):
        paths_by_error = [_null_fields(nested) for nested in alternative_errors]
        if all(paths_by_error):
            return list(chain.from_iterable(paths_by_error))
    return []


def _alternative_of(error: ValidationError) -> object:
    """Return the index of the alternative of an anyOf or a oneOf from which a nested error comes."""
    return error.relative_schema_path[0] if error.relative_schema_path else None


def _delete_field(data: Any, path: tuple[Any, ...]) -> None:
    *parent_path, name = path
    parent = data
    for key in parent_path:
        parent = parent[key]
    parent.pop(name, None)


def _required_pointers(errors: list[Any]) -> set[str]:
    """Return the JSON Pointers of all the fields that a failed `required` keyword lists."""
    pointers: set[str] = set()
    for error in errors:
        if error.validator == "required":
            pointers.update(json_pointer([*error.absolute_path, name]) for name in error.validator_value)
    return pointers


def choices_by_pointer(data: object, schema: dict[str, Any]) -> dict[str, list[object]]:
    """Return what each value was picked from: an enum, alternative constants, or the hint `one of (a, b)`."""
    choices = defaultdict[str, list[object]](list)
    for use in _keyword_uses(data, schema, ("enum", "const", "description")):
        if use.keyword == "enum":
            choices[use.pointer].extend(use.value)
        elif use.keyword == "const":
            choices[use.pointer].append(use.value)
        elif hint := _CHOICES_IN_HINT.fullmatch(use.value):
            choices[use.pointer].extend(choice.strip() for choice in hint["choices"].split(","))
    return {pointer: values for pointer, values in choices.items() if len(values) > 1}


def hints_by_pointer(data: object, schema: dict[str, Any]) -> dict[str, str]:
    """Return the titles and descriptions that the schema gives each part of the data."""
    hints = defaultdict[str, list[str]](list)
    for use in _keyword_uses(data, schema, ("title", "description")):
        hints[use.pointer].append(use.value)
    return {pointer: "\n".join(texts) for pointer, texts in hints.items()}


class _KeywordUse(NamedTuple):
    """A keyword of the schema, with its value and the JSON Pointer of the data to which it applies."""

    pointer: str
    keyword: str
    value: Any


def _keyword_uses(data: object, schema: dict[str, Any], keywords: tuple[str, ...]) -> Iterator[_KeywordUse]:
    """Yield each use of the keywords that applies to a part of the data.

    jsonschema reports only errors, so the keywords are made to fail. It then finds them through any $ref or anyOf.
    """
    for error in _with_nested(_errors(data, schema, failing=keywords)):
        if error.validator in keywords:
            yield _KeywordUse(json_pointer(error.absolute_path), error.validator, error.validator_value)


def _errors(
    data: object, schema: dict[str, Any], *, failing: tuple[str, ...] = (), nullable: bool = True
) -> Iterator[ValidationError]:
    """Yield the data's errors. The `failing` keywords are an error wherever they apply."""
    # With $schema in it, a reference to the root would switch back to the strict validator.
    root = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    validator_class = _validator_class(_dialect(schema), failing, nullable)
    yield from validator_class(root, registry=Registry(), format_checker=_FORMATS).iter_errors(data)


def _with_nested(errors: Iterable[ValidationError]) -> list[Any]:
    """Return the errors, each followed by the errors of its alternatives."""
    flattened = []
    for error in errors:
        flattened.append(error)
        flattened.extend(_with_nested(error.context))
    return flattened


def _dialect(schema: dict[str, Any]) -> type[Validator]:
    return jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)


@cache
def _validator_class(dialect: Any, failing: tuple[str, ...], nullable: bool) -> Any:
    """Return a dialect's validator with our versions of some keywords."""

    def check_non_null_properties(validator: Any, fields: dict[str, Any], instance: Any, parent: Any) -> Iterator[Any]:
        if isinstance(instance, dict):
            non_null_fields = {name: field for name, field in fields.items() if instance.get(name) is not None}
            yield from dialect.VALIDATORS["properties"](validator, non_null_fields, instance, parent)

    keywords: dict[str, Any] = {"pattern": _check_pattern, "multipleOf": _check_multiple_of}
    if nullable:
        keywords["properties"] = check_non_null_properties
    for keyword in failing:
        keywords[keyword] = _always_fail
    return jsonschema.validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _check_pattern(validator: Any, pattern: str, instance: Any, parent: Any) -> Iterator[ValidationError]:
    # jsonschema's own check uses re, which has no \p{L}.
    if isinstance(instance, str) and not regex.search(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _check_multiple_of(validator: Any, step: float, instance: Any, parent: Any) -> Iterator[ValidationError]:
    # jsonschema's own check divides in binary, where 19.99 is no multiple of 0.01.
    if validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(step)) != 0:
        yield ValidationError(f"{instance} is not a multiple of {step}")


def _always_fail(validator: Any, value: Any, instance: Any, parent: Any) -> Iterator[ValidationError]:
    yield ValidationError("")
