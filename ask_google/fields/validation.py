"""Checks a schema, and data against it. Nothing is ever fetched."""

from collections.abc import Iterator
from typing import Any

import jsonschema
from jsonschema.protocols import Validator
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ask_google.fields.shapes import Schema, bad_schema


def checked_schema(schema: object) -> Schema:
    if not isinstance(schema, dict) or schema.get("type", "object") not in ("object", "array"):
        raise bad_schema("must describe an object or an array", 'Begin it with {"type": "object", "properties": …}.')
    try:
        _dialect(schema).check_schema(schema)
        resource = Resource.from_contents(schema, default_specification=DRAFT202012)
        _follow_references(resource, Registry().resolver_with_root(resource))
        fault_in({}, schema)
    except jsonschema.SchemaError as error:
        raise bad_schema(f"is not valid at {error.json_path}: {error.message[:200]}", "Correct it.") from error
    except RecursionError:
        raise bad_schema("refers to itself without end", "Correct its $ref.") from None
    if not schema.keys() & {
        "properties",
        "additionalProperties",
        "items",
        "prefixItems",
        "$ref",
        "allOf",
        "anyOf",
        "oneOf",
    }:
        raise bad_schema("names no fields", 'Write {"type": "object", "properties": {…}}, or use the short form.')
    return schema


def fault_in(data: object, schema: Schema) -> str | None:
    """What is wrong with the data, if anything. Any field may be null, for what was not found."""
    dialect = _dialect(schema)

    def properties(validator: Any, fields: Schema, instance: Any, parent: Schema) -> Iterator[Any]:
        if isinstance(instance, dict):
            found = {name: each for name, each in fields.items() if instance.get(name) is not None}
            yield from dialect.VALIDATORS["properties"](validator, found, instance, parent)

    lenient = jsonschema.validators.extend(dialect, {"properties": properties})  # type: ignore[no-untyped-call]
    # With $schema in it, a reference to the root would switch back to the strict validator.
    validator = lenient({key: value for key, value in schema.items() if key != "$schema"}, registry=Registry())
    error = jsonschema.exceptions.best_match(validator.iter_errors(data))
    return f"{error.json_path}: {error.message[:200]}" if error else None


def _dialect(schema: Schema) -> type[Validator]:
    return jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)


def _follow_references(resource: Resource[Any], resolver: Any) -> None:
    for keyword in ("$ref", "$dynamicRef") if isinstance(resource.contents, dict) else ():
        try:
            resolver.lookup(reference := resource.contents.get(keyword, "#"))
        except Unresolvable:
            cause = f"has a $ref to {reference[:200]!r}, which is not in the document"
            raise bad_schema(cause, "Copy what it names into $defs.") from None
    for part in resource.subresources():
        _follow_references(part, resolver.in_subresource(part))
