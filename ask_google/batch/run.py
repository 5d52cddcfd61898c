"""One run of a batch: the rows that it asks, and where every row stands afterwards."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ask_google.batch.fingerprint import can_reuse_prose
from ask_google.batch.input.rows import Row
from ask_google.batch.job import Job
from ask_google.batch.output.journal import Journal
from ask_google.batch.output.json_records import (
    JournalEntry,
    Outcome,
    Record,
    Result,
    RowStatus,
    prose_answer,
    question_in,
    row_record,
    shared_record,
    was_masked,
)
from ask_google.batch.output.matching import MatchedResults
from ask_google.batch.workers import RowAsker, WorkerPool
from ask_google.errors import AskGoogleError, ExtractionError
from ask_google.models import CitedAnswer, Question
from ask_google.pipeline import Pipeline

_UNREADABLE_FIELDS = "The answer is kept, but it did not fit the fields of --schema."


@dataclass
class RunCounts:
    """How many rows this run has answered and failed, and how many of their questions had a secret masked."""

    answered: int = 0
    failed: int = 0
    masked: int = 0


class Summary(NamedTuple):
    """The state of the entire batch, with its earlier runs. Rows go by the numbers that a spreadsheet shows."""

    total: int  # without the skipped rows
    answered: int
    unsourced_rows: list[int]
    unsourced_values: dict[int, int]  # how many there are in each row that does have a source
    failures: dict[str, list[int]]  # the rows that failed in this run, by reason
    redirect_links: int  # how many of the answers' sources still have one of Google's expiring links


class Repeat(NamedTuple):
    """A row whose question has been answered for another row."""

    row: Row
    answer: JournalEntry


class BatchRun:
    """Asks up to `limit` of the questions that have no answer yet. `question` holds the options of them all.

    Where a template gives several rows the same question, the first of them asks it and the others share its result.
    """

    def __init__(
        self, pipeline: Pipeline, question: Question, job: Job, earlier: MatchedResults, limit: int | None
    ) -> None:
        self.pipeline = pipeline
        self.question = question
        self.earlier = earlier
        self.counts = RunCounts()
        self._job = job
        # These go by `Row.number`.
        self._new_statuses: dict[int, RowStatus] = {}
        self._failure_reasons: dict[int, str] = {}
        self._alike_rows: dict[int, list[Row]] = {}  # each row that is asked, and the others that share its result
        self._prose: dict[int, JournalEntry] = {}  # the search that a row has had, if only its extraction failed

        self.rows: list[Row] = []  # one for each question that is asked
        self.repeats: list[Repeat] = []
        stored_answers = self._stored_answers()
        for alike_rows in self._pending_rows_by_question():
            stored_answer = stored_answers.get(alike_rows[0].question)
            wants_new_answer = any(row.number in earlier.cleared for row in alike_rows)
            if stored_answer and not wants_new_answer:
                self.repeats += [Repeat(row, stored_answer) for row in alike_rows]
            elif limit is None or len(self.rows) < limit:
                self._add_question(alike_rows)

    @property
    def rows_that_share(self) -> int:
        """How many rows get the result of another row in this run, without a request of their own."""
        return self.rows_awaiting_results - len(self.rows) + len(self.repeats)

    @property
    def rows_awaiting_results(self) -> int:
        """How many rows get a result from `ask`."""
        return sum(len(alike_rows) for alike_rows in self._alike_rows.values())

    @property
    def rows_to_search(self) -> list[Row]:
        """The rows that need a search. The others have had theirs, and only their extraction is repeated."""
        return [row for row in self.rows if row.number not in self._prose]

    def question_of(self, row: Row) -> Question:
        """Return what a row asks, or raise the InputError with which it is refused."""
        return self.pipeline.intake.add_text(self.question, row.question)

    def share_stored_answers(self, journal: Journal) -> None:
        """Answer the rows whose question an earlier run has asked for another row."""
        for repeat in self.repeats:
            entry = JournalEntry(shared_record(repeat.answer.record(), repeat.row, self._job.scrubber))
            journal.append(entry)
            self._new_statuses[repeat.row.number] = entry.status
            self.counts.answered += 1

    async def ask(
        self,
        jobs: int,
        journal: Journal | None,
        on_result: Callable[[JournalEntry], None],
        on_wait: Callable[[AskGoogleError], None],
    ) -> AskGoogleError | None:
        """Ask the rows, and return the error that stopped the run early, if one did."""
        asker = RowAsker(self.pipeline, self.question, on_wait)

        async def ask_row(row: Row) -> Result:
            prose_entry = self._prose.get(row.number)
            prose = prose_entry.record() if prose_entry else None

            def save(result: Result) -> list[JournalEntry]:
                record = row_record(row, result, self._job.options, self._job.scrubber, prose)
                return self._save(row, record, journal)

            result = await asker.answer(row, prose_answer(prose) if prose else None, checkpoint=save)
            for entry in save(result):
                on_result(entry)
            for alike_row in self._alike_rows[row.number]:
                self._count(alike_row, result)
            return result

        return await WorkerPool(self.rows, jobs, ask_row).run()

    def summary(self, row_numbers: Mapping[int, int] | None = None) -> Summary:
        """Sum up the batch. `row_numbers` says where each `Row.number` is in a table, if the output is one."""
        if row_numbers is None:
            row_numbers = {row.number: row.sheet_row for row in self.earlier.rows}
        statuses = {number: entry.status for number, entry in self.earlier.by_row.items()} | self._new_statuses
        answered = {number for number, status in statuses.items() if status.outcome is Outcome.ANSWERED}
        unsourced_rows = []
        unsourced_values = {}
        failures = defaultdict(list)
        for number, shown_number in row_numbers.items():
            if number in self._failure_reasons:
                failures[self._failure_reasons[number]].append(shown_number)
            if number not in answered:
                continue
            status = statuses[number]
            if not status.is_sourced:
                unsourced_rows.append(shown_number)
            elif status.unsourced_values:
                unsourced_values[shown_number] = status.unsourced_values
        total = len(answered | {row.number for row in self.earlier.pending})
        redirect_links = sum(statuses[number].redirect_links for number in answered)
        return Summary(total, len(answered), unsourced_rows, unsourced_values, failures, redirect_links)

    @property
    def _shares_answers(self) -> bool:
        # Without a template, a question that is written twice may be meant to be asked twice.
        return "template" in self._job.options

    def _pending_rows_by_question(self) -> list[list[Row]]:
        if not self._shares_answers:
            return [[row] for row in self.earlier.pending]
        rows_by_question = defaultdict(list)
        for row in self.earlier.pending:
            rows_by_question[row.question].append(row)
        return list(rows_by_question.values())

    def _stored_answers(self) -> dict[str, JournalEntry]:
        """Return the latest answer to each question, if rows may share one."""
        if not self._shares_answers or not self.earlier.pending:
            return {}
        return {question_in(entry.identity): entry for entry in self.earlier.retained if entry.is_answer}

    def _add_question(self, alike_rows: list[Row]) -> None:
        first_row = alike_rows[0]
        self.rows.append(first_row)
        self._alike_rows[first_row.number] = alike_rows
        for row in alike_rows:
            entry = self.earlier.by_row.get(row.number)
            if entry is None or entry.status.outcome is not Outcome.PROSE_ONLY:
                continue
            if can_reuse_prose(entry.record(), self._job.options):
                self._prose[first_row.number] = entry
                break

    def _save(self, asked_row: Row, record: Record, journal: Journal | None) -> list[JournalEntry]:
        """Give a result to the row that asked and to those that share it, and return their entries."""
        entries = []
        for row in self._alike_rows[asked_row.number]:
            entry = JournalEntry(record if row is asked_row else shared_record(record, row, self._job.scrubber))
            if journal:
                journal.append(entry)
            self._new_statuses[row.number] = entry.status
            entries.append(entry)
        return entries

    def _count(self, row: Row, result: Result) -> None:
        if isinstance(result, CitedAnswer):
            self.counts.answered += 1
            if was_masked(row, result):
                self.counts.masked += 1
            return
        self.counts.failed += 1
        # With no cause, the message is a validator's, which differs for each row and is written for programmers.
        is_misfit = isinstance(result, ExtractionError) and result.__cause__ is None
        self._failure_reasons[row.number] = _UNREADABLE_FIELDS if is_misfit else result.message
