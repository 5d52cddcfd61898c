"""Asks a batch's rows, a few at a time, through one pipeline."""

import asyncio
from collections.abc import Callable, Iterable

from ask_google.batch.rows import Row
from ask_google.errors import AskGoogleError, AuthError, ConfigError, QuotaError, as_known_error
from ask_google.models import Answer, Question
from ask_google.pipeline import Pipeline


async def ask_rows(
    pipeline: Pipeline,
    options: Question,
    rows: Iterable[Row],
    jobs: int,
    done: Callable[[Row, Answer | AskGoogleError], None],
) -> AskGoogleError | None:
    """Returns the error that stopped it early, if one did. Rows in flight then still finish."""
    waiting = iter(rows)
    stop: AskGoogleError | None = None

    async def work() -> None:
        nonlocal stop
        while stop is None and (row := next(waiting, None)):
            result: Answer | AskGoogleError
            try:
                result = await pipeline.answer(pipeline.intake.add_text(options, row.question))
            except Exception as error:
                result = as_known_error(error)
                if isinstance(result, AuthError | QuotaError | ConfigError):
                    stop = stop or result
            done(row, result)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(jobs):
                workers.create_task(work())
    except ExceptionGroup as failures:  # writing a result failed
        raise failures.exceptions[0] from None
    return stop
