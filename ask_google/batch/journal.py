"""The JSON Lines file that results are appended to as they come, so that a crash loses none."""

import codecs
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ask_google.batch.results import FORMAT, Record, is_record
from ask_google.errors import InputError
from ask_google.render.objects import to_json
from ask_google.system.files import replace_file

_TABLE_FIELD = "table_sha256"
_LINE_STARTS = (b'{"id": ', f'{{"{_TABLE_FIELD}": '.encode())


class Journal(NamedTuple):
    records: list[Record]
    table_digest: str | None = None  # of the table that was last made from it
    is_in_table: bool = False  # no record has come since then
    is_whole: bool = True  # a line can be appended as it stands


class ForeignFileError(InputError):
    """The file is someone's data, and no journal."""


def read_journal(path: Path) -> Journal:
    records: list[Record] = []
    digest, is_in_table, line = None, False, b"\n"
    for number, line in enumerate(_lines(path), 1):
        value = _parsed(line)
        if is_record(value):
            if value.get("format", 1) not in range(1, FORMAT + 1):
                raise InputError(f"{path} was written by a newer ask-google.", "Upgrade, or choose another --output.")
            records.append(value)
            is_in_table = False
        elif isinstance(value, dict) and value.keys() == {_TABLE_FIELD}:
            digest, is_in_table = value[_TABLE_FIELD], True
        # A last line that is whole JSON, but no result, is someone's data and not one that a crash tore.
        elif line.strip() and (value is not None or not _is_torn(line)):
            raise ForeignFileError(
                f"{path} is not the output of a batch (line {number}), so it was left alone.",
                "Choose another --output.",
            )
    return Journal(records, digest, is_in_table, line.endswith(b"\n"))


def write_journal(path: Path, records: Iterable[Record], table_digest: str | None) -> None:
    first = [table_line(table_digest)] if table_digest else []
    replace_file(path, [*first, *map(_line, records)])


def table_line(digest: str) -> bytes:
    return _line({_TABLE_FIELD: digest})


def _line(value: object) -> bytes:
    return f"{to_json(value)}\n".encode()


def _lines(path: Path) -> Iterator[bytes]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        yield from (line.removeprefix(codecs.BOM_UTF8) for line in file)


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode())
    except (ValueError, RecursionError):
        return None


def _is_torn(line: bytes) -> bool:
    return not line.endswith(b"\n") and any(line[: len(start)] == start[: len(line)] for start in _LINE_STARTS)
