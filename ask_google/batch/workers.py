"""Asks a batch's rows, a few at a time, for as long as that is worth paying for."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable

from ask_google.batch.input.rows import Row
from ask_google.batch.output.json_records import Result
from ask_google.errors import (
    ApiError,
    AskGoogleError,
    AuthError,
    ConfigError,
    ExtractionError,
    InputError,
    QuotaError,
    as_known_error,
)
from ask_google.models import CitedAnswer, Question
from ask_google.pipeline import Pipeline

_MOST_FAILURES_IN_A_ROW = 10
_LONGEST_WAIT_S = 20 * 60  # This is twice the window of Google's spend-based rate limit.


class WorkerPool:
    """Keeps up to `jobs` rows in flight, and starts no more once they seem bound to fail."""

    def __init__(self, rows: Iterable[Row], jobs: int, ask: Callable[[Row], Awaitable[Result]]) -> None:
        self._waiting = deque(rows)
        self._jobs = jobs
        self._ask = ask
        self._in_flight = 0
        self._fatal_error: AskGoogleError | None = None
        self._failures: list[AskGoogleError] = []  # since the last answer

    async def run(self) -> AskGoogleError | None:
        """Ask the rows, and return the error that stopped it early, if one did. Rows in flight then still finish."""
        try:
            async with asyncio.TaskGroup() as tasks:
                self._start_rows(tasks)
        except ExceptionGroup as group:  # A result could not be written.
            raise group.exceptions[0] from None
        if self._fatal_error:
            return self._fatal_error
        if self._waiting:
            return self._too_many_failures()
        return None

    def _start_rows(self, tasks: asyncio.TaskGroup) -> None:
        # Failures come sooner than answers do, so an answer that is still in flight can end this pause.
        if self._fatal_error or len(self._failures) >= _MOST_FAILURES_IN_A_ROW:
            return
        while self._waiting and self._in_flight < self._jobs:
            self._in_flight += 1
            tasks.create_task(self._work(self._waiting.popleft(), tasks))

    async def _work(self, row: Row, tasks: asyncio.TaskGroup) -> None:
        result = await self._ask(row)
        if isinstance(result, CitedAnswer):
            self._failures.clear()
        else:
            self._note_failure(result)
        self._in_flight -= 1
        self._start_rows(tasks)

    def _note_failure(self, error: AskGoogleError) -> None:
        cause = _cause(error)
        if isinstance(cause, AuthError | QuotaError | ConfigError):
            if self._fatal_error is None:
                self._fatal_error = cause
        elif not isinstance(error, InputError):  # A row that is refused sends nothing, so it is free.
            self._failures.append(error)

    def _too_many_failures(self) -> AskGoogleError:
        counts = Counter(error.message for error in self._failures)
        commonest = max(self._failures, key=lambda error: counts[error.message])
        message = f"The batch stopped after {len(self._failures)} failures in a row. {commonest.message}"
        return ApiError(message, commonest.hint)


class RowAsker:
    """Answers one row, and waits out a rate limit that is longer than a single question would wait for."""

    def __init__(self, pipeline: Pipeline, options: Question, on_wait: Callable[[AskGoogleError], None]) -> None:
        self._pipeline = pipeline
        self._options = options
        self._on_wait = on_wait
        self._sleeping_rows = 0

    async def answer(
        self, row: Row, prose: CitedAnswer | None, checkpoint: Callable[[ExtractionError], object]
    ) -> Result:
        """Return a row's answer or its failure.

        If `prose` is given, nothing is searched and only the fields are read from it. `checkpoint` gets a search that
        was paid for before its extraction has to wait.
        """
        waited_s = 0.0
        while True:
            result = await self._attempt(row, prose)
            if isinstance(result, CitedAnswer):
                return result
            cause = _cause(result)
            is_rate_limit = isinstance(cause, QuotaError) and cause.retry_after_s > 0
            waited_s += cause.retry_after_s
            if not is_rate_limit or waited_s > _LONGEST_WAIT_S:
                return result
            if isinstance(result, ExtractionError) and not prose:
                checkpoint(result)
                prose = result.answer
            await self._wait_out(cause)

    async def _attempt(self, row: Row, prose: CitedAnswer | None) -> Result:
        try:
            question = self._pipeline.intake.add_text(self._options, row.question)
            if prose:
                return await self._pipeline.extract(question, prose)
            return await self._pipeline.answer(question)
        except Exception as error:
            return as_known_error(error)

    async def _wait_out(self, rate_limit: AskGoogleError) -> None:
        # The user hears of a wait once, however many rows share it.
        if not self._sleeping_rows:
            self._on_wait(rate_limit)
        self._sleeping_rows += 1
        await asyncio.sleep(rate_limit.retry_after_s)
        self._sleeping_rows -= 1


def _cause(error: AskGoogleError) -> AskGoogleError:
    """Return the error that made an extraction fail, or else the error itself."""
    if isinstance(error, ExtractionError) and isinstance(error.__cause__, AskGoogleError):
        return error.__cause__
    return error
