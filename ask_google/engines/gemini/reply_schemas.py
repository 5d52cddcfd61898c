"""Translates a caller's JSON Schema into the subset that Gemini takes, and into a list of facts to look for."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

Schema = dict[str, Any]

_SUPPORTED_KEYWORDS = ("type", "required", "enum", "format", "title", "description", "minimum", "maximum")
# Gemini ignores or rejects these, so it is told them in words. The reply is validated against all of them.
_DESCRIBED_KEYWORDS = (
    "pattern",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "multipleOf",
    "exclusiveMinimum",
    "exclusiveMaximum",
)
# Gemini's enum holds only strings and numbers, so a choice of any of these types is sent as its type.
_TYPES_NOT_IN_ENUM = {bool: "boolean", type(None): "null", list: "array", dict: "object"}
_MAX_FACTS = 500
_QUOTE_SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "quote": {"type": "string"}},
    "required": ["path", "quote"],
}


def extraction_schema(schema: Mapping[str, Any]) -> Schema:
    """Return the schema of the extraction reply: the caller's data, a quote for each value, and the language."""
    translation = _Translation(schema)
    reply_schema = {
        "type": "object",
        "properties": {
            "data": translation.root,
            "evidence": {"type": "array", "items": _QUOTE_SCHEMA},
            "language": {"type": "string"},
        },
        "required": ["data", "evidence", "language"],
    }
    if translation.definitions:
        reply_schema["$defs"] = translation.definitions
    return reply_schema


def wanted_facts(schema: Mapping[str, Any]) -> list[str]:
    """Return a line of plain words for each field, such as "releases (each one) > lts: yes or no"."""
    translation = _Translation(schema)
    facts = islice(_facts(translation.root, "", translation.definitions), _MAX_FACTS)
    return [fact for fact in dict.fromkeys(facts) if fact]


class _Translation:
    """A schema in Gemini's keywords, in which every field may be null. Each $ref points into `definitions`."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document = document
        self._names_by_reference: dict[str, str] = {}
        self.definitions: dict[str, Schema] = {}
        self.root = self._translate(document)
        for name in self.definitions:
            self._make_cycles_optional(name)

    def _translate(self, schema: Any, inlining: tuple[str, ...] = ()) -> Schema:
        """Translate one subschema. `inlining` holds the references that are being written out in place around it."""
        if not isinstance(schema, Mapping):
            return {}
        if "$ref" in schema:
            return self._translate_reference(schema)
        translated = _translate_constraints(schema) | self._translate_children(schema, inlining)
        # Gemini has no allOf, so its parts are merged.
        for part in schema.get("allOf", ()):
            translated = _merge(translated, self._inline(part, inlining))
        # A part that refers back to itself stays a $ref, and Gemini allows no keyword beside one.
        if "$ref" in translated:
            return {"$ref": translated["$ref"]}
        return translated

    def _translate_reference(self, schema: Mapping[str, Any]) -> Schema:
        reference = schema["$ref"]
        if reference not in self._names_by_reference:
            name = f"d{len(self._names_by_reference)}"
            # The name is recorded first, since the definition may refer to itself.
            self._names_by_reference[reference] = name
            self.definitions[name] = self._translate(self._resolve(reference))
        link = {"$ref": f"#/$defs/{self._names_by_reference[reference]}"}
        # Gemini allows no keyword beside a $ref.
        if "description" in schema:
            return {"anyOf": [link], "description": schema["description"]}
        return link

    def _translate_children(self, schema: Mapping[str, Any], inlining: tuple[str, ...]) -> Schema:
        """Translate the keywords whose values are schemas."""
        children: Schema = {}
        if "properties" in schema:
            children["properties"] = {
                name: _or_null(self._translate(field, inlining)) for name, field in schema["properties"].items()
            }
        for keyword in ("items", "additionalProperties"):
            if isinstance(schema.get(keyword), bool):
                children[keyword] = schema[keyword]
            elif keyword in schema:
                children[keyword] = self._translate(schema[keyword], inlining)
        for keyword in ("prefixItems", "anyOf", "oneOf"):
            if keyword in schema:
                gemini_keyword = "anyOf" if keyword == "oneOf" else keyword
                children[gemini_keyword] = [self._translate(child, inlining) for child in schema[keyword]]
        return children

    def _inline(self, part: Any, inlining: tuple[str, ...]) -> Schema:
        """Translate a part of an allOf, and write its $ref out in place unless that would never end."""
        reference = part.get("$ref") if isinstance(part, Mapping) else None
        if reference and reference not in inlining:
            return self._translate(self._resolve(reference), (*inlining, reference))
        return self._translate(part, inlining)

    def _resolve(self, reference: str) -> Any:
        """Return what a JSON Pointer names. An anchor or an id stands for any value, and is left to validation."""
        # These are imported here so that a question without a schema does not wait for them.
        from referencing import Registry, Resource
        from referencing.exceptions import Unresolvable

        _document_id, hash_sign, fragment = reference.partition("#")
        if not hash_sign:
            return {}
        resolver = Registry().resolver_with_root(Resource.opaque(self._document))
        try:
            return resolver.lookup(f"#{fragment}").contents
        except (Unresolvable, TypeError, ValueError):
            return {}

    def _make_cycles_optional(self, name: str) -> None:
        """Stop requiring the fields that lead back to a definition. Gemini refuses them, even if they may be null."""
        for schema in _subschemas(self.definitions[name]):
            if not isinstance(schema.get("required"), list):
                continue
            fields = schema.get("properties", {})
            still_required = []
            for field_name in schema["required"]:
                if not self._leads_to(name, fields.get(field_name, {}), visited=set()):
                    still_required.append(field_name)
            schema["required"] = still_required

    def _leads_to(self, name: str, schema: Schema, visited: set[str]) -> bool:
        """Return whether a schema refers to the named definition, directly or through others."""
        referenced = {_definition_name(part["$ref"]) for part in _subschemas(schema) if "$ref" in part}
        if name in referenced:
            return True
        unvisited = referenced - visited
        visited.update(unvisited)
        return any(self._leads_to(name, self.definitions[other], visited) for other in unvisited)


def _translate_constraints(schema: Mapping[str, Any]) -> Schema:
    """Translate the keywords that constrain a value itself. Those that Gemini lacks go into the description."""
    translated = {keyword: schema[keyword] for keyword in _SUPPORTED_KEYWORDS if keyword in schema}
    if "const" in schema:
        translated["enum"] = [schema["const"]]
    limits = [f"{keyword} {schema[keyword]}" for keyword in _DESCRIBED_KEYWORDS if keyword in schema]

    if any(type(choice) in _TYPES_NOT_IN_ENUM for choice in translated.get("enum", ())):
        choices = translated.pop("enum")
        limits.append(f"one of {json.dumps(choices, ensure_ascii=False)}")
        translated.pop("type", None)
        translated.update(_enum_as_types(choices))

    if limits:
        description = translated.get("description", "")
        translated["description"] = f"{description} ({', '.join(limits)})".strip()
    return translated


def _enum_as_types(choices: list[Any]) -> Schema:
    """Return a schema that lists the strings and numbers among the choices, and allows the types of the others."""
    alternatives: list[Schema] = []
    if listable := [choice for choice in choices if type(choice) not in _TYPES_NOT_IN_ENUM]:
        alternatives.append({"enum": listable})
    choice_types = {type(choice) for choice in choices}
    for python_type, json_type in _TYPES_NOT_IN_ENUM.items():
        if python_type in choice_types:
            alternatives.append({"type": json_type})
    if len(alternatives) == 1:
        return alternatives[0]
    return {"anyOf": alternatives}


def _merge(schema: Schema, part: Schema) -> Schema:
    """Return a schema with the keywords and fields of one part of its allOf. Where they differ, the schema's win."""
    merged = part | schema
    if properties := part.get("properties", {}) | schema.get("properties", {}):
        required = [*schema.get("required", ()), *part.get("required", ())]
        merged["properties"] = properties
        merged["required"] = list(dict.fromkeys(required))
    return merged


def _or_null(schema: Schema) -> Schema:
    """Return a schema that also allows null, which stands for a fact that was not found."""
    if not schema:
        return schema  # The empty schema allows everything.
    if isinstance(schema.get("type"), str) and "enum" not in schema:
        types = list(dict.fromkeys([schema["type"], "null"]))
        return schema | {"type": types}
    return {"anyOf": [schema, {"type": "null"}]}


def _subschemas(schema: Schema) -> Iterator[Schema]:
    """Yield a translated schema and all the schemas within it, without following references."""
    yield schema
    children = [
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *schema.get("prefixItems", ()),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]
    for child in children:
        if isinstance(child, dict):
            yield from _subschemas(child)


def _definition_name(reference: str) -> str:
    return reference.removeprefix("#/$defs/")


def _facts(schema: Schema, path: str, definitions: dict[str, Schema], followed: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield a line for each field of a translated schema. `followed` holds the references that led to it."""
    if reference := schema.get("$ref"):
        if reference not in followed:
            yield from _facts(definitions[_definition_name(reference)], path, definitions, (*followed, reference))
        return

    children = list(_children_with_paths(schema, path))
    hint = _hint(schema)
    if hint:
        yield f"{path}: {hint}" if path else hint
    elif not children:
        yield path
    for child, child_path in children:
        yield from _facts(child, child_path, definitions, followed)


def _children_with_paths(schema: Schema, path: str) -> Iterator[tuple[Schema, str]]:
    """Yield each field, alternative and item of a schema, with its path in words."""
    for name, field in schema.get("properties", {}).items():
        field_path = f"{path} > {name}" if path else name
        yield field, field_path
    for alternative in schema.get("anyOf", ()):
        if alternative != {"type": "null"}:
            yield alternative, path
    for item in [*schema.get("prefixItems", ()), schema.get("items")]:
        if isinstance(item, dict) and item:
            yield item, f"{path} (each one)".strip()


def _hint(schema: Schema) -> str:
    """Return a field's description and the form that its answer should take."""
    hints = []
    if schema.get("description"):
        hints.append(schema["description"])
    if schema.get("format") == "date":
        hints.append("the whole date")
    elif "boolean" in schema.get("type", ""):
        hints.append("yes or no")
    elif "enum" in schema:
        hints.append(f"one of {', '.join(map(str, schema['enum']))}")
    return "; ".join(hints)
