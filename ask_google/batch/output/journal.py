"""The JSON Lines file that results are appended to as they come, so that a crash loses none."""

import codecs
import json
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ask_google.batch.output.json_records import FORMAT, JournalEntry, Outcome, is_record, json_line
from ask_google.batch.output.merge import Written
from ask_google.errors import InputError
from ask_google.system.files import replace_file, unused_path

TABLE_FORMAT = 2
_TABLE_FIELD = "table_sha256"
_LINE_STARTS = (b'{"id": ', f'{{"{_TABLE_FIELD}": '.encode())


class TableState(NamedTuple):
    """Of the table that was last written from a journal."""

    digest: str | None  # None once it holds anything of the user's
    written: Written


class Content(NamedTuple):
    entries: list[JournalEntry]
    table: TableState | None = None
    size: int | None = None  # None if no line can be appended to the file as it stands


class ForeignFileError(InputError):
    """The file is someone's data, and no journal."""


class Journal:
    """Holds every result in memory too, so it can put back what an editor or `sed -i` drops in mid-run."""

    def __init__(self, path: Path, content: Content, notify: Callable[[str], None]) -> None:
        self._path, self._notify = path, notify
        self.entries, self.table, self._size = content
        self.has_changed = False

    def append(self, entry: JournalEntry) -> None:
        try:
            self._append_line(entry.line)
        finally:  # if the disk is full, a later write may still succeed
            self.entries.append(entry)
            self.has_changed = True

    def set_table(self, table: TableState) -> None:
        if table != self.table:
            self.table = table
            self.write()

    def forget(self, entries: Container[JournalEntry]) -> None:
        """The file keeps them until `compact`."""
        self.entries, self._size = [each for each in self.entries if each not in entries], None

    def compact(self, kept: Mapping[JournalEntry, int | None]) -> None:
        """Leaves only these entries, under these row numbers."""
        moved = [entry for entry, row in kept.items() if entry.row != row]
        for entry in moved:
            entry.renumber(kept[entry])
        if moved or len(kept) < len(self.entries) or self._size is None:
            self.entries = list(kept)
            self.write()

    def write(self) -> None:
        state = self.table and {_TABLE_FIELD: self.table.digest, "format": TABLE_FORMAT, "written": self.table.written}
        first = [json_line(state)] if state else []
        lines = [*first, *(entry.line for entry in self.entries)]
        self._path.touch()  # so that a new file gets the usual permissions
        replace_file(self._path, lines)
        self._size, self.has_changed = sum(map(len, lines)), True

    def restore(self) -> None:
        """Adopts the lines that someone else has added or edited, and puts back those that are gone."""
        try:
            found = read_journal(self._path, self.entries)
        except ForeignFileError:
            aside = self._path.rename(unused_path(self._path, ".replaced"))
            self._notify(f"{self._path} was replaced while the batch ran. That version is now {aside}.")
            found = Content([])
        unmatched, missing = Counter(map(_identity, found.entries)), []
        for entry in self.entries:
            unmatched[_identity(entry)] -= 1
            if unmatched[_identity(entry)] < 0:
                missing.append(entry)
        self.entries, self._size = found.entries + missing, found.size
        if missing or found.size is None or found.table != self.table:
            self.write()
        if missing:
            self._notify(f"Results that were missing from {self._path} are put back: {len(missing):,}.")

    def _append_line(self, line: bytes) -> None:
        if not self._path.exists() or self._path.stat().st_size != self._size:
            self.restore()
        with self._path.open("ab") as file:  # by name each time, in case it was replaced
            file.write(line)
        self._size = (self._size or 0) + len(line)


def read_journal(path: Path, known: Iterable[JournalEntry] = ()) -> Content:
    """The line of a `known` entry is neither parsed nor stored again."""
    by_line = {entry.line: entry for entry in known}
    entries, table, size, line = [], None, 0, b"\n"
    for number, stored in enumerate(_lines(path), 1):
        size, line = size + len(stored), stored.removeprefix(codecs.BOM_UTF8)
        if entry := by_line.pop(line, None):
            entries.append(entry)
        elif is_record(value := _parsed(line)):
            _check_format(value, FORMAT, path)
            entries.append(JournalEntry(value, line if line.endswith(b"\n") else line + b"\n"))
        elif isinstance(value, dict) and _TABLE_FIELD in value:
            _check_format(value, TABLE_FORMAT, path)
            table = TableState(value[_TABLE_FIELD], value.get("written", {}))
        # A last line that is complete JSON, but no result, is someone's data and not one that a crash tore.
        elif line.strip() and (value is not None or not _is_torn(line)):
            raise ForeignFileError(
                f"{path} is not the output of a batch (line {number}), so it was left alone.",
                "Choose another --output.",
            )
    return Content(entries, table, size if line.endswith(b"\n") and path.exists() else None)


def _check_format(value: Mapping[str, Any], newest: int, path: Path) -> None:
    if value.get("format", 1) not in range(1, newest + 1):
        raise InputError(f"{path} was written by a newer ask-google.", "Upgrade, or choose another --output.")


def _identity(entry: JournalEntry) -> tuple[str, int | None, Outcome]:
    return entry.key, entry.row, entry.status.outcome


def _lines(path: Path) -> Iterator[bytes]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            yield from line.splitlines(keepends=True)  # at a lone CR too, or all of them would be one torn line


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode())
    except (ValueError, RecursionError):
        return None


def _is_torn(line: bytes) -> bool:
    return not line.endswith(b"\n") and any(line[: len(start)] == start[: len(line)] for start in _LINE_STARTS)
