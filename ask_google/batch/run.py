"""One run of a batch: the rows that it asks, and where every row stands afterwards."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ask_google.batch.fingerprint import can_reuse_prose
from ask_google.batch.input.rows import Row
from ask_google.batch.job import Job
from ask_google.batch.output.journal import Journal
from ask_google.batch.output.json_records import JournalEntry, Outcome, Result, prose_answer, row_record, was_masked
from ask_google.batch.output.matching import MatchedResults
from ask_google.batch.workers import RowAsker, ask_rows
from ask_google.errors import AskGoogleError, ExtractionError, InputError
from ask_google.models import CitedAnswer, Question
from ask_google.pipeline import Pipeline

_UNREADABLE_FIELDS = "The answer is kept, but it did not fit the fields of --schema."


class Summary(NamedTuple):
    """Of the entire batch, with its earlier runs. Rows go by the numbers that a spreadsheet shows."""

    total: int  # without the skipped rows
    answered: int
    unsourced_rows: list[int]
    unsourced_values: dict[int, int]  # by row, in the rows that do have a source
    failures: dict[str, list[int]]  # in this run, by reason


class BatchRun:
    def __init__(
        self, pipeline: Pipeline, question: Question, job: Job, earlier: MatchedResults, limit: int | None
    ) -> None:
        self.pipeline, self.question, self._job = pipeline, question, job
        self._all_rows = earlier.rows
        self.pending = earlier.pending
        self.rows = earlier.pending[:limit]
        self.prose = {  # by row number, where only the extraction is left to do
            row.number: entry
            for row in self.rows
            if (entry := earlier.by_row.get(row.number))
            and entry.status.outcome is Outcome.PROSE_ONLY
            and can_reuse_prose(entry.record(), job.options)
        }
        self.counts: Counter[str] = Counter()  # answered, failed and masked, in this run
        self._failures: dict[str, list[int]] = defaultdict(list)  # the sheet rows of each reason
        self._statuses = {number: entry.status for number, entry in earlier.by_row.items()}

    def questions(self) -> Iterator[tuple[Row, Question | InputError]]:
        """What each row would ask, or why it would be refused."""
        for row in self.rows:
            try:
                yield row, self.pipeline.intake.add_text(self.question, row.question)
            except InputError as error:
                yield row, error

    async def ask(
        self,
        jobs: int,
        journal: Journal | None,
        on_result: Callable[[JournalEntry], None],
        on_wait: Callable[[AskGoogleError], None],
    ) -> AskGoogleError | None:
        """Returns the error that stopped it early, if one did."""
        asker = RowAsker(self.pipeline, self.question, on_wait)

        async def ask_row(row: Row) -> Result:
            prose = self.prose[row.number].record() if row.number in self.prose else None

            def save(result: Result) -> JournalEntry:
                entry = JournalEntry(row_record(row, result, self._job.options, self._job.scrubber, prose))
                if journal:
                    journal.append(entry)
                self._statuses[row.number] = entry.status
                return entry

            result = await asker.answer(row, prose_answer(prose) if prose else None, save)
            on_result(save(result))
            self._count(row, result)
            return result

        return await ask_rows(self.rows, jobs, ask_row)

    def summary(self, row_numbers: Mapping[int, int] | None = None) -> Summary:
        """`row_numbers` are those of a table, by the input's. The rows that were deleted from it are not named."""
        rows = self._all_rows
        numbers = {row.number: row.sheet_row for row in rows} if row_numbers is None else row_numbers
        statuses = ((row.number, self._statuses.get(row.number)) for row in rows)
        answered = {number: each for number, each in statuses if each and each.outcome is Outcome.ANSWERED}
        listed = {numbers[number]: each for number, each in answered.items() if number in numbers}
        values = {number: each.unsourced_values for number, each in listed.items() if each.is_sourced}
        failures = {reason: [numbers[n] for n in failed if n in numbers] for reason, failed in self._failures.items()}
        return Summary(
            total=len(answered.keys() | {row.number for row in self.pending}),
            answered=len(answered),
            unsourced_rows=[number for number, each in listed.items() if not each.is_sourced],
            unsourced_values={number: count for number, count in values.items() if count},
            failures={reason: failed for reason, failed in failures.items() if failed},
        )

    def _count(self, row: Row, result: Result) -> None:
        if isinstance(result, CitedAnswer):
            self.counts.update(answered=1, masked=int(was_masked(row, result)))
            return
        self.counts.update(failed=1)
        # With no cause, the message is a validator's, which differs for each row and is written for programmers.
        is_misfit = isinstance(result, ExtractionError) and result.__cause__ is None
        self._failures[_UNREADABLE_FIELDS if is_misfit else result.message].append(row.number)
