"""The output file of a batch: which rows it already answers, and appending to it safely."""

import codecs
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import filelock

from ask_google.errors import InputError
from ask_google.safety.scrubbing import Scrubber
from ask_google.system.files import replace_file
from ask_google.workflows.batch.rows import Row

LINE_START = b'{"id": '


class Leftovers(NamedTuple):
    pending: list[tuple[int, Row]]  # with each row's number, from 1
    stale_lines: set[int]  # failures that are about to be asked again, and a line that a crash tore
    unsourced: int  # rows already answered, but without sources
    ends_in_newline: bool = True


def _key(row_id: Any, question: Any) -> str:
    return json.dumps([row_id, question])


def leftovers(path: Path | None, rows: list[Row], scrubber: Scrubber) -> Leftovers:
    answered: Counter[str] = Counter()
    keys = [_key(*scrubber.json(list(row))) for row in rows]
    wanted = set(keys)
    stale, unsourced, line = set(), 0, b"\n"
    for number, line in enumerate(_lines(path) if path else ()):
        record = _record(line)
        if record is None:
            is_torn = not line.endswith(b"\n") and line[: len(LINE_START)] == LINE_START[: len(line)]
            # A first line that is whole JSON, but no result, is someone's data and not our torn line.
            if line.strip() and (not is_torn or _is_json(line)):
                raise InputError(
                    f"{path} is not the output of a batch (line {number + 1}), so it was left alone.",
                    "Choose another --output.",
                )
            stale.add(number)
        elif (key := _key(record["id"], record["question"])) in wanted:
            if "error" in record:
                stale.add(number)
            else:
                answered[key] += 1
                unsourced += not record.get("sources")
    pending = []
    for number, (row, key) in enumerate(zip(rows, keys, strict=True), 1):
        answered[key] -= 1
        if answered[key] < 0:
            pending.append((number, row))
    return Leftovers(pending, stale, unsourced, line.endswith(b"\n"))


@contextmanager
def resuming(path: Path, rows: list[Row], scrubber: Scrubber) -> Iterator[tuple[Leftovers, BinaryIO]]:
    """What is left to ask, and the file ready for its results. Two runs at once would pay twice."""
    _require_regular(path)
    target = path.resolve()
    lock = filelock.FileLock(target.with_name(f".{target.name}.ask-google-lock"), blocking=False)
    try:
        with lock:
            try:
                left = leftovers(path, rows, scrubber)
                if left.stale_lines or not left.ends_in_newline:
                    kept = (line for number, line in enumerate(_lines(path)) if number not in left.stale_lines)
                    replace_file(path, (line.rstrip(b"\r\n") + b"\n" for line in kept))
                with path.open("ab") as file:
                    yield left, file
            finally:
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
    except filelock.Timeout:
        raise InputError(f"Another batch is writing {path}.", "Wait for it, or choose another --output.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.", "Check the path and the disk.") from error


def _require_regular(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file.", "Name a file, or leave --output out for stdout.")


def _lines(path: Path) -> Iterator[bytes]:
    _require_regular(path)
    with suppress(FileNotFoundError), path.open("rb") as file:
        yield from (line.removeprefix(codecs.BOM_UTF8) for line in file)


def _record(line: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, TypeError, LookupError):
        record: dict[str, Any] = json.loads(line)
        if {"id", "question"} <= set(record) and ("grounding_status" in record or "category" in record["error"]):
            return record
    return None


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
