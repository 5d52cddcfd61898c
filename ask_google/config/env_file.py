"""The .env format: reading a file's variables, and setting one of them."""

import io
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

import webencodings
from dotenv.parser import parse_stream

MAX_FILE_BYTES = 1 << 20
TOO_LARGE = "over 1 MB"
# A password manager may first ask its user to unlock it.
_PIPE_WAIT_S = 10
_PIPE_POLL_S = 0.002
# The variable that a line in another syntax (cmd, PowerShell, YAML) means to set.
_MEANT_NAME = re.compile(r"\s*+(?:export |set |\$env:)?\s*+(\w++)[ \t]*+[^\w\s]", re.IGNORECASE)
_FIRST_LINE = re.compile(r"(?P<above>\s*[\r\n]|)(?P<lead>\s*(?:export\s+)?)(?P<line>[^\r\n]*)(?P<end>\r?\n|\r|)")
_COMMENT = re.compile(r"(?<!\s)\s++#.*")
# A drive, a home folder or a server, between quotes. With its backslashes doubled, it needs no help.
_QUOTED_WINDOWS_PATH = re.compile(r"""(=[ \t]*+(["']))((?:[A-Za-z]:|~|\\)\\(?!\\)(?:(?!\2)[^\r\n])*+)(?=\2)""")
_LINE_END = re.compile(r"\r?\n|\r")


class UnusableFileError(Exception):
    """Its message says what the file is instead, such as "over 1 MB"."""


def read_bytes(path: Path, *, may_be_pipe: bool = False) -> bytes | None:
    """None if there is no such file."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        elif may_be_pipe and path.is_fifo():
            data = _read_pipe(path)
        elif path.exists():
            raise UnusableFileError("not a file")
        else:
            return None
    except OSError as error:
        raise UnusableFileError(f"unreadable ({error.strerror})") from error
    if len(data) > MAX_FILE_BYTES:
        raise UnusableFileError(TOO_LARGE)
    return data


def _read_pipe(path: Path) -> bytes:
    data, has_begun, give_up = bytearray(), False, time.monotonic() + _PIPE_WAIT_S
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        while time.monotonic() < give_up:
            chunk: bytes | None = pipe.read(MAX_FILE_BYTES)  # None from a silent writer, and empty with no writer
            data += chunk or b""
            if (has_begun and chunk == b"") or len(data) > MAX_FILE_BYTES:
                return bytes(data)
            has_begun = chunk != b""
            if not chunk:
                time.sleep(_PIPE_POLL_S)
    raise UnusableFileError(f"a named pipe that was not written within {_PIPE_WAIT_S:g} s")


def variables(data: bytes) -> dict[str, str | None]:
    """None stands for a line that could not be parsed."""
    values: dict[str, str | None] = {}
    text = webencodings.decode(data, "utf-8")[0]
    # The parser would read "C:\temp\new" as holding a tab and a line break.
    text = _QUOTED_WINDOWS_PATH.sub(lambda match: match[1] + match[3].replace("\\", "\\\\"), text)
    for name, value, _ in _entries(text):
        if name and (value is not None or name not in values):
            values[name] = value
    return values


def _entries(text: str) -> Iterator[tuple[str | None, str | None, str]]:
    """Each stretch of the text, after the name and the value that it sets."""
    for line in parse_stream(io.StringIO(text)):
        source = line.original.string
        if line.key and line.value is not None and not line.key.startswith("$"):
            yield line.key, line.value, source
        else:
            meant = _MEANT_NAME.match(source) if line.error or line.key else None
            yield meant[1] if meant else None, None, source


def with_variable(data: bytes, name: str, value: str) -> bytes:
    """The file with one line for `name`, and all its other bytes as they were. The value must need no quotes."""
    codec = webencodings.decode(data, "utf-8")[1].name
    errors = "surrogateescape" if codec == "utf-8" else "surrogatepass"
    if b"\0" in data if codec == "utf-8" else len(data) % 2:
        raise UnusableFileError("neither UTF-8 nor UTF-16 with a BOM")
    text = data.decode(codec, errors)
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    edited = (bom + _with_line(text.removeprefix(bom), name, f"{name}={value}")).encode(codec, errors)
    if variables(edited).get(name) != value:
        raise UnusableFileError("hard to edit safely, as a quote in it is not closed")
    return edited


def _with_line(text: str, name: str, assignment: str) -> str:
    stretches, is_set = [], False
    # The last line for a name is the one that counts, so that one stays.
    for each, _, source in reversed(list(_entries(text))):
        # An unclosed quote runs on over other lines, so only the first is replaced.
        if each == name and (old := _FIRST_LINE.match(source)):
            comment = found[0] if (found := _COMMENT.search(old["line"])) else ""
            line = "" if is_set else old["lead"] + assignment + comment + old["end"]
            stretches.append(old["above"] + line + source[old.end() :])
            is_set = True
        else:
            stretches.append(source)
    if is_set:
        return "".join(reversed(stretches))
    end = found[0] if (found := _LINE_END.search(text)) else "\n"
    return text + (end if text and not text.endswith(("\r", "\n")) else "") + assignment + end
