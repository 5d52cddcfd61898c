"""Asks a batch's rows, a few at a time, for as long as that is worth paying for."""

import asyncio
from collections import Counter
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
_LONGEST_WAIT_S = 20 * 60  # twice the window of the spend-based rate limit


async def ask_rows(rows: Iterable[Row], jobs: int, ask: Callable[[Row], Awaitable[Result]]) -> AskGoogleError | None:
    """Returns the error that stopped it early, if one did. Rows in flight then still finish."""
    waiting, running = iter(rows), 0
    fatal: AskGoogleError | None = None
    failures: list[AskGoogleError] = []  # since the last answer

    def start_more() -> None:
        nonlocal running
        # Failures come sooner than answers do, so an answer that is still in flight can end the pause.
        while running < jobs and not fatal and len(failures) < _MOST_FAILURES_IN_A_ROW and (row := next(waiting, None)):
            running += 1
            workers.create_task(work(row))

    async def work(row: Row) -> None:
        nonlocal running, fatal
        result = await ask(row)
        if isinstance(result, CitedAnswer):
            failures.clear()
        elif isinstance(cause := _cause(result), AuthError | QuotaError | ConfigError):
            fatal = fatal or cause
        elif not isinstance(result, InputError):  # which sent nothing
            failures.append(result)
        running -= 1
        start_more()

    try:
        async with asyncio.TaskGroup() as workers:
            start_more()
    except ExceptionGroup as group:  # writing a result failed
        raise group.exceptions[0] from None
    return fatal or (_repeated_failure(failures) if next(waiting, None) else None)


class RowAsker:
    """Answers one row, and waits out a rate limit that is longer than a single question would wait for."""

    def __init__(self, pipeline: Pipeline, options: Question, on_wait: Callable[[AskGoogleError], None]) -> None:
        self._pipeline, self._options, self._on_wait = pipeline, options, on_wait
        self._sleeping = 0

    async def answer(
        self, row: Row, prose: CitedAnswer | None, checkpoint: Callable[[ExtractionError], object]
    ) -> Result:
        """With `prose`, only the fields are read from it. `checkpoint` gets what was paid for before a wait."""
        waited_s = 0.0
        while isinstance(result := await self._attempt(row, prose), AskGoogleError):
            cause = _cause(result)
            waited_s += cause.retry_after_s
            if not (isinstance(cause, QuotaError) and cause.retry_after_s) or waited_s > _LONGEST_WAIT_S:
                break
            if isinstance(result, ExtractionError) and not prose:
                checkpoint(result)
                prose = result.answer
            if not self._sleeping:
                self._on_wait(cause)
            self._sleeping += 1
            await asyncio.sleep(cause.retry_after_s)
            self._sleeping -= 1
        return result

    async def _attempt(self, row: Row, prose: CitedAnswer | None) -> Result:
        try:
            question = self._pipeline.intake.add_text(self._options, row.question)
            return await (self._pipeline.extract(question, prose) if prose else self._pipeline.answer(question))
        except Exception as error:
            return as_known_error(error)


def _cause(error: AskGoogleError) -> AskGoogleError:
    is_wrapped = isinstance(error, ExtractionError)
    return error.__cause__ if is_wrapped and isinstance(error.__cause__, AskGoogleError) else error


def _repeated_failure(failures: list[AskGoogleError]) -> AskGoogleError:
    counts = Counter(each.message for each in failures)
    usual = max(failures, key=lambda each: counts[each.message])
    return ApiError(f"The batch stopped after {len(failures)} failures in a row. {usual.message}", usual.hint)
