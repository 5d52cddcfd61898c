"""Reads the arguments of a tool call. The SDK passes them on unchecked."""

from collections.abc import Mapping
from typing import Any

from ask_google.errors import InputError

_SWITCH_WORDS = {"true": True, "false": False, "": None}


class Arguments:
    """The arguments of one call. Each reader returns None for an argument that is absent, null or blank."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def text(self, name: str) -> str | None:
        value = self._values.get(name)
        if value is None:
            return None
        if not isinstance(value, str):
            raise InputError(f"{name} cannot be of type {type(value).__name__}.", "Use a string.")
        return value if value.strip() else None

    def text_or_list(self, name: str) -> list[str] | str | None:
        """Read an argument that may hold several values. Its schema says string, but models often send a list."""
        value = self._values.get(name)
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
