"""`ask --batch`: a line of JSON for each row, with progress on stderr."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager, nullcontext
from dataclasses import replace
from typing import BinaryIO, NamedTuple

from ask_google.answering.answerer import Asker
from ask_google.cli.commands.ask_one import Wishes
from ask_google.cli.console import note
from ask_google.cli.event_loop import run
from ask_google.cli.inputs import file_chunks
from ask_google.cli.stdin import stdin_chunks
from ask_google.config.settings import Settings, expand_home
from ask_google.errors import EXIT_NO_SOURCES, AskGoogleError, InputError
from ask_google.models import Answer, Question
from ask_google.render.markdown import dollars
from ask_google.render.objects import answer_object, error_object, error_text, to_json
from ask_google.render.previews import show_request
from ask_google.workflows.batch.results import Leftovers, leftovers, resuming
from ask_google.workflows.batch.rows import MAX_BATCH_BYTES, Row, read_batch
from ask_google.workflows.batch.workers import ask_rows


class BatchOptions(NamedTuple):
    source: str
    output: str | None
    jobs: int
    encoding: str | None


def ask_many(template: Question, options: BatchOptions, wishes: Wishes, settings: Settings) -> int:
    rows = [Row(*settings.scrubber.json(list(row))) for row in _read(options, settings)]
    path = expand_home(options.output) if options.output and options.output != "-" else None
    if wishes.dry_run:
        for _, row in leftovers(path, rows).pending:
            show_request(replace(template, text=row.question), settings, as_json=wishes.as_json)
        return 0
    destination = resuming(path, rows) if path else nullcontext((leftovers(None, rows), sys.stdout.buffer))
    with destination as (left, file):
        if skipped := len(rows) - len(left.pending):
            note(f"{skipped:,} of {len(rows):,} rows are already answered.")
        counts, stop = run(_ask(template, left, file, options.jobs, settings))
    if stop:
        note(error_text(stop, settings.scrubber))
        return stop.exit_code
    if counts["failed"]:
        return 1
    return EXIT_NO_SOURCES if wishes.require_sources and counts["unsourced"] + left.unsourced else 0


def _read(options: BatchOptions, settings: Settings) -> list[Row]:
    from_stdin = options.source == "-"
    name, data = "stdin" if from_stdin else options.source, bytearray()
    for chunk in stdin_chunks(settings.timeout_ms) if from_stdin else file_chunks(name):
        data += chunk
        if len(data) > MAX_BATCH_BYTES:
            raise InputError(f"{name} is larger than 20 MB.", "Split it into smaller batches.")
    batch = read_batch(bytes(data), name, options.encoding)
    if batch.title_rows:
        note(f"Left out {batch.title_rows} row(s) above the header.")
    return batch.rows


async def _ask(
    template: Question, left: Leftovers, file: BinaryIO, jobs: int, settings: Settings
) -> tuple[Counter[str], AskGoogleError | None]:
    counts: Counter[str] = Counter()
    async with aclosing(Asker(settings)) as asker:
        asker.check(template)
        try:
            with _progress_bar(len(left.pending), file) as advance:

                def done(number: int, row: Row, result: Answer | AskGoogleError) -> None:
                    if isinstance(result, Answer):
                        record = answer_object(result)
                        counts.update(answered=1, unsourced=not result.sources)
                    else:
                        record = {"error": error_object(result, settings.scrubber)}
                        counts.update(failed=1)
                    # The question as it was read is what a rerun looks for.
                    line = to_json({"id": row.id, "row": number, **record, "question": row.question})
                    advance(line, dollars(asker.spent.cost_usd))

                return counts, await ask_rows(asker, template, left.pending, jobs, settings, done)
        finally:
            unasked = len(left.pending) - counts["answered"] - counts["failed"]
            note(
                f"{counts['answered']:,} answered, {counts['failed']:,} failed, {unasked:,} left · "
                f"{asker.spent.searches:,} searches · {dollars(asker.spent.cost_usd)}"
            )


@contextmanager
def _progress_bar(total: int, file: BinaryIO) -> Iterator[Callable[[str, str], None]]:
    """Yields the function that writes a result's line and shows the cost so far."""

    def write(line: str, cost: str) -> None:
        file.write(f"{line}\n".encode())
        file.flush()

    if not sys.stderr.isatty():
        yield write
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    from ask_google.render.terminal import make_console

    console = make_console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}")
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)

        def write_and_advance(line: str, cost: str) -> None:
            if file.isatty():  # the bar is on the same screen
                console.print(line, soft_wrap=True)
            else:
                write(line, cost)
            bar.update(task, advance=1, description=cost)

        yield write_and_advance
