"""The file that `--output` names: what it already answers, and adding to it without losing anything."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import filelock

from ask_google.batch.fingerprint import Fingerprint, differences
from ask_google.batch.journal import ForeignFileError, Journal, read_journal, table_line, write_journal
from ask_google.batch.result_table import ResultTable
from ask_google.batch.results import Matcher, Outcome, Results, outcome
from ask_google.batch.rows import Batch
from ask_google.errors import InputError
from ask_google.safety.scrubbing import Scrubber
from ask_google.system.files import replace_file

_TABLE_SUFFIXES = (".csv", ".tsv")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


class Job(NamedTuple):
    batch: Batch
    options: Fingerprint
    schema: Mapping[str, Any] | None
    scrubber: Scrubber


def output_for(path: Path, job: Job, notify: Callable[[str], None]) -> "LinesOutput":
    suffix = path.suffix.lower()
    if suffix in _TABLE_SUFFIXES:
        return TableOutput(path, job, notify)
    if suffix in _WORKBOOK_SUFFIXES and not _has_content(path):  # one that holds JSON Lines already goes on
        raise InputError(f"A batch cannot write a workbook, such as {path}.", "Name it .csv, which Excel opens.")
    if suffix == ".json" and not _has_content(path):
        notify(f"{path} gets JSON Lines, one object on each line; `jq -s .` makes an array of them.")
    return LinesOutput(path, job)


class LinesOutput:
    """JSON Lines: the output is the journal itself."""

    def __init__(self, path: Path, job: Job, journal_path: Path | None = None) -> None:
        self._path, self._options = path, job.options
        self._journal_path = journal_path or path
        self._matcher = Matcher(job.batch.rows, job.scrubber)
        for each in (path, self._journal_path):
            if each.exists() and not each.is_file():
                raise InputError(f"{each} is not a regular file.", "Name a file, or leave --output out for stdout.")

    def results(self) -> Results:
        """What is there already. This changes nothing."""
        with self._reporting("read"):
            return self._matcher.results(self._earlier().records)

    @contextmanager
    def resuming(self) -> Iterator[tuple[Results, BinaryIO]]:
        """What is there already, and the journal, ready for more."""
        with self._reporting("written"), self._locked():
            results = self._compact_journal(self._earlier(), is_starting=True)
            try:
                with self._journal_path.open("ab") as file:
                    yield results, file
            finally:
                if results.pending:
                    self._compact_journal(read_journal(self._journal_path), is_starting=False)

    def _earlier(self) -> Journal:
        journal = self._load()
        for record in journal.records:
            if outcome(record) is Outcome.ANSWERED and (changes := differences(record.get("options"), self._options)):
                files = " and ".join(dict.fromkeys(str(each) for each in (self._path, self._journal_path)))
                raise InputError(
                    f"{self._path} was answered with other options: {'; '.join(changes)}.",
                    f"Run it as before, or choose another --output. To start again, delete {files}.",
                )
        return journal

    def _load(self) -> Journal:
        return read_journal(self._journal_path)

    def _compact_journal(self, journal: Journal, *, is_starting: bool) -> Results:
        """Leaves one record for each row, under its present number."""
        results = self._matcher.results(journal.records)
        # Failures are about to be asked again. Prose stays until something better has come.
        kept = [record for record in results.records if not (is_starting and outcome(record) is Outcome.FAILED)]
        if kept != journal.records or not journal.is_whole:
            write_journal(self._journal_path, kept, journal.table_digest)
            journal = journal._replace(is_in_table=False)
        self._publish(results, journal)
        return results

    def _publish(self, results: Results, journal: Journal) -> None:
        """The journal is all that there is to write."""

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Two runs at once would pay twice."""
        target = self._journal_path.resolve()
        lock = filelock.FileLock(target.with_name(f".{target.name}.ask-google-lock"), blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            hint = "Wait for it, or choose another --output."
            raise InputError(f"Another batch is writing {self._path}.", hint) from None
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
                f"{self._path} cannot be {action}: {error.strerror}.",
                "Check the path and the disk, and close the file in Excel. A rerun asks only what is left.",
            ) from error


class TableOutput(LinesOutput):
    """CSV or TSV, made from a journal beside it when a run starts and when it ends.

    Answers are never read back from the table, since a spreadsheet changes whatever it saves.
    """

    def __init__(self, path: Path, job: Job, notify: Callable[[str], None]) -> None:
        super().__init__(path, job, path.with_name(f"{path.name}.jsonl"))
        self._table = ResultTable(job.batch, path.suffix.lower(), job.schema, job.scrubber)
        self._notify = notify

    def _load(self) -> Journal:
        journal = read_journal(self._journal_path)
        if not _has_content(self._path):
            # Deleting the output starts again, unless a crash kept some answers from ever reaching it.
            return Journal([], is_whole=False) if journal.is_in_table else journal
        if self._journal_path.exists():
            return journal
        try:  # Batch output 1 was JSON Lines under any name
            return Journal(read_journal(self._path).records, _digest(self._path.read_bytes()), is_whole=False)
        except ForeignFileError:
            raise InputError(
                f"{self._path} exists, and no batch's {self._journal_path.name} is beside it, so it was left alone.",
                "Choose another --output. To resume a batch that has moved, bring both of its files.",
            ) from None

    def _compact_journal(self, journal: Journal, *, is_starting: bool) -> Results:
        if journal.records and not self._journal_path.exists():
            self._notify(f"{self._path} becomes a table. Its JSON Lines move to {self._journal_path}.")
            write_journal(self._journal_path, journal.records, journal.table_digest)
        if not self._journal_path.exists():
            self._journal_path.touch()
        return super()._compact_journal(journal, is_starting=is_starting)

    def _publish(self, results: Results, journal: Journal) -> None:
        table = self._table.render(results.by_row)
        digest, present = _digest(table), self._path.read_bytes() if _has_content(self._path) else b""
        if not present or digest != journal.table_digest:
            if present and present != table and _digest(present) != journal.table_digest:
                self._keep_edited_copy()
            self._path.touch()  # so that a new table gets the usual permissions
            replace_file(self._path, [table])
        if digest != journal.table_digest or not journal.is_in_table:
            with self._journal_path.open("ab") as file:
                file.write(table_line(digest))

    def _keep_edited_copy(self) -> None:
        endings = (f".edited-{number}" if number > 1 else ".edited" for number in count(1))
        names = (self._path.with_stem(self._path.stem + ending) for ending in endings)
        copy = next(name for name in names if not name.exists())
        shutil.copy2(self._path, copy)
        self._notify(f"{self._path} has changed since the last run, so that version is kept as {copy}.")


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
