"""The JSON Lines file that results are appended to as they come, so that a crash loses none."""

import codecs
import json
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ask_google.batch.output.json_records import FORMAT, JournalEntry, Outcome, is_record, json_line
from ask_google.batch.output.merge import Written
from ask_google.errors import InputError
from ask_google.system.files import replace_file, unused_path

TABLE_FORMAT = 3
_TABLE_FIELD = "table_sha256"
# Every line that we write begins with one of these.
_LINE_STARTS = (b'{"id": ', f'{{"{_TABLE_FIELD}": '.encode())


@dataclass(frozen=True)
class TableState:
    """What the first line of a table's journal says about the table that was last written from it."""

    digest: str | None = None  # of the file, or None once it holds anything of the user's
    written: Written = field(default_factory=dict)  # what we have put in each row's cells
    input_digests: Mapping[str, str] = field(default_factory=dict)  # of each row that the input had, by its key
    cleared_keys: list[str] = field(default_factory=list)  # of the cleared rows that still await a new answer
    run_digest: str | None = None  # of the table and of all that it was written from

    @classmethod
    def from_json(cls, line: Mapping[str, Any]) -> "TableState":
        written = line.get("written", {})
        # In Batch table 2 all rows came from the input, and their digests are among the written ones. The keys with a
        # dot are those of the Evidence sheet.
        rows_of_format_2 = {key: digests for key, digests in written.items() if "." not in key}
        return cls(
            digest=line[_TABLE_FIELD],
            written=written,
            input_digests=dict(line.get("input_rows", rows_of_format_2)),
            cleared_keys=list(line.get("cleared", [])),
            run_digest=line.get("run_sha256"),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            _TABLE_FIELD: self.digest,
            "format": TABLE_FORMAT,
            "run_sha256": self.run_digest,
            "input_rows": self.input_digests,
            "cleared": self.cleared_keys,
            "written": self.written,
        }


class JournalContent(NamedTuple):
    """What a journal's file holds."""

    entries: list[JournalEntry]
    table: TableState | None = None
    size: int | None = None  # in bytes, or None if no line can be appended to the file as it stands


class ForeignFileError(InputError):
    """The file is someone's data, and not a journal."""


class Journal:
    """The file of a batch's results.

    It holds them all in memory too, so that it can put back any that an editor or `sed -i` drops during a run.
    """

    def __init__(self, path: Path, content: JournalContent, notify: Callable[[str], None]) -> None:
        self._path = path
        self._notify = notify
        self._size = content.size
        self.entries = content.entries
        self.table = content.table
        self.has_changed = False

    def append(self, entry: JournalEntry) -> None:
        """Add an entry, and write it to the file at once."""
        try:
            self._append_line(entry.line)
        finally:  # If the disk is full, a later write may still succeed.
            self.entries.append(entry)
            self.has_changed = True

    def set_table(self, table: TableState) -> None:
        """Store the state of the table in the file's first line."""
        if table != self.table:
            self.table = table
            self.write()

    def remember(self, entry: JournalEntry) -> None:
        """Add an entry. The file lacks it until `compact` is called."""
        self.entries.append(entry)
        self._size = None

    def forget(self, entries: Container[JournalEntry]) -> None:
        """Drop some entries. The file keeps them until `compact` is called."""
        self.entries = [entry for entry in self.entries if entry not in entries]
        self._size = None

    def compact(self, row_numbers: Mapping[JournalEntry, int | None]) -> None:
        """Leave only these entries, under these row numbers."""
        moved_entries = [entry for entry, row in row_numbers.items() if entry.row != row]
        for entry in moved_entries:
            entry.renumber(row_numbers[entry])
        drops_entries = len(row_numbers) < len(self.entries)
        if moved_entries or drops_entries or self._size is None:
            self.entries = list(row_numbers)
            self.write()

    def write(self) -> None:
        """Replace the file with all that the journal holds."""
        lines = [entry.line for entry in self.entries]
        if self.table:
            lines.insert(0, json_line(self.table.to_json()))
        self._path.touch()  # A new file gets the usual permissions this way, rather than private ones.
        replace_file(self._path, lines)
        self._size = sum(len(line) for line in lines)
        self.has_changed = True

    def restore(self) -> None:
        """Adopt the lines that someone else has added or edited, and put back those that are gone."""
        try:
            on_disk = read_journal(self._path, self.entries)
        except ForeignFileError:
            aside = self._path.rename(unused_path(self._path, ".replaced"))
            self._notify(f"{self._path} was replaced while the batch ran. That version is now {aside}.")
            on_disk = JournalContent([])
        missing = _missing_entries(self.entries, on_disk.entries)
        self.entries = on_disk.entries + missing
        self._size = on_disk.size
        if missing or on_disk.size is None or on_disk.table != self.table:
            self.write()
        if missing:
            self._notify(f"Results that were missing from {self._path} are put back: {len(missing):,}.")

    def _append_line(self, line: bytes) -> None:
        is_as_we_left_it = self._path.exists() and self._path.stat().st_size == self._size
        if not is_as_we_left_it:
            self.restore()
        # It is opened by name each time, in case it was replaced.
        with self._path.open("ab") as file:
            file.write(line)
            self._size = file.tell()


def read_journal(path: Path, known: Iterable[JournalEntry] = ()) -> JournalContent:
    """Read a journal, which may be missing. The line of a `known` entry is neither parsed nor stored again."""
    known_by_line = {entry.line: entry for entry in known}
    entries = []
    table = None
    size = 0
    ends_in_newline = True
    for number, stored_line in enumerate(_lines(path), 1):
        size += len(stored_line)
        line = stored_line.removeprefix(codecs.BOM_UTF8)
        ends_in_newline = line.endswith(b"\n")
        if line in known_by_line:
            entries.append(known_by_line.pop(line))
            continue
        value = _parsed(line)
        if is_record(value):
            _check_format(value, FORMAT, path)
            with _reporting_damage(path, number):
                entries.append(JournalEntry(value, line if ends_in_newline else line + b"\n"))
        elif isinstance(value, dict) and _TABLE_FIELD in value:
            _check_format(value, TABLE_FORMAT, path)
            with _reporting_damage(path, number):
                table = TableState.from_json(value)
        elif line.strip() and not _is_torn(line):
            raise ForeignFileError(
                f"{path} is not the output of a batch (line {number}), so it was left alone.",
                "Choose another --output.",
            )
    can_append = ends_in_newline and path.exists()
    return JournalContent(entries, table, size if can_append else None)


def _check_format(value: Mapping[str, Any], newest: int, path: Path) -> None:
    if value.get("format", 1) not in range(1, newest + 1):
        raise InputError(f"{path} was written by a newer ask-google.", "Upgrade, or choose another --output.")


@contextmanager
def _reporting_damage(path: Path, line_number: int) -> Iterator[None]:
    """Name the line whose fields are not of the kind that we wrote, as after an edit by hand."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ForeignFileError(
            f"Line {line_number} of {path} has been changed too much to be read, so the file was left alone.",
            "Undo that, delete the line, or choose another --output.",
        ) from error


def _missing_entries(expected: list[JournalEntry], present: list[JournalEntry]) -> list[JournalEntry]:
    """Return the expected entries that have no counterpart among the present ones, whose text may be edited."""
    counterparts = Counter(_match_key(entry) for entry in present)
    missing = []
    for entry in expected:
        if counterparts[_match_key(entry)]:
            counterparts[_match_key(entry)] -= 1
        else:
            missing.append(entry)
    return missing


def _match_key(entry: JournalEntry) -> tuple[str, int | None, Outcome]:
    return entry.identity, entry.row, entry.status.outcome


def _lines(path: Path) -> Iterator[bytes]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            # This splits at a lone CR too. Otherwise a file with such line endings would be one torn line.
            yield from line.splitlines(keepends=True)


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode())
    except (ValueError, RecursionError):
        return None


def _is_torn(line: bytes) -> bool:
    """Return whether this is a last line that a crash cut short. One that is complete JSON is someone's data."""
    if line.endswith(b"\n") or _parsed(line) is not None:
        return False
    return any(line.startswith(start) or start.startswith(line) for start in _LINE_STARTS)
