"""The form in which a command prints its result."""

import enum
import sys


class Format(enum.Enum):
    """How to print a result.

    The two value formats put only the text or the fields on stdout, and the rest on stderr. There, VALUE styles it
    for a terminal, and PLAIN_VALUE writes plain lines.
    """

    JSON = enum.auto()
    MARKDOWN = enum.auto()
    TERMINAL = enum.auto()
    VALUE = enum.auto()
    PLAIN_VALUE = enum.auto()

    @classmethod
    def choose(cls, *, as_json: bool, plain: bool, value_only: bool = False) -> "Format":
        """Return the format that suits the options, and the stream that a person would read."""
        if as_json:
            return cls.JSON
        if value_only:
            if plain or not sys.stderr.isatty():
                return cls.PLAIN_VALUE
            return cls.VALUE
        if plain or not sys.stdout.isatty():
            return cls.MARKDOWN
        return cls.TERMINAL

    @property
    def is_value(self) -> bool:
        return self in (Format.VALUE, Format.PLAIN_VALUE)
