"""Reads the variables of a .env file, and sets one of them without disturbing the rest."""

import io
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import webencodings

# This parser is not in python-dotenv's documented API. `dotenv_values` would not say which variable a broken line was
# meant to set, and `set_key` would not keep a file's line endings, its comments or its bytes of another encoding.
from dotenv.parser import parse_stream

_MAX_FILE_BYTES = 1024 * 1024
_PIPE_WAIT_S = 10  # A password manager may first ask its user to unlock it.
_PIPE_POLL_S = 0.002
_BOM = "\ufeff"

# This finds the variable that a line in another syntax means to set, such as KEY in `set KEY=1` (cmd),
# `$env:KEY="1"` (PowerShell) or `KEY: 1` (YAML).
_INTENDED_NAME = re.compile(
    r"""
    \s*+ (?: export[ ] | set[ ] | \$env: )? \s*+
    (?P<name> \w++ )
    [ \t]*+ [^\w\s]  # Any punctuation may stand for the equals sign.
    """,
    re.VERBOSE | re.IGNORECASE,
)
# This divides the start of a statement, such as "\n  export KEY=1 # note\n". It matches any text.
_FIRST_LINE = re.compile(
    r"""
    (?P<blank_lines> \s*[\r\n] | )
    (?P<prefix>      \s* (?:export\s+)? )
    (?P<assignment>  [^\r\n]* )
    (?P<line_end>    \r?\n | \r | )
    """,
    re.VERBOSE,
)
# This matches a comment with all the space before it, such as "  # note".
_TRAILING_COMMENT = re.compile(r"(?<!\s)\s++#.*")
# This matches a quoted value such as ="C:\temp", ='~\certs' or ="\\server\share", without its closing quote.
_QUOTED_WINDOWS_PATH = re.compile(
    r"""
    (?P<opening> = [ \t]*+ (?P<quote>["']) )
    (?P<path>
        (?: [A-Za-z]: | ~ | \\ )  # The path starts at a drive, the home folder or a server.
        \\ (?!\\)                 # A path whose backslashes are already doubled needs no help.
        (?: (?!(?P=quote)) [^\r\n] )*+
    )
    (?=(?P=quote))
    """,
    re.VERBOSE,
)
_LINE_END = re.compile(r"\r?\n|\r")


class UnusableFileError(Exception):
    """A .env file cannot be used. The message completes the words "The file is", as "over 1 MB" does."""


class FileTooLargeError(UnusableFileError):
    """A .env file is larger than any that is read."""


class _Statement(NamedTuple):
    """A piece of a .env file: an assignment, a comment or a broken line, with the blank lines before it."""

    text: str
    name: str | None = None  # This is the variable that it sets, or was meant to set.
    value: str | None = None  # It is None unless the statement is a valid assignment.


def read_bytes(path: Path, *, may_be_pipe: bool = False) -> bytes | None:
    """Return a file's content, or None if it does not exist. Raise `UnusableFileError` if it cannot be read."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                data = file.read(_MAX_FILE_BYTES + 1)
        elif may_be_pipe and path.is_fifo():
            data = _read_pipe(path)
        elif path.exists():
            raise UnusableFileError("not a file")
        else:
            return None
    except OSError as error:
        raise UnusableFileError(f"unreadable ({error.strerror})") from error
    if len(data) > _MAX_FILE_BYTES:
        raise FileTooLargeError("over 1 MB")
    return data


def _read_pipe(path: Path) -> bytes:
    """Read a named pipe until its writer closes it. A blocking read would hang for ever if no writer came."""
    data = bytearray()
    has_had_writer = False
    deadline = time.monotonic() + _PIPE_WAIT_S
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        while time.monotonic() < deadline:
            # A read gives None while the writer is silent, and b"" while there is no writer.
            chunk: bytes | None = pipe.read(_MAX_FILE_BYTES)
            if chunk != b"":
                has_had_writer = True
            elif has_had_writer:
                return bytes(data)

            if chunk:
                data += chunk
            else:
                time.sleep(_PIPE_POLL_S)
            if len(data) > _MAX_FILE_BYTES:
                return bytes(data)
    raise UnusableFileError(f"a named pipe that was not written within {_PIPE_WAIT_S:g} s")


def variables(data: bytes) -> dict[str, str | None]:
    """Return the variables that a file sets. The value is None if the only lines for a name cannot be parsed."""
    text, _ = webencodings.decode(data, "utf-8")
    # The parser would read "C:\temp\new" as holding a tab and a line break.
    text = _QUOTED_WINDOWS_PATH.sub(_double_backslashes, text)

    values: dict[str, str | None] = {}
    for statement in _statements(text):
        if statement.name is None:
            continue
        if statement.value is None:
            values.setdefault(statement.name, None)
        else:
            values[statement.name] = statement.value
    return values


def _double_backslashes(match: re.Match[str]) -> str:
    return match["opening"] + match["path"].replace("\\", "\\\\")


def _statements(text: str) -> Iterator[_Statement]:
    """Divide a file into statements, whose texts together make up the whole of it."""
    for binding in parse_stream(io.StringIO(text)):
        source = binding.original.string
        is_comment_or_blank = not binding.key and not binding.error
        if is_comment_or_blank:
            yield _Statement(source)
        # The parser takes PowerShell's `$env:KEY=1` for an assignment to a variable called `$env:KEY`.
        elif binding.key and binding.value is not None and not binding.key.startswith("$"):
            yield _Statement(source, binding.key, binding.value)
        elif intended := _INTENDED_NAME.match(source):
            yield _Statement(source, intended["name"])
        else:
            yield _Statement(source)


def with_variable(data: bytes, name: str, value: str) -> bytes:
    """Return a file's content with one line that sets `name`, and all its other bytes as they were.

    The value must need no quotes. Raise `UnusableFileError` if the file cannot be edited safely.
    """
    _, encoding = webencodings.decode(data, "utf-8")
    # These error handlers let whatever is invalid in the encoding come back unchanged.
    if encoding.name == "utf-8":
        error_handler = "surrogateescape"
        is_other_encoding = b"\0" in data
    else:
        error_handler = "surrogatepass"
        is_other_encoding = len(data) % 2 != 0
    if is_other_encoding:
        raise UnusableFileError("neither UTF-8 nor UTF-16 with a BOM")

    text = data.decode(encoding.name, error_handler)
    bom = _BOM if text.startswith(_BOM) else ""
    edited_text = bom + _with_assignment(text.removeprefix(bom), name, f"{name}={value}")
    edited = edited_text.encode(encoding.name, error_handler)
    if variables(edited).get(name) != value:
        raise UnusableFileError("hard to edit safely, as a quote in it is not closed")
    return edited


def _with_assignment(text: str, name: str, assignment: str) -> str:
    statements = list(_statements(text))
    indexes = [index for index, statement in enumerate(statements) if statement.name == name]
    if not indexes:
        return _with_line_appended(text, assignment)

    pieces = [statement.text for statement in statements]
    # The last line for a name is the one that counts, so the new value goes there, and the others are removed.
    *earlier_indexes, last_index = indexes
    for index in earlier_indexes:
        pieces[index] = _with_first_line_replaced(pieces[index], None)
    pieces[last_index] = _with_first_line_replaced(pieces[last_index], assignment)
    return "".join(pieces)


def _with_first_line_replaced(statement_text: str, assignment: str | None) -> str:
    """Put an assignment on a statement's first line, keeping its comment, or remove that line if there is none."""
    first_line = _FIRST_LINE.match(statement_text)
    assert first_line is not None
    # An unclosed quote makes a statement run on over other lines, which have to stay.
    later_lines = statement_text[first_line.end() :]
    if assignment is None:
        return first_line["blank_lines"] + later_lines

    comment_match = _TRAILING_COMMENT.search(first_line["assignment"])
    comment = comment_match[0] if comment_match else ""
    new_line = first_line["prefix"] + assignment + comment + first_line["line_end"]
    return first_line["blank_lines"] + new_line + later_lines


def _with_line_appended(text: str, line: str) -> str:
    first_line_end = _LINE_END.search(text)
    line_end = first_line_end[0] if first_line_end else "\n"
    if text and not text.endswith(("\r", "\n")):
        text += line_end
    return text + line + line_end
