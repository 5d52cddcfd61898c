"""Reads the arguments of a tool call. The SDK passes them on unchecked."""

import json
from collections.abc import Mapping
from typing import Any

from mcp import types

from ask_google.answering.values import checked
from ask_google.config.value_types import integer
from ask_google.errors import InputError
from ask_google.safety.scrubbing import Scrubber, first_few

# Gemini CLI adds this argument to every tool, to order its own calls, and then passes it on.
_CLIENT_ARGUMENTS = ("wait_for_previous",)
_MAX_NAMES_IN_WARNING = 20
_MAX_NAME_CHARS = 60
_POSITIVE_INTEGER = integer(1, 1_000_000)
_SWITCH_WORDS = {"true": True, "false": False, "": None}


class Arguments:
    """The arguments of one call. An argument that is absent, null or blank is unset, and reads as None."""

    def __init__(self, values: Mapping[str, Any], tool: types.Tool, scrubber: Scrubber) -> None:
        self._values = values
        self._tool_name = tool.name
        self._declared_names = list(tool.input_schema["properties"])
        self._scrubber = scrubber

    @property
    def warnings(self) -> list[str]:
        """The warning about unknown arguments, if any. Without it, an agent would believe that they took effect."""
        unknown_names = []
        for name, value in self._values.items():
            is_known = name in self._declared_names or name in _CLIENT_ARGUMENTS
            if not is_known and not _is_empty(value):
                unknown_names.append(self._scrubber.line(name, _MAX_NAME_CHARS))
        if not unknown_names:
            return []
        unknown = first_few(unknown_names, _MAX_NAMES_IN_WARNING)
        declared = ", ".join(self._declared_names) or "no arguments"
        return [f"Unknown arguments were not applied: {unknown}. {self._tool_name} takes {declared}."]

    def text(self, name: str) -> str | None:
        value = self._values.get(name)
        if value is None:
            return None
        if not isinstance(value, str):
            raise InputError(f"{name} cannot be of type {type(value).__name__}.", "Use a string.")
        return value if value.strip() else None

    def required_text(self, name: str, hint: str) -> str:
        value = self.text(name)
        if value is None:
            raise InputError(f"{name} is required.", hint)
        return value

    def text_or_list(self, name: str) -> list[str] | str | None:
        """Read an argument that may hold several values. Its schema says string, but models often send a list."""
        value = _with_list_decoded(self._values.get(name))
        if not isinstance(value, list):
            return self.text(name)
        if not all(isinstance(item, str) for item in value):
            raise InputError(f"{name} holds something other than strings.", "Use a string, or a list of strings.")
        return value

    def switch(self, name: str) -> bool | None:
        """Read a boolean, also from a string, because some clients turn every argument into one."""
        value = self._values.get(name)
        if isinstance(value, str):
            value = _SWITCH_WORDS.get(value.strip().lower(), value)
        if value is not None and not isinstance(value, bool):
            raise InputError(f"{name} is not a boolean.", "Use true or false.")
        return value

    def positive_integer(self, name: str) -> int | None:
        """Read a whole number from 1 up, also from a string."""
        value = self._values.get(name)
        if _is_empty(value):
            return None
        # JSON Schema counts 2.0 as an integer, and a client that keeps every number as a float writes it so.
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        number: int = checked(name, value, _POSITIVE_INTEGER)
        return number


def _with_list_decoded(value: Any) -> Any:
    """Return the list that a string such as '["go.dev"]' holds as JSON, or any other value as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith("[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def _is_empty(value: Any) -> bool:
    """Return whether the value is one that clients send for an argument that the model left unset."""
    if isinstance(value, str):
        return value.strip() in ("", "[]", "{}")
    return value in (None, [], {})
