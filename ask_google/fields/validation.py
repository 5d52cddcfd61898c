"""Checks a schema, and data against it. Nothing is ever fetched."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import chain, groupby
from operator import getitem
from typing import Any

import jsonschema
import regex
from jsonschema import ValidationError
from jsonschema.protocols import Validator
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ask_google.errors import bad_schema
from ask_google.fields.evidence import json_pointer

_NAMING_FIELDS = {"properties", "additionalProperties", "items", "prefixItems", "$ref", "allOf", "anyOf", "oneOf"}
# Named, so that a reply is held to the same formats whatever else is installed.
_FORMATS = jsonschema.FormatChecker(["date", "date-time", "time", "email", "ipv4", "ipv6", "uuid"])
_FORMATS.checks("regex", regex.error)(lambda value: not isinstance(value, str) or bool(regex.compile(value)))
_CHOICES_IN_HINT = re.compile(r"one of \((.+)\)")


def checked_schema(schema: object) -> dict[str, Any]:
    if not isinstance(schema, dict) or schema.get("type", "object") not in ("object", "array"):
        raise bad_schema("must describe an object or an array", 'Begin it with {"type": "object", "properties": …}.')
    try:
        _dialect(schema).check_schema(schema, format_checker=_FORMATS)  # type: ignore[call-arg]
        resource = Resource.from_contents(schema, default_specification=DRAFT202012)
        _check_subschemas(resource, Registry().resolver_with_root(resource))
        validation_error({}, schema)
    except jsonschema.SchemaError as error:
        raise bad_schema(f"is not valid at {error.json_path}: {error.message[:200]}", "Correct it.") from error
    except RecursionError:
        raise bad_schema("refers to itself without end", "Correct its $ref.") from None
    if not schema.keys() & _NAMING_FIELDS:
        raise bad_schema("names no fields", 'Write {"type": "object", "properties": {…}}, or use the short form.')
    return schema


def validation_error(data: object, schema: dict[str, Any]) -> str | None:
    """What is wrong with the data, if anything. Any field may be null, for what was not found."""
    error = jsonschema.exceptions.best_match(_errors(data, schema))
    return f"{error.json_path}: {error.message[:200]}" if error else None


def add_omitted_fields(data: object, schema: dict[str, Any]) -> None:
    """Gemini cannot be told that a recursive field is required, so one that it leaves out becomes null."""
    for error in _with_nested(_errors(data, schema)) if "$ref" in str(schema) else ():
        for name in error.validator_value if error.validator == "required" else ():
            if "$ref" in str(error.schema.get("properties", {}).get(name)):
                error.instance.setdefault(name, None)


def remove_forbidden_nulls(data: Any, schema: dict[str, Any]) -> list[str]:
    """For a caller that needs the schema kept exactly. Returns the JSON Pointers of the fields that it requires."""
    removed = []
    for error in list(_errors(data, schema, nullable=False)):
        for path in _null_fields(error):
            parent = reduce(getitem, path[:-1], data)
            parent.pop(path[-1], None)
            removed.append(json_pointer(path))
    errors = _with_nested(_errors(data, schema, nullable=False))
    required = {
        json_pointer([*error.absolute_path, name])
        for error in errors
        for name in (error.validator_value if error.validator == "required" else ())
    }
    # Another keyword, such as minProperties, can need a field too.
    return [*dict.fromkeys([each for each in removed if each in required] or removed or [""])] if errors else []


def _null_fields(error: Any) -> list[tuple[Any, ...]]:
    """The paths of the fields whose null is the whole cause of an error."""
    path = tuple(error.absolute_path)
    if error.instance is None:
        return [path] if path and isinstance(path[-1], str) else []
    for _, errors in groupby(error.context, lambda each: list(each.relative_schema_path)[:1]):  # by alternative
        if all(causes := list(map(_null_fields, errors))):
            return list(chain.from_iterable(causes))
    return []


def choices_by_pointer(data: object, schema: dict[str, Any]) -> dict[str, list[object]]:
    """What each value was picked from: an enum, alternative constants, or the hint `one of (a, b)`."""
    choices = defaultdict[str, list[object]](list)
    for error in _with_nested(_errors(data, schema, ("enum", "const", "description"))):
        pointer, value = json_pointer(error.absolute_path), error.validator_value
        if error.validator in ("enum", "const"):
            choices[pointer] += value if error.validator == "enum" else [value]
        elif error.validator == "description" and (hint := _CHOICES_IN_HINT.fullmatch(value)):
            choices[pointer] += (each.strip() for each in hint[1].split(","))
    return {pointer: values for pointer, values in choices.items() if len(values) > 1}


def hints_by_pointer(data: object, schema: dict[str, Any]) -> dict[str, str]:
    """Return the titles and descriptions that the schema gives each part of the data."""
    hints = defaultdict[str, list[str]](list)
    for error in _with_nested(_errors(data, schema, ("title", "description"))):
        if error.validator in ("title", "description"):
            hints[json_pointer(error.absolute_path)].append(error.validator_value)
    return {pointer: "\n".join(texts) for pointer, texts in hints.items()}


def _errors(
    data: object, schema: dict[str, Any], failing: tuple[str, ...] = (), *, nullable: bool = True
) -> Iterator[ValidationError]:
    """`failing` keywords are an error wherever they apply, which finds them through any $ref or anyOf."""
    # With $schema in it, a reference to the root would switch back to the strict validator.
    root = {key: value for key, value in schema.items() if key != "$schema"}
    validator = _validator(_dialect(schema), failing, nullable)
    yield from validator(root, registry=Registry(), format_checker=_FORMATS).iter_errors(data)


def _with_nested(errors: Iterable[ValidationError]) -> list[Any]:
    return [each for error in errors for each in (error, *_with_nested(error.context))]


@cache
def _validator(dialect: Any, failing: tuple[str, ...], nullable: bool) -> Any:
    def properties(validator: Any, fields: dict[str, Any], instance: Any, parent: dict[str, Any]) -> Iterator[Any]:
        if isinstance(instance, dict):
            found = {name: each for name, each in fields.items() if instance.get(name) is not None}
            yield from dialect.VALIDATORS["properties"](validator, found, instance, parent)

    def pattern(validator: Any, expression: str, instance: Any, parent: dict[str, Any]) -> Iterator[Any]:
        if isinstance(instance, str) and not regex.search(expression, instance):  # re has no \p{L}
            yield ValidationError(f"{instance!r} does not match {expression!r}")

    def multiple_of(validator: Any, step: float, instance: Any, parent: dict[str, Any]) -> Iterator[Any]:
        if validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(step)):  # not in binary
            yield ValidationError(f"{instance} is not a multiple of {step}")

    keywords: dict[str, Any] = {"pattern": pattern, "multipleOf": multiple_of}
    keywords |= {"properties": properties} if nullable else {}
    keywords |= dict.fromkeys(failing, lambda *_: [ValidationError("")])
    return jsonschema.validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _dialect(schema: dict[str, Any]) -> type[Validator]:
    return jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)


def _check_subschemas(resource: Resource[Any], resolver: Any) -> None:
    for keyword in ("$ref", "$dynamicRef") if isinstance(resource.contents, dict) else ():
        try:
            resolver.lookup(reference := resource.contents.get(keyword, "#"))
        except Unresolvable:
            cause = f"has a $ref to {reference[:200]!r}, which is not in the document"
            raise bad_schema(cause, "Copy what it names into $defs.") from None
    for name in resource.contents.get("patternProperties", ()) if isinstance(resource.contents, dict) else ():
        try:
            re.compile(name)  # as jsonschema does
        except re.error as error:
            raise bad_schema(f"cannot have {name[:80]!r} in patternProperties: {error}", "Use propertyNames.") from None
    for part in resource.subresources():
        _check_subschemas(part, resolver.in_subresource(part))
