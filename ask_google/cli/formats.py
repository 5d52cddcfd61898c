"""The form in which a command prints its result."""

import enum
import sys


class Format(enum.Enum):
    JSON = enum.auto()
    MARKDOWN = enum.auto()
    TERMINAL = enum.auto()
    VALUE = enum.auto()  # the text or the data on stdout, and the rest styled on stderr
    PLAIN_VALUE = enum.auto()  # the same, with the rest as plain lines

    @classmethod
    def choose(cls, *, as_json: bool, plain: bool, value_only: bool = False) -> "Format":
        if as_json:
            return cls.JSON
        if value_only:
            return cls.VALUE if sys.stderr.isatty() and not plain else cls.PLAIN_VALUE
        return cls.TERMINAL if sys.stdout.isatty() and not plain else cls.MARKDOWN

    @property
    def is_value(self) -> bool:
        return self in (Format.VALUE, Format.PLAIN_VALUE)
