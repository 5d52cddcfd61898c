"""Reads a caller's schema: the short form, JSON Schema, or a file that holds either."""

import json
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import webencodings

from ask_google.errors import bad_schema
from ask_google.fields.short_form import parse_short_form

Schema = dict[str, Any]

_MAX_CHARS = 100_000
_MAX_BYTES_PER_CHAR = 4


def read_schema(source: str | Path | Mapping[str, Any]) -> Schema:
    """Return the JSON Schema that a text, a file or a mapping describes, or raise an InputError that says why not."""
    try:
        text = _as_text(source)
        if len(text) > _MAX_CHARS:
            raise bad_schema(f"has more than {_MAX_CHARS:,} characters", "Ask for fewer fields.")
        # The caller gets a copy, so that it cannot change the cached schema.
        return deepcopy(_parse(text))
    except OSError as error:
        raise bad_schema(f"cannot be read from {source}: {error.strerror}", "Check the path.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise bad_schema(f"is not valid JSON in UTF-8: {error}", "Correct it, or use the short form.") from error


def _as_text(source: str | Path | Mapping[str, Any]) -> str:
    if isinstance(source, str):
        return source
    if not isinstance(source, Path):
        return json.dumps(dict(source))
    with source.open("rb") as file:
        content = file.read(_MAX_CHARS * _MAX_BYTES_PER_CHAR)
    text: str
    text, _encoding = webencodings.decode(content, "utf-8", errors="strict")
    return text


@lru_cache(maxsize=1)  # A server's client brings the same schema with each call.
def _parse(text: str) -> Schema:
    looks_like_json = any(line.lstrip().startswith(("{", "[")) for line in text.splitlines())
    if not looks_like_json:
        return parse_short_form(text.strip())

    # jsonschema takes a tenth of a second to load, and the short form does not need it.
    from ask_google.fields.validation import checked_schema

    return checked_schema(json.loads(text))
