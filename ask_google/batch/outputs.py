"""The file that `--output` names: what it already answers, and adding to it without losing anything."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol

import filelock

from ask_google.batch.fingerprint import differences
from ask_google.batch.job import Job
from ask_google.batch.journal import Content, ForeignFileError, Journal, read_journal, unused_name
from ask_google.batch.records import Entry, Outcome, Record
from ask_google.batch.result_table import ResultTable
from ask_google.batch.results import Matcher, Results
from ask_google.errors import InputError
from ask_google.system.files import check_replaceable, replace_file

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


class TableWriter(Protocol):
    def write(self, file: IO[bytes], records: Iterable[Record | None]) -> None:
        """`records` has one for each row of the batch, parsed as it is read. The same records give the same bytes."""


_TABLE_WRITERS: dict[str, Callable[[Job], TableWriter]] = {".csv": ResultTable, ".tsv": partial(ResultTable, tabs=True)}


def output_for(path: Path, job: Job, notify: Callable[[str], None]) -> "LinesOutput":
    suffix = path.suffix.lower()
    if suffix in _TABLE_WRITERS:
        return TableOutput(path, job, notify, _TABLE_WRITERS[suffix](job))
    if suffix in _WORKBOOK_SUFFIXES and not _has_content(path):  # one that holds JSON Lines already goes on
        raise InputError(f"A batch cannot write a workbook, such as {path}.", "Name it .csv, which Excel opens.")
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
        for each in (path, self._journal_path):
            if os.path.exists(each) and not each.is_file():  # noqa: PTH110 (pathlib raises for a long name)
                raise InputError(f"{each} is not a regular file.", "Name a file, or leave --output out for stdout.")

    @contextmanager
    def opened(self, *, read_only: bool) -> Iterator[Results]:
        """What is there already. Nothing changes until `writing`."""
        with self._reporting("read" if read_only else "written"), nullcontext() if read_only else self._locked():
            self.journal = Journal(self._journal_path, self._read(), self._notify)
            self._compare_options()
            yield self._matcher.results(self.journal.entries)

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

    def _write_table(self, by_row: Mapping[int, Entry]) -> None:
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
    """A table, made from a journal beside it when a run starts and when it ends.

    Answers are never read back from the table, since a spreadsheet changes whatever it saves.
    """

    def __init__(self, path: Path, job: Job, notify: Callable[[str], None], writer: TableWriter) -> None:
        super().__init__(path, job, notify, path.with_name(f"{path.name}.jsonl"))
        self._writer = writer

    def _read(self) -> Content:
        if self._journal_path.exists() or not _has_content(self.path):
            return super()._read()
        try:  # Batch output 1 was JSON Lines under any name
            return Content(read_journal(self.path).entries, _file_digest(self.path))
        except ForeignFileError:
            raise InputError(
                f"{self.path} exists, and no batch's {self._journal_path.name} is beside it, so it was left alone.",
                "Choose another --output. To resume a batch that has moved, bring both of its files.",
            ) from None

    def _adding_hint(self) -> str:
        larger = unused_name(self.path, "more")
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

    def _write_table(self, by_row: Mapping[int, Entry]) -> None:
        entries = (by_row.get(row.number) for row in self._job.batch.rows)
        with tempfile.TemporaryFile(dir=self._journal_path.parent) as table:
            self._writer.write(table, (entry.record() if entry else None for entry in entries))
            digest, last_written = _digest(table), self.journal.table_digest
            present = _file_digest(self.path) if _has_content(self.path) else None
            if not present or digest != last_written:
                if present not in (None, digest, last_written):
                    copy = shutil.copy2(self.path, unused_name(self.path, "edited"))
                    self._notify(f"{self.path} has changed since the last run, so that version is kept as {copy}.")
                self.path.touch()  # so that a new table gets the usual permissions
                table.seek(0)
                replace_file(self.path, table)
        self.journal.set_table_digest(digest)


def _has_content(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return _digest(file)


def _digest(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
