import json
from pathlib import Path

import jsonschema
import pytest

from ask_google import InputError
from ask_google.engines.gemini.reply_schemas import extraction_schema, wanted_facts
from ask_google.fields.shapes import read_schema
from ask_google.fields.validation import fault_in

FIELDS = {
    "version": {"type": "string"},
    "released": {"type": "string", "description": "ISO date (UTC, if known)"},
    "lts": {"type": "boolean"},
}
TREE = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "definitions": {"kind": {"enum": ["a", "b"]}},
    "properties": {
        "name": {"type": "string", "pattern": "^[a-z]+$"},
        "kind": {"allOf": [{"$ref": "#/definitions/kind"}]},
        "children": {"type": "array", "items": {"$ref": "#"}},
    },
    "required": ["name"],
}


@pytest.mark.parametrize(
    "text",
    [
        "version, released: ISO date (UTC, if known), lts bool,",
        "version str\r\n\r\n released: ISO date (UTC, if known),\r\nlts  bool\r\n",
        "version, released: ISO date (UTC, if known)\nlts bool",
        json.dumps({"type": "object", "properties": FIELDS}),
    ],
)
@pytest.mark.parametrize("encoding", [None, "utf-8-sig", "utf-16"])
def test_each_way_to_write_a_schema(text, encoding):
    Path("schema").write_bytes(text.encode(encoding or "utf-8"))
    assert read_schema(Path("schema") if encoding else text)["properties"] == FIELDS


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("release date", "cannot have the field 'release date'"),
        ("a, a int", "names a twice"),
        (" , ", "has no fields"),
        ("{nope", "not valid JSON"),
        ("// a note\n{}", "not valid JSON"),
        ("[1]", "must describe an object"),
        ({"version": "string"}, "names no fields"),
        ({"properties": {"a": {"type": "text"}}}, "is not valid at"),
        ({"properties": {"a": {"$ref": "https://a.example/s.json"}}}, "not in the document"),
        ({"properties": {"a": {"$ref": "file:///etc/passwd"}}}, "not in the document"),
        ({"items": {"$ref": "#/$defs/missing"}}, "not in the document"),
        ({"$ref": "#"}, "without end"),
        ("a" * 100_001, "more than 100,000"),
        (Path("missing.json"), "cannot be read"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_schema_names_its_fault(given, words):
    with pytest.raises(InputError, match=words):
        read_schema(given)


def test_null_is_allowed_at_any_depth_and_nothing_else_is_relaxed():
    schema = read_schema(TREE)
    assert fault_in({"name": None, "children": [{"name": None, "kind": None}]}, schema) is None
    assert "does not match" in fault_in({"name": "A"}, schema)
    assert "required" in fault_in({"name": "a", "children": [{}]}, schema)


def test_gemini_gets_the_same_shape_in_its_own_keywords():
    sent = extraction_schema(TREE)
    jsonschema.validate({"data": {"name": None, "kind": None, "children": [{"name": "x"}]}, "evidence": []}, sent)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"data": {"name": "x", "children": [{"name": "x", "kind": "c"}]}, "evidence": []}, sent)
    assert not any(keyword in json.dumps(sent) for keyword in ('"pattern"', "allOf", "definitions", "$schema"))
    assert wanted_facts(TREE)[:3] == [
        "name: (pattern ^[a-z]+$)",
        "kind: one of a, b",
        "children (each one) > name: (pattern ^[a-z]+$)",
    ]


def test_a_schema_that_includes_itself_through_all_of():
    schema = read_schema({"properties": {"name": {"type": "string"}, "parent": {"allOf": [{"$ref": "#"}]}}})
    nested = {"parent": {"parent": {"parent": {"name": 1}}}}
    with pytest.raises(jsonschema.ValidationError, match="1"):
        jsonschema.validate({"data": nested, "evidence": []}, extraction_schema(schema))
    assert wanted_facts(schema)[:2] == ["name", "parent > name"]
