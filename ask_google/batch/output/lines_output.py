"""Opens an output in JSON Lines, finds the rows that it already answers, and adds to it without losing anything."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from ask_google.batch.fingerprint import differences
from ask_google.batch.job import Job
from ask_google.batch.output.journal import Journal, JournalContent, read_journal
from ask_google.batch.output.json_records import question_in
from ask_google.batch.output.matching import MatchedResults, match_results, with_answered_footnotes
from ask_google.batch.output.review import Review
from ask_google.errors import InputError
from ask_google.system.files import check_replaceable, real_path, remove_leftovers

_LONGEST_SHOWN_QUESTION = 300


class LinesOutput:
    """An output that is the journal itself. It is also the base of `TableOutput`, which adds a table to the journal.

    Enter `opened` to lock and read it, and then `writing` inside that to add results.
    """

    def __init__(self, path: Path, job: Job, notify: Callable[[str], None], journal_path: Path | None = None) -> None:
        self.path = path
        self._journal_path = journal_path or path
        self._files = [path, journal_path] if journal_path else [path]
        self._job = job
        self._notify = notify
        self.journal = Journal(self._journal_path, JournalContent([]), notify)
        self.unverified_options: list[str] = []  # those that cannot be compared with another version's record of them
        self.review = Review()  # what the user has done to the output, if it is a saved table
        self.hidden_rows = job.batch.table.hidden_rows  # by `Row.sheet_row`
        self.row_numbers: dict[int, int] | None = None  # where each `Row.number` is, if the output is a table
        for file in self._files:
            if os.path.exists(file) and not file.is_file():  # noqa: PTH110 (pathlib raises for a long name)
                raise InputError(f"{file} is not a regular file.", "Name a file, or leave --output out for stdout.")

    @contextmanager
    def opened(self, *, read_only: bool) -> Iterator[MatchedResults]:
        """Yield the rows with their earlier results. No file changes until `writing`."""
        with self._reporting_file_errors("read" if read_only else "written"), ExitStack() as stack:
            for file in self._files:
                real_path(file)  # This refuses a loop of symlinks before any file is made.
            if not read_only:
                stack.enter_context(self._locked())
            self.journal = Journal(self._journal_path, self._read(), self._notify)
            self._compare_options()
            self._include_answered_footnotes()
            yield self._earlier_results()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Bring the output up to date before the block adds to the journal, and after it, however it ends."""
        self._save()
        self.journal.has_changed = False
        try:
            yield
        finally:
            if self.journal.has_changed:
                self.journal.restore()
                self._save()

    def _read(self) -> JournalContent:
        return read_journal(self._journal_path)

    def _include_answered_footnotes(self) -> None:
        batch = self._job.batch
        rows = with_answered_footnotes(batch.rows, self.journal.entries, self._job.scrubber)
        self._job = self._job._replace(batch=batch._replace(rows=rows))

    def _earlier_results(self) -> MatchedResults:
        return match_results(self._job.batch.rows, self.journal.entries, self._job.scrubber)

    def _save(self) -> None:
        self.journal.compact(self._earlier_results().retained)

    def _compare_options(self) -> None:
        """Refuse to add answers to ones that were asked with other options."""
        samples = {entry.options_key: entry for entry in self.journal.entries if entry.is_answer}
        comparisons = [differences(entry.record(), self._job.options) for entry in samples.values()]
        for entry, comparison in zip(samples.values(), comparisons, strict=True):
            if comparison.changes:
                # Only a digest of the template is stored, so a row's question has to show what it was.
                question = self._job.scrubber.line(question_in(entry.identity), _LONGEST_SHOWN_QUESTION)
                raise InputError(
                    f"{self.path} was answered with other options: {'; '.join(comparison.changes)}. "
                    f"One of its questions was “{question}”",
                    self._other_options_hint(),
                )
        # If any answer has exactly these options, the user has already continued the batch with them.
        if all(comparison.unverified for comparison in comparisons):
            labels = [label for comparison in comparisons for label in comparison.unverified]
            self.unverified_options = list(dict.fromkeys(labels))

    def _other_options_hint(self) -> str:
        return f"Run it as before, or choose another --output. To start again, delete {self.path}."

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep out a second run on the same output, which would pay for the same rows."""
        target = real_path(self._journal_path)
        target.parent.mkdir(parents=True, exist_ok=True)
        check_replaceable(target)  # On Windows, a lock that cannot be made looks like one that is held.
        lock = filelock.FileLock(target.with_name(f".{target.name}.ask-google-lock"), blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            hint = "Wait for it, or choose another --output."
            raise InputError(f"Another batch is writing {self.path}.", hint) from None
        try:
            # A killed run may have left a half-written copy, and this one may have nothing to write.
            for file in self._files:
                remove_leftovers(file)
            yield
        finally:
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

    @contextmanager
    def _reporting_file_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be {action}: {error.strerror}.",
                "Check the path and the disk, and close the file in Excel. A rerun asks only what is left.",
            ) from error


def has_content(path: Path) -> bool:
    """Return whether the path is a file that is not empty."""
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113 (pathlib raises for a long name)
