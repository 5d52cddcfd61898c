"""Reads the shape that a caller wants: the short form, JSON Schema, or a file that holds either."""

import json
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import webencodings

from ask_google.errors import OptionError

Schema = dict[str, Any]
_MAX_CHARS = 100_000
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_SHORT_FORM = "Write `name [str|int|float|bool][: hint]` for each field, by commas, or by lines if a hint has a comma."


def bad_schema(cause: str, hint: str) -> OptionError:
    return OptionError("", ["schema"], f" {cause}.", hint)


def read_schema(given: str | Path | Mapping[str, Any]) -> Schema:
    try:
        if isinstance(given, Path):
            with given.open("rb") as file:
                text = webencodings.decode(file.read(_MAX_CHARS * 4), "utf-8", errors="strict")[0]
        else:
            text = given if isinstance(given, str) else json.dumps(dict(given))
        if len(text) > _MAX_CHARS:
            raise bad_schema(f"has more than {_MAX_CHARS:,} characters", "Ask for fewer fields.")
        return deepcopy(_parse(text))
    except OSError as error:
        raise bad_schema(f"cannot be read from {given}: {error.strerror}", "Check the path.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise bad_schema(f"is not valid JSON in UTF-8: {error}", "Correct it, or use the short form.") from error


@lru_cache(maxsize=1)  # every row of a batch brings the same one
def _parse(text: str) -> Schema:
    if not any(line.lstrip().startswith(("{", "[")) for line in text.splitlines()):
        return _from_short_form(text.strip())
    from ask_google.fields.validation import checked_schema  # jsonschema takes a tenth of a second to load

    return checked_schema(json.loads(text))


def _from_short_form(text: str) -> Schema:
    properties: dict[str, Schema] = {}
    for field in filter(str.strip, _split(text)):
        head, _, hint = field.partition(":")
        if not (match := re.fullmatch(rf"([\w-]+)(?:\s+({'|'.join(_TYPES)}))?", head.strip())):
            raise bad_schema(f"cannot have the field {field.strip()[:80]!r}", _SHORT_FORM)
        if match[1] in properties:
            raise bad_schema(f"names {match[1]} twice", _SHORT_FORM)
        description = {"description": hint} if (hint := hint.strip().removesuffix(",")) else {}
        properties[match[1]] = {"type": _TYPES[match[2] or "str"], **description}
    if not properties:
        raise bad_schema("has no fields", _SHORT_FORM)
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _split(text: str) -> list[str]:
    if len(lines := text.splitlines()) < 2:
        return re.findall(r"(?:\([^()]*\)|[^,])+", text)  # a comma in parentheses belongs to its hint
    fields = []
    for head, colon, hint in (line.partition(":") for line in lines):
        *bare, hinted = head.split(",")
        fields += [*bare, hinted + colon + hint]
    return fields
