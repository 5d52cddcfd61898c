"""The file that `--output` names: what it already answers, and adding to it without losing anything."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, Protocol

import filelock

from ask_google.batch.fingerprint import differences
from ask_google.batch.job import Job
from ask_google.batch.output.csv_writer import ResultTable
from ask_google.batch.output.journal import Content, ForeignFileError, Journal, TableState, read_journal
from ask_google.batch.output.json_records import JournalEntry, Outcome, Record
from ask_google.batch.output.matching import MatchedResults, Matcher
from ask_google.batch.output.merge import Written
from ask_google.batch.output.saved_table import ResultMerge, Review
from ask_google.errors import InputError
from ask_google.system.files import check_replaceable, replace_file, unused_path

_DOCUMENT_SUFFIXES = (
    ".xls",
    ".xlsb",
    ".xltx",
    ".ods",
    ".numbers",
    ".doc",
    ".docx",
    ".odt",
    ".pdf",
    ".html",
    ".parquet",
)


class TableWriter(Protocol):
    """Begins a table, or continues the one that the user has edited."""

    merge: ResultMerge
    written: Written  # after `write`
    notices: list[str]

    def write(self, file: IO[bytes], records: Iterable[Record | None]) -> bool:
        """Returns whether a cell changed. `records` has one for each row, and the same ones give the same bytes."""


OpenTable = Callable[[Job, Path, bool, Written], TableWriter]


def _open_workbook(job: Job, path: Path, is_edited: bool, written: Written) -> TableWriter:
    from ask_google.batch.output.workbook_writer import ResultWorkbook

    return ResultWorkbook(job, path, is_edited, written)


_TABLE_WRITERS: dict[str, OpenTable] = {
    ".csv": ResultTable,
    ".tsv": ResultTable,
    ".xlsx": _open_workbook,
    ".xlsm": _open_workbook,
}


def output_for(path: Path, job: Job, notify: Callable[[str], None]) -> "LinesOutput":
    suffix = path.suffix.lower()
    if suffix in _TABLE_WRITERS:
        return TableOutput(path, job, notify, _TABLE_WRITERS[suffix])
    if suffix in _DOCUMENT_SUFFIXES and not _has_content(path):  # one that holds JSON Lines already goes on
        raise InputError(f"A batch cannot write a {suffix} file.", "End --output in .xlsx, .csv, .tsv or .jsonl.")
    if suffix == ".json" and not _has_content(path):
        notify(f"{path} gets JSON Lines, one object on each line; `jq -s .` makes an array of them.")
    return LinesOutput(path, job, notify)


class LinesOutput:
    """JSON Lines: the output is the journal itself."""

    def __init__(self, path: Path, job: Job, notify: Callable[[str], None], journal_path: Path | None = None) -> None:
        self.path, self._job, self._notify = path, job, notify
        self._journal_path = journal_path or path
        self._matcher = Matcher(job.batch.rows, job.scrubber)
        self.journal = Journal(self._journal_path, Content([]), notify)
        self.unverified_options: list[str] = []
        self.review = Review()
        self.row_numbers: dict[int, int] | None = None  # in a table, by `Row.sheet_row`
        for each in (path, self._journal_path):
            if os.path.exists(each) and not each.is_file():  # noqa: PTH110 (pathlib raises for a long name)
                raise InputError(f"{each} is not a regular file.", "Name a file, or leave --output out for stdout.")

    @contextmanager
    def opened(self, *, read_only: bool) -> Iterator[MatchedResults]:
        """What is there already. Nothing changes until `writing`."""
        with self._reporting("read" if read_only else "written"), nullcontext() if read_only else self._locked():
            self.journal = Journal(self._journal_path, self._read(), self._notify)
            self._compare_options()
            yield self._earlier_results()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Brings the output up to date before the block adds to the journal, and after it, however it ends."""
        self._save()
        self.journal.has_changed = False
        try:
            yield
        finally:
            if self.journal.has_changed:
                self.journal.restore()
                self._save()

    def _read(self) -> Content:
        return read_journal(self._journal_path)

    def _earlier_results(self) -> MatchedResults:
        return self._matcher.results(self.journal.entries)

    def _compare_options(self) -> None:
        answered = (entry for entry in self.journal.entries if entry.status.outcome is Outcome.ANSWERED)
        samples = {entry.options_key: entry for entry in answered}.values()
        compared = [differences(entry.record(), self._job.options) for entry in samples]
        if changes := next((each.changes for each in compared if each.changes), None):
            files = " and ".join(dict.fromkeys(str(each) for each in (self.path, self._journal_path)))
            raise InputError(
                f"{self.path} was answered with other options: {'; '.join(changes)}.",
                f"Run it as before, or choose another --output. {self._adding_hint()}To start again, delete {files}.",
            )
        if all(each.unverified for each in compared):  # otherwise a run with these very options has continued it
            self.unverified_options = list(dict.fromkeys(label for each in compared for label in each.unverified))

    def _adding_hint(self) -> str:
        return ""

    def _save(self) -> None:
        results = self._matcher.results(self.journal.entries)
        self.journal.compact(results.kept)
        self._write_table(results.by_row)

    def _write_table(self, by_row: Mapping[int, JournalEntry]) -> None:
        """The journal is all that there is to write."""

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Two runs at once would pay twice."""
        target = self._journal_path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        check_replaceable(target)  # on Windows, a lock that cannot be made looks like one that is held
        lock = filelock.FileLock(target.with_name(f".{target.name}.ask-google-lock"), blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            hint = "Wait for it, or choose another --output."
            raise InputError(f"Another batch is writing {self.path}.", hint) from None
        try:
            yield
        finally:
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be {action}: {error.strerror}.",
                "Check the path and the disk, and close the file in Excel. A rerun asks only what is left.",
            ) from error


class TableOutput(LinesOutput):
    """A table, brought up to date from a journal beside it when a run starts and when it ends.

    It is made anew from the input until the user saves it. From then on only the cells that we wrote are changed.
    """

    def __init__(self, path: Path, job: Job, notify: Callable[[str], None], open_table: OpenTable) -> None:
        super().__init__(path, job, notify, path.with_name(f"{path.name}.jsonl"))
        self._open_table, self._told = open_table, set[str]()

    def _read(self) -> Content:
        if self._journal_path.exists() or not _has_content(self.path):
            return super()._read()
        try:  # Batch output 1 was JSON Lines under any name
            return Content(read_journal(self.path).entries, TableState(_file_digest(self.path), {}))
        except ForeignFileError:
            raise InputError(
                f"{self.path} exists, and no batch's {self._journal_path.name} is beside it, so it was left alone.",
                "Choose another --output. To resume a batch that has moved, bring both of its files.",
            ) from None

    def _earlier_results(self) -> MatchedResults:
        results, table = super()._earlier_results(), self._opened_table()
        if table.merge.is_new:
            return results
        self.review = table.merge.review(self._records(results.by_row))
        if cleared := {results.by_row[number] for number in self.review.cleared}:
            self.journal.forget(cleared)
            results = super()._earlier_results()
        return results._replace(pending=[row for row in results.pending if row.number not in self.review.withheld])

    def _opened_table(self) -> TableWriter:
        digest, written = self.journal.table or (None, {})
        is_edited = _file_digest(self.path) not in (None, digest)
        return self._open_table(self._job, self.path, is_edited, written)

    def _records(self, by_row: Mapping[int, JournalEntry]) -> Iterator[Record | None]:
        return (entry.record() if (entry := by_row.get(row.number)) else None for row in self._job.batch.rows)

    def _adding_hint(self) -> str:
        larger = unused_path(self.path, ".more")
        return (
            f'To add a field to the finished table, use it as the input: --batch "{self.path}" -o "{larger}", '
            "with only the new field in --schema. "
        )

    def _save(self) -> None:
        if self.journal.entries and not self._journal_path.exists():
            self._notify(f"{self.path} becomes a table. Its JSON Lines move to {self._journal_path}.")
        elif self.journal.entries and not _has_content(self.path):
            self._notify(
                f"{self.path} is made again from the results in {self._journal_path}. To start again, delete both."
            )
        super()._save()

    def _write_table(self, by_row: Mapping[int, JournalEntry]) -> None:
        present = _file_digest(self.path)
        table, earlier = self._opened_table(), self.journal.table or TableState(None, {})
        with tempfile.TemporaryFile(dir=self._journal_path.parent) as file:
            has_changed = table.write(file, self._records(by_row))
            if _file_digest(self.path) != present:  # the user saved it meanwhile
                self._write_table(by_row)
                return
            digest = _digest(file) if table.merge.is_new else None
            if has_changed and not (digest and digest == present):
                self.path.touch()  # so that a new table gets the usual permissions
                file.seek(0)
                replace_file(self.path, file)
        places = zip(self._job.batch.rows, map(table.merge.places.get, table.merge.keys), strict=True)
        self.row_numbers = {row.sheet_row: number for row, number in places if number}
        self.journal.set_table(TableState(digest, table.written if digest else earlier.written | table.written))
        for notice in sorted(set(table.notices) - self._told):
            self._notify(notice)
        self._told.update(table.notices)


def _has_content(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113


def _file_digest(path: Path) -> str | None:
    if not _has_content(path):
        return None
    with path.open("rb") as file:
        return _digest(file)


def _digest(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
