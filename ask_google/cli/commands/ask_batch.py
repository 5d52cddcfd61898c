"""`ask --batch`: a line of JSON for each row, with progress on stderr."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO, NamedTuple

from ask_google.answering.intake import AskOptions
from ask_google.cli.commands.ask_one import OutputOptions, show_preview
from ask_google.cli.console import note
from ask_google.cli.event_loop import run
from ask_google.cli.inputs import file_chunks
from ask_google.cli.stdin import stdin_chunks
from ask_google.client import Client
from ask_google.config.settings import Settings, expand_home
from ask_google.errors import EXIT_NO_SOURCES, AskGoogleError, InputError
from ask_google.models import Answer
from ask_google.render.markdown import dollars
from ask_google.render.objects import answer_object, error_object, error_text, to_json
from ask_google.workflows.batch.results import Leftovers, leftovers, resuming
from ask_google.workflows.batch.rows import MAX_BATCH_BYTES, Row, read_batch
from ask_google.workflows.batch.workers import ask_rows


class BatchOptions(NamedTuple):
    source: str
    output: str | None
    jobs: int
    encoding: str | None
    template: str | None


def ask_batch(client: Client, asking: AskOptions, options: BatchOptions, shown: OutputOptions) -> int:
    settings = client.settings
    rows = _read(options, settings)
    path = expand_home(options.output) if options.output and options.output != "-" else None
    if shown.dry_run:
        for _, row in leftovers(path, rows, settings.scrubber).pending:
            show_preview(client.preview(row.question, **asking), as_json=shown.as_json)
        return 0
    to_stdout = nullcontext((leftovers(None, rows, settings.scrubber), sys.stdout.buffer))
    with resuming(path, rows, settings.scrubber) if path else to_stdout as (left, file):
        if skipped := len(rows) - len(left.pending):
            note(f"{skipped:,} of {len(rows):,} rows are already answered.")
        counts, stop = run(_ask(client, asking, left, file, options.jobs))
    if stop:
        note(error_text(stop, settings.scrubber))
        return stop.exit_code
    if counts["failed"]:
        return 1
    return EXIT_NO_SOURCES if asking.get("require_sources") and counts["unsourced"] + left.unsourced else 0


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
    client: Client, asking: AskOptions, left: Leftovers, file: BinaryIO, jobs: int
) -> tuple[Counter[str], AskGoogleError | None]:
    counts: Counter[str] = Counter()
    settings = client.settings
    async with client:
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
                    row_id, question = settings.scrubber.json(list(row))
                    line = to_json({"id": row_id, "row": number, **record, "question": question})
                    advance(line, dollars(client.spent.cost_usd))

                return counts, await ask_rows(client, asking, left.pending, jobs, done)
        finally:
            unasked = len(left.pending) - counts["answered"] - counts["failed"]
            note(
                f"{counts['answered']:,} answered, {counts['failed']:,} failed, {unasked:,} left · "
                f"{client.spent.searches:,} searches · {dollars(client.spent.cost_usd)}"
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
