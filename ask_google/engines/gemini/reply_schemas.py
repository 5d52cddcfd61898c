"""A caller's JSON Schema as Gemini takes it, and as a list of facts to look for."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]
_KEPT = ("type", "required", "enum", "format", "title", "description", "minimum", "maximum")
# Gemini ignores or rejects these, so it is told them in words. The reply is validated against all of them.
_DESCRIBED: tuple[str, ...] = ("pattern", "minLength", "maxLength", "minItems", "maxItems", "multipleOf")
_DESCRIBED += ("exclusiveMinimum", "exclusiveMaximum")
_MAX_FACTS = 500
_QUOTE = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "quote": {"type": "string"}},
    "required": ["path", "quote"],
}


class _Translation:
    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document = document
        self._names: dict[str, str] = {}
        self.definitions: dict[str, Schema] = {}
        self.root = self._translate(document)
        for name, definition in self.definitions.items():
            self._make_cycles_optional(name, definition)

    def _make_cycles_optional(self, name: str, definition: Schema) -> None:
        """Gemini refuses a cycle through a required property, even one that may be null."""
        for schema in _subschemas(definition):
            if isinstance(required := schema.get("required"), list):
                fields = schema.get("properties", {})
                schema["required"] = [each for each in required if not self._reaches(fields.get(each, {}), name, set())]

    def _reaches(self, schema: Schema, name: str, seen: set[str]) -> bool:
        names = {each["$ref"].rpartition("/")[2] for each in _subschemas(schema) if "$ref" in each} - seen
        seen |= names
        return name in names or any(self._reaches(self.definitions[each], name, seen) for each in names)

    def _translate(self, schema: Any, merging: tuple[str, ...] = ()) -> Schema:
        """`merging` holds the references that are being written out in place, which must not be again."""
        if not isinstance(schema, Mapping):
            return {}
        if "$ref" in schema:
            link = {"$ref": self._define(schema["$ref"])}  # which allows nothing beside it
            return {"anyOf": [link], "description": schema["description"]} if "description" in schema else link
        result = {key: schema[key] for key in _KEPT if key in schema}
        if "const" in schema:
            result["enum"] = [schema["const"]]
        limits = [f"{key} {schema[key]}" for key in _DESCRIBED if key in schema]
        if any(type(each) not in (str, int, float) for each in result.get("enum", ())):
            choices = result.pop("enum")
            limits.append(f"one of {json.dumps(choices, ensure_ascii=False)}")
            result = {key: value for key, value in result.items() if key != "type"} | _enum_as_types(choices)
        if limits:
            result["description"] = f"{result.get('description', '')} ({', '.join(limits)})".strip()
        if "properties" in schema:
            result["properties"] = {
                name: _or_null(self._translate(each, merging)) for name, each in schema["properties"].items()
            }
        for key in ("items", "additionalProperties"):
            if key in schema:
                result[key] = schema[key] if isinstance(schema[key], bool) else self._translate(schema[key], merging)
        for key, sent_as in (("prefixItems", "prefixItems"), ("anyOf", "anyOf"), ("oneOf", "anyOf")):
            if key in schema:
                result[sent_as] = [self._translate(each, merging) for each in schema[key]]
        for part in schema.get("allOf", ()):  # Gemini has none, so the parts are merged
            reference = part.get("$ref") if isinstance(part, Mapping) else None
            if reference and reference not in merging:
                part = self._translate(self._target(reference), (*merging, reference))
            else:
                part = self._translate(part, merging)
            merged = {"properties": part.get("properties", {}) | result.get("properties", {})}
            merged_required = {"required": [*dict.fromkeys([*result.get("required", ()), *part.get("required", ())])]}
            result = part | result | (merged | merged_required if merged["properties"] else {})
        return {"$ref": result["$ref"]} if "$ref" in result else result

    def _define(self, reference: str) -> str:
        if reference not in self._names:
            self._names[reference] = name = f"d{len(self._names)}"
            self.definitions[name] = self._translate(self._target(reference))
        return f"#/$defs/{self._names[reference]}"

    def _target(self, reference: str) -> Any:
        """What a JSON Pointer names. An anchor stands for "anything", and is left to validation."""
        target: Any = self._document
        first, *keys = unquote(reference.partition("#")[2]).split("/")
        with suppress(LookupError, TypeError, ValueError):
            for key in keys:
                target = target[int(key) if isinstance(target, list) else key.replace("~1", "/").replace("~0", "~")]
            return {} if first or "#" not in reference else target
        return {}

    def facts(self, schema: Schema, path: str, seen: tuple[str, ...]) -> Iterator[str]:
        if reference := schema.get("$ref"):
            if reference not in seen:
                yield from self.facts(self.definitions[reference.rpartition("/")[2]], path, (*seen, reference))
            return
        parts = [(each, f"{path} > {name}" if path else name) for name, each in schema.get("properties", {}).items()]
        parts += [(each, path) for each in schema.get("anyOf", ()) if each != {"type": "null"}]
        parts += [
            (each, f"{path} (each one)".strip())
            for each in [*schema.get("prefixItems", ()), schema.get("items")]
            if each and each is not True
        ]
        choices = f"one of {', '.join(map(str, schema['enum']))}" if "enum" in schema else ""
        kind = "yes or no" if "boolean" in schema.get("type", "") else choices
        kind = "the whole date" if schema.get("format") == "date" else kind
        hint = "; ".join(filter(None, [schema.get("description"), kind]))
        if hint or not parts:
            yield ": ".join(filter(None, [path, hint]))
        for part, part_path in parts:
            yield from self.facts(part, part_path, seen)


def _enum_as_types(choices: list[Any]) -> Schema:
    """Gemini's enum holds only strings and numbers, so any other choice is sent as its type."""
    kinds = {bool: "boolean", type(None): "null", list: "array", dict: "object"}
    allowed = [each for each in choices if type(each) not in kinds]
    options: list[Schema] = [{"enum": allowed}] if allowed else []
    options += ({"type": name} for kind, name in kinds.items() if any(type(each) is kind for each in choices))
    return {"anyOf": options} if len(options) > 1 else options[0]


def _subschemas(schema: Schema) -> Iterator[Schema]:
    """A translated schema and all within it, without following references."""
    yield schema
    parts = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *schema.get("prefixItems", ())]
    for part in (*parts, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(part, dict):
            yield from _subschemas(part)


def _or_null(schema: Schema) -> Schema:
    if isinstance(schema.get("type"), str) and "enum" not in schema:
        return schema | {"type": [*dict.fromkeys([schema["type"], "null"])]}
    return {"anyOf": [schema, {"type": "null"}]} if schema else schema


def extraction_schema(schema: Mapping[str, Any]) -> Schema:
    translation = _Translation(schema)
    return {
        "type": "object",
        "properties": {
            "data": translation.root,
            "evidence": {"type": "array", "items": _QUOTE},
            "language": {"type": "string"},
        },
        "required": ["data", "evidence", "language"],
        **({"$defs": translation.definitions} if translation.definitions else {}),
    }


def wanted_facts(schema: Mapping[str, Any]) -> list[str]:
    translation = _Translation(schema)
    return [*dict.fromkeys(filter(None, islice(translation.facts(translation.root, "", ()), _MAX_FACTS)))]
