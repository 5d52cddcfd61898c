"""Turns the short form of a schema, such as `version, released date, lts bool: true if LTS`, into JSON Schema."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from ask_google.errors import bad_schema

# JSON Schema's own names for types are accepted too, except "number", since a "phone number" is text.
_JSON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "date": "string",
    "string": "string",
    "integer": "integer",
    "boolean": "boolean",
}
_NEVER_WORDS_OF_A_NAME = {"str", "int", "float", "bool"}
# Persian and the scripts of India have zero-width joiners inside words.
_NAME_PUNCTUATION = "_-\u200c\u200d"
_LETTER_MARK_OR_NUMBER = ("L", "M", "N")
_USAGE = "Write each field as `name [str|int|float|bool|date][: hint]`, and separate them with commas or line breaks."

# This matches the text between commas, where a comma in parentheses does not count: "a: (x, y), b" has two parts.
_PART_BETWEEN_COMMAS = re.compile(r"(?:\([^()]*\)|[^,])+")
_COLON = re.compile("[:：]")
_COMMA = re.compile("[,，、،]")


class _Entry(NamedTuple):
    """One field as it was written: `stars int: on GitHub` has the declaration "stars int" and the hint "on GitHub"."""

    declaration: str
    hint: str = ""


def parse_short_form(text: str) -> dict[str, Any]:
    """Return the JSON Schema of an object that has exactly the listed fields."""
    properties = {}
    for entry in _entries(text):
        name, field_schema = _parse_entry(entry)
        if name in properties:
            raise bad_schema(f"names {name} twice", _USAGE)
        properties[name] = field_schema
    if not properties:
        raise bad_schema("has no fields", _USAGE)
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _entries(text: str) -> Iterator[_Entry]:
    """Yield each field. In a text of several lines, a hint runs to the end of its line, commas and all."""
    lines = text.splitlines()
    parts = lines if len(lines) > 1 else _PART_BETWEEN_COMMAS.findall(text)
    for part in parts:
        declarations, *after_colon = _COLON.split(part, maxsplit=1)
        *earlier_declarations, last_declaration = _COMMA.split(declarations)
        for declaration in earlier_declarations:
            if declaration.strip():
                yield _Entry(declaration)
        if after_colon:
            yield _Entry(last_declaration, hint=after_colon[0].strip().removesuffix(","))
        elif last_declaration.strip():
            yield _Entry(last_declaration)


def _parse_entry(entry: _Entry) -> tuple[str, dict[str, str]]:
    """Return a field's name and its JSON Schema."""
    words = entry.declaration.split()
    hint = entry.hint
    type_name = "str"
    if len(words) > 1 and words[-1] in _JSON_TYPES:
        type_name = words.pop()
    elif hint in _JSON_TYPES and _JSON_TYPES[hint] != "string":
        # `lts: bool` gives a type, while `released: date` gives a hint.
        type_name = hint
        hint = ""
    if not _is_name(words):
        raise bad_schema(f"cannot have the field {entry.declaration.strip()[:80]!r}", _USAGE)

    field_schema = {"type": _JSON_TYPES[type_name]}
    if type_name == "date":
        field_schema["format"] = "date"
    if hint:
        field_schema["description"] = hint
    return " ".join(words), field_schema


def _is_name(words: list[str]) -> bool:
    """Return whether these are words of any script. A type after the first of them means that a comma is missing."""
    if not words or _NEVER_WORDS_OF_A_NAME.intersection(words[1:]):
        return False
    for character in "".join(words):
        is_alphanumeric = unicodedata.category(character).startswith(_LETTER_MARK_OR_NUMBER)
        if not is_alphanumeric and character not in _NAME_PUNCTUATION:
            return False
    return True
