"""Reads a caller's schema: the short form, JSON Schema, or a file that holds either."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import webencodings

from ask_google.errors import bad_schema

Schema = dict[str, Any]
_MAX_CHARS = 100_000
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "date": "string"}
_TYPES |= {name: name for name in ("string", "integer", "boolean")}  # but a "phone number" is text
_SHORT_FORM = "Write `name [str|int|float|bool|date][: hint]` for each field, by commas, or by lines if a hint has one."


def read_schema(source: str | Path | Mapping[str, Any]) -> Schema:
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                text = webencodings.decode(file.read(_MAX_CHARS * 4), "utf-8", errors="strict")[0]
        else:
            text = source if isinstance(source, str) else json.dumps(dict(source))
        if len(text) > _MAX_CHARS:
            raise bad_schema(f"has more than {_MAX_CHARS:,} characters", "Ask for fewer fields.")
        return deepcopy(_parse(text))
    except OSError as error:
        raise bad_schema(f"cannot be read from {source}: {error.strerror}", "Check the path.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise bad_schema(f"is not valid JSON in UTF-8: {error}", "Correct it, or use the short form.") from error


@lru_cache(maxsize=1)  # a server's client brings the same one with each call
def _parse(text: str) -> Schema:
    if not any(line.lstrip().startswith(("{", "[")) for line in text.splitlines()):
        return _from_short_form(text.strip())
    from ask_google.fields.validation import checked_schema  # jsonschema takes a tenth of a second to load

    return checked_schema(json.loads(text))


def _from_short_form(text: str) -> Schema:
    properties: dict[str, Schema] = {}
    for head, hint in _fields(text):
        words = head.split()
        kind = words.pop() if len(words) > 1 and words[-1] in _TYPES else ""
        if not kind and _TYPES.get(hint, "string") != "string":  # `lts: bool`; `released: date` is a hint
            kind, hint = hint, ""
        if not _is_name(words):
            raise bad_schema(f"cannot have the field {head.strip()[:80]!r}", _SHORT_FORM)
        if (name := " ".join(words)) in properties:
            raise bad_schema(f"names {name} twice", _SHORT_FORM)
        keywords = {"type": _TYPES[kind or "str"], "format": "date" if kind == "date" else "", "description": hint}
        properties[name] = {keyword: value for keyword, value in keywords.items() if value}
    if not properties:
        raise bad_schema("has no fields", _SHORT_FORM)
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _is_name(words: list[str]) -> bool:
    """Words of any script. A type among them means that a comma is missing."""
    odd = {each for each in "".join(words) if unicodedata.category(each)[0] not in "LMN"} - set("_-\u200c\u200d")
    return bool(words) and not odd and not {"str", "int", "float", "bool"} & set(words[1:])


def _fields(text: str) -> Iterator[tuple[str, str]]:
    """Each field's name and type, and its hint. A comma in parentheses belongs to a hint."""
    for part in lines if len(lines := text.splitlines()) > 1 else re.findall(r"(?:\([^()]*\)|[^,])+", text):
        heads, *hint = re.split("[:：]", part, maxsplit=1)
        *bare, last = re.split("[,，、،]", heads)
        yield from ((each, "") for each in bare if each.strip())
        if hint or last.strip():
            yield last, "".join(hint).strip().removesuffix(",")
