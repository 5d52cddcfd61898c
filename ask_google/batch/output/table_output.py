"""An output that is a table, with its journal beside it."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from ask_google.batch.job import Job
from ask_google.batch.output.journal import ForeignFileError, JournalContent, TableState, read_journal
from ask_google.batch.output.json_records import JournalEntry, Record, identity_of, shared_record
from ask_google.batch.output.lines_output import LinesOutput, has_content
from ask_google.batch.output.matching import MatchedResults, match_results
from ask_google.batch.output.merge import Written
from ask_google.batch.output.planner import plan_rows
from ask_google.batch.output.result_merge import Records, ResultMerge
from ask_google.batch.output.review import review_table
from ask_google.errors import InputError
from ask_google.system.files import replace_file, unused_path


class TableWriter(Protocol):
    """Begins a table in some format, or continues the one that the user has saved. It can write once."""

    merge: ResultMerge
    written: Written  # complete after `write`
    notices: list[str]

    def write(self, file: IO[bytes], records: Records) -> bool:
        """Write the table, and return whether a cell changed. The same records give the same bytes."""


# Takes the job, the table's path, whether the user has saved the table, and what we have written in it.
OpenWriter = Callable[[Job, Path, bool, Written], TableWriter]


class _OpenTable(NamedTuple):
    """A table whose rows are planned, and which is ready to be written."""

    writer: TableWriter
    file_digest: str | None  # when it was read, or None if there was no file


class TableOutput(LinesOutput):
    """A table that is brought up to date from its journal when a run starts and when it ends.

    It is made anew from the input until the user saves it. From then on only the cells that we wrote are changed.
    """

    def __init__(self, path: Path, job: Job, notify: Callable[[str], None], open_writer: OpenWriter) -> None:
        super().__init__(path, job, notify, path.with_name(f"{path.name}.jsonl"))
        self._open_writer = open_writer
        self._unwritten_table: _OpenTable | None = None
        self._row_keys: dict[int, str] = {}  # by `Row.number`, as the run began
        self._cleared_keys: set[str] = set()
        self._given_notices: set[str] = set()

    @property
    def _state(self) -> TableState:
        return self.journal.table or TableState()

    def _read(self) -> JournalContent:
        if self._journal_path.exists() or not has_content(self.path):
            return super()._read()
        try:  # Batch output 1 was JSON Lines under any name.
            return JournalContent(read_journal(self.path).entries, TableState(_file_digest(self.path)))
        except ForeignFileError:
            raise InputError(
                f"{self.path} exists, and no batch's {self._journal_path.name} is beside it, so it was left alone.",
                "Choose another --output. To resume a batch that has moved, bring both of its files.",
            ) from None

    def _earlier_results(self) -> MatchedResults:
        self._unwritten_table = self._open_table()
        merge = self._unwritten_table.writer.merge
        self._row_keys = {planned.row.number: planned.key for planned in merge.plan.rows}
        results = self._match(merge)
        self._give_notices(self._unwritten_table.writer)
        if merge.is_new:
            return results
        return self._with_users_changes(merge, results)

    def _with_users_changes(self, merge: ResultMerge, results: MatchedResults) -> MatchedResults:
        """Review a saved table. Return the results with its cleared rows pending, and its filled-in rows not."""
        self.hidden_rows = [merge.moved(number) for number in merge.sheet.hidden_rows]
        answered = {entry.identity for entry in self.journal.entries if entry.is_answer}
        deleted = [row for row in merge.plan.deleted if not row.skip_reason and identity_of(row) not in answered]
        self.review = review_table(merge, _records(results), len(deleted))

        # A row stays cleared until it is answered, or a later run would fill it from a row that asks the same.
        pending_keys = {self._row_keys[row.number] for row in results.pending}
        self._cleared_keys = pending_keys.intersection(self._state.cleared_keys)
        if self.review.cleared:
            self._cleared_keys.update(self._row_keys[number] for number in self.review.cleared)
            self._forget_cleared_answers(results)
            results = self._match(merge)

        pending = [row for row in results.pending if row.number not in self.review.filled_in]
        cleared = frozenset(row.number for row in pending if self._row_keys[row.number] in self._cleared_keys)
        return results._replace(pending=pending, cleared=cleared)

    def _forget_cleared_answers(self, results: MatchedResults) -> None:
        answers = {results.by_row[number] for number in self.review.cleared}
        # The answer of a deleted row with the same question would otherwise take the place of the cleared one.
        identities = {entry.identity for entry in answers}
        for entry, number in results.retained.items():
            if number is None and entry.identity in identities:
                answers.add(entry)
        self.journal.forget(answers)

    def _open_table(self) -> _OpenTable:
        state = self._state
        file_digest = _file_digest(self.path)
        is_saved_by_user = file_digest is not None and file_digest != state.digest
        writer = self._open_writer(self._job, self.path, is_saved_by_user, state.written)
        writer.merge.place_rows(plan_rows(self._job, writer.merge, self.journal.entries, state))
        if not writer.merge.is_new:
            self._give_copied_rows_their_answers(writer.merge)
        return _OpenTable(writer, file_digest)

    def _give_copied_rows_their_answers(self, merge: ResultMerge) -> None:
        """Record the answer of each row that shows one under another id or a second time, so that it is not asked."""
        by_row = self._match(merge).by_row
        for planned in merge.plan.rows:
            shown = planned.saved.answer if planned.saved else None
            matched = by_row.get(planned.row.number)
            if shown is None or planned.row.skip_reason:
                continue
            is_in_journal = matched is not None and matched.stamp == shown.stamp
            if is_in_journal:
                continue
            record = shown.record()
            if record["question"] == planned.row.question:
                self.journal.remember(JournalEntry(shared_record(record, planned.row, self._job.scrubber)))

    def _match(self, merge: ResultMerge) -> MatchedResults:
        """Pair the planned rows with the journal's results."""
        rows = []
        stamps = {}
        for planned in merge.plan.rows:
            row = planned.row
            if not merge.is_new:  # Messages name a saved table's rows as the table numbers them.
                row = row._replace(sheet_row=merge.row_numbers[planned.key])
            rows.append(row)
            # A cleared row still has its stamp, by which it could take the answer of a row that shared it.
            if planned.saved and planned.saved.stamp and planned.key not in self._cleared_keys:
                stamps[row.number] = planned.saved.stamp
        return match_results(rows, self.journal.entries, self._job.scrubber, stamps)

    def _other_options_hint(self) -> str:
        larger = unused_path(self.path, ".more")
        return (
            "Run it as before, or choose another --output. "
            f'To add a field to the finished table, use it as the input: --batch "{self.path}" -o "{larger}", '
            f"with only the new field in --schema. To start again, delete {self.path} and {self._journal_path}; "
            "the edits that you made in the table go with them."
        )

    def _save(self) -> None:
        """Write the table, starting over if the user saves it in the meantime."""
        if self.journal.entries and not self._journal_path.exists():
            self._notify(f"{self.path} becomes a table. Its JSON Lines move to {self._journal_path}.")
        elif self.journal.entries and not has_content(self.path):
            self._notify(
                f"{self.path} is made again from the results in {self._journal_path}. To start again, delete both."
            )
        table = self._unwritten_table or self._open_table()
        self._unwritten_table = None
        while not self._try_to_write(table):
            table = self._open_table()
        numbers_by_key = table.writer.merge.row_numbers
        self.row_numbers = {
            number: numbers_by_key[key] for number, key in self._row_keys.items() if key in numbers_by_key
        }
        self._give_notices(table.writer)

    def _try_to_write(self, table: _OpenTable) -> bool:
        """Bring both files up to date. Return False if the user has saved the table since it was read."""
        writer = table.writer
        results = self._match(writer.merge)
        self.journal.compact(results.retained)
        if self._run_digest(table.file_digest) == self._state.run_digest:
            return True  # Building a large workbook only to find it unchanged would take seconds.

        file_digest = table.file_digest
        with tempfile.TemporaryFile(dir=self._journal_path.parent) as file:
            has_changed = writer.write(file, _records(results))
            if _file_digest(self.path) != table.file_digest:
                return False
            if has_changed:
                file_digest = _digest(file)
            if file_digest != table.file_digest:
                self.path.touch()  # A new table gets the usual permissions this way, rather than private ones.
                file.seek(0)
                replace_file(self.path, file)
        self.journal.set_table(self._new_state(writer, results, file_digest))
        return True

    def _new_state(self, writer: TableWriter, results: MatchedResults, file_digest: str | None) -> TableState:
        plan = writer.merge.plan
        run_digest = self._run_digest(file_digest)
        if writer.merge.is_new:
            return TableState(file_digest, writer.written, plan.input_digests, run_digest=run_digest)
        pending_numbers = {row.number for row in results.pending}
        pending_keys = {planned.key for planned in plan.rows if planned.row.number in pending_numbers}
        cleared_keys = sorted(self._cleared_keys & pending_keys)
        return TableState(
            digest=None,  # No file matches this, so the table counts as saved by the user from now on.
            written=self._state.written | writer.written,
            input_digests=plan.input_digests,
            cleared_keys=cleared_keys,
            run_digest=run_digest,
        )

    def _run_digest(self, file_digest: str | None) -> str:
        """Return a digest of the table's file and of all that decides its cells: the options, input and results."""
        table = self._job.batch.table
        digest = hashlib.sha256(json.dumps([file_digest, self._job.options, table.separator, table.columns]).encode())
        if table.worksheet:
            digest.update(table.worksheet.name.encode())
            digest.update(table.worksheet.workbook)
        else:
            for cells in table.rows:
                digest.update(json.dumps(cells).encode())
        for entry in self.journal.entries:
            digest.update(entry.line)
        return digest.hexdigest()

    def _give_notices(self, writer: TableWriter) -> None:
        for notice in writer.notices:
            if notice not in self._given_notices:
                self._given_notices.add(notice)
                self._notify(notice)


def _records(results: MatchedResults) -> Iterator[Record | None]:
    for row in results.rows:
        entry = results.by_row.get(row.number)
        yield entry.record() if entry else None


def _file_digest(path: Path) -> str | None:
    if not has_content(path):
        return None
    with path.open("rb") as file:
        return _digest(file)


def _digest(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
