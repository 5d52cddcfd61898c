"""One run of a batch: the rows that it asks, and where every row stands afterwards."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ask_google.batch.fingerprint import can_reuse_prose
from ask_google.batch.input.rows import Row
from ask_google.batch.job import Job
from ask_google.batch.output.journal import Journal
from ask_google.batch.output.json_records import JournalEntry, Outcome, Result, prose_answer, row_record, was_masked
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


class BatchRun:
    """Asks up to `limit` of the rows that have no answer yet. `question` holds the options of them all."""

    def __init__(
        self, pipeline: Pipeline, question: Question, job: Job, earlier: MatchedResults, limit: int | None
    ) -> None:
        self.pipeline = pipeline
        self.question = question
        self.earlier = earlier
        self.rows = earlier.pending[:limit]
        self.counts = RunCounts()
        self._job = job
        # These three go by `Row.number`.
        self._prose = self._reusable_prose()
        self._statuses = {number: entry.status for number, entry in earlier.by_row.items()}
        self._failure_reasons: dict[int, str] = {}

    @property
    def rows_to_search(self) -> list[Row]:
        """The rows that need a search. The others have had theirs, and only their extraction is repeated."""
        return [row for row in self.rows if row.number not in self._prose]

    def question_of(self, row: Row) -> Question:
        """Return what a row asks, or raise the InputError with which it is refused."""
        return self.pipeline.intake.add_text(self.question, row.question)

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

            def save(result: Result) -> JournalEntry:
                entry = JournalEntry(row_record(row, result, self._job.options, self._job.scrubber, prose))
                if journal:
                    journal.append(entry)
                self._statuses[row.number] = entry.status
                return entry

            result = await asker.answer(row, prose_answer(prose) if prose else None, checkpoint=save)
            on_result(save(result))
            self._count(row, result)
            return result

        return await WorkerPool(self.rows, jobs, ask_row).run()

    def summary(self, row_numbers: Mapping[int, int] | None = None) -> Summary:
        """Sum up the batch. `row_numbers` says where each `Row.number` is in a table, if the output is one."""
        if row_numbers is None:
            row_numbers = {row.number: row.sheet_row for row in self.earlier.rows}
        answered = {number for number, status in self._statuses.items() if status.outcome is Outcome.ANSWERED}
        unsourced_rows = []
        unsourced_values = {}
        failures = defaultdict(list)
        for number, shown_number in row_numbers.items():
            if number in self._failure_reasons:
                failures[self._failure_reasons[number]].append(shown_number)
            if number not in answered:
                continue
            status = self._statuses[number]
            if not status.is_sourced:
                unsourced_rows.append(shown_number)
            elif status.unsourced_values:
                unsourced_values[shown_number] = status.unsourced_values
        total = len(answered | {row.number for row in self.earlier.pending})
        return Summary(total, len(answered), unsourced_rows, unsourced_values, failures)

    def _reusable_prose(self) -> dict[int, JournalEntry]:
        """Return the earlier result of each row whose search still serves, although its extraction failed."""
        prose = {}
        for row in self.rows:
            entry = self.earlier.by_row.get(row.number)
            if entry is None or entry.status.outcome is not Outcome.PROSE_ONLY:
                continue
            if can_reuse_prose(entry.record(), self._job.options):
                prose[row.number] = entry
        return prose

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
