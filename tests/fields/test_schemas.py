"""Reading a schema, validating against it, and translating it for Gemini."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from ask_google import InputError
from ask_google.engines.gemini.reply_schemas import extraction_schema, wanted_facts
from ask_google.fields.schemas import read_schema
from ask_google.fields.validation import add_omitted_fields, choices_by_pointer, validation_error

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
        "version string, released: ISO date (UTC, if known), lts: bool",
        "version，released：ISO date (UTC, if known)\nlts: boolean,",
        json.dumps({"type": "object", "properties": FIELDS}),
    ],
)
@pytest.mark.parametrize("encoding", [None, "utf-8-sig", "utf-16"])
def test_each_way_to_write_a_schema(text, encoding):
    Path("schema").write_bytes(text.encode(encoding or "utf-8"))
    assert read_schema(Path("schema") if encoding else text)["properties"] == FIELDS


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("stars int licence", "cannot have the field 'stars int licence'"),
        ("my schema.json", "cannot have the field"),
        (": a hint", "cannot have the field"),
        ({"properties": {"a": {"pattern": "("}}}, "is not valid at"),
        ({"properties": {}, "patternProperties": {r"\p{L}": {}}}, "in patternProperties"),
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
def test_a_bad_schema_names_its_fault(value, words):
    with pytest.raises(InputError, match=words):
        read_schema(value)


def test_null_is_allowed_at_any_depth_and_nothing_else_is_relaxed():
    schema = read_schema(TREE)
    assert validation_error({"name": None, "children": [{"name": None, "kind": None}]}, schema) is None
    assert "does not match" in validation_error({"name": "A"}, schema)
    assert "required" in validation_error({"name": "a", "children": [{}]}, schema)


def test_gemini_gets_the_same_shape_in_its_own_keywords():
    sent = extraction_schema(TREE)
    jsonschema.validate(
        {"data": {"name": None, "kind": None, "children": [{"name": "x"}]}, "evidence": [], "language": "en"}, sent
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            {"data": {"name": "x", "children": [{"name": "x", "kind": "c"}]}, "evidence": [], "language": "en"}, sent
        )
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
        jsonschema.validate({"data": nested, "evidence": [], "language": "en"}, extraction_schema(schema))
    assert wanted_facts(schema)[:2] == ["name", "parent > name"]


def test_names_have_spaces_and_any_script_and_a_date_has_its_format():
    schema = read_schema("employees int, HQ  country, founded date: when, phone number, date, संस्थापक、従業員数 int")
    assert schema["properties"] == {
        "employees": {"type": "integer"},
        "HQ country": {"type": "string"},
        "founded": {"type": "string", "format": "date", "description": "when"},
        "phone number": {"type": "string"},
        "date": {"type": "string"},
        "संस्थापक": {"type": "string"},
        "従業員数": {"type": "integer"},
    }
    assert wanted_facts(schema)[2] == "founded: when; the whole date"


@pytest.mark.parametrize(("field", "hint"), [("a: date", "date"), ("a: str", "str"), ("a str: bool", "bool")])
def test_a_hint_stays_a_hint_so_that_a_batch_resumes(field, hint):
    assert read_schema(field) == {
        "type": "object",
        "properties": {"a": {"type": "string", "description": hint}},
        "required": ["a"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("field", "right", "wrong"),
    [
        ({"format": "date"}, "2028-02-29", "2026-13-45"),
        ({"format": "date-time"}, "2026-05-06T10:00:00Z", "2026-05-06T25:00:00Z"),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"pattern": r"^\p{L}+$"}, "Zürich", "Z1"),
    ],
)
def test_keywords_are_checked_as_the_standard_means_them(field, right, wrong):
    schema = read_schema({"properties": {"a": field}})
    assert validation_error({"a": right}, schema) is None
    assert str(wrong) in validation_error({"a": wrong}, schema)


def test_choices_are_found_through_references_and_alternatives():
    fields = {
        "tree": {"anyOf": [{"$ref": "#/definitions/tree"}, {"type": "null"}]},
        "a/b": {"oneOf": [{"const": "x"}, {"const": "y"}]},
        "hinted": {"description": "one of (yes, not yet)"},
        "examples": {"description": "an SPDX id (MIT, GPL-2.0)"},
        "open": {"anyOf": [{"enum": ["x", "y"]}, {"type": "string"}]},
    }
    tree = {"properties": {"kinds": {"items": {"enum": ["a", "b"]}}}}
    data = {"tree": {"kinds": ["a"]}, "a/b": "x", "hinted": "yes", "examples": "MIT", "open": "x"}
    assert choices_by_pointer(data, {"properties": fields, "definitions": {"tree": tree}}) == {
        "/tree/kinds/0": ["a", "b"],
        "/a~1b": ["x", "y"],
        "/hinted": ["yes", "not yet"],
    }


@pytest.mark.parametrize("field", [{"const": True}, {"enum": [True, False]}, {"enum": ["a", 1, None, False]}])
def test_gemini_gets_no_enum_of_booleans_or_nulls(field):
    sent = extraction_schema({"properties": {"a": field}})
    assert re.findall(r'"enum": (\[.*?\])', json.dumps(sent)) in ([], ['["a", 1]'])
    for choice in field.get("enum", [True]):
        jsonschema.validate({"data": {"a": choice}, "evidence": [], "language": "en"}, sent)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"data": {"a": "b"}, "evidence": [], "language": "en"}, sent)


def test_gemini_gets_no_required_cycle_and_what_it_omits_is_null():
    def requiring(**fields):
        return {"properties": {"name": {"type": "string"}, **fields}, "required": ["name", *fields]}

    firm, person = {"$ref": "#/$defs/firm"}, {"$ref": "#/$defs/person"}
    schema = requiring(firm=firm) | {
        "$defs": {"firm": requiring(staff={"items": person}), "person": requiring(at=firm)}
    }
    sent = extraction_schema(schema)
    assert sent["properties"]["data"]["required"] == ["name", "firm"]
    assert [definition["required"] for definition in sent["$defs"].values()] == [["name"], ["name"]]
    data = {"name": "a", "firm": {"name": "b", "staff": [{"name": "c"}]}}
    add_omitted_fields(data, schema)
    assert data["firm"]["staff"] == [{"name": "c", "at": None}]
    assert validation_error(data, schema) is None
