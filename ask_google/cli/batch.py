"""`ask --batch`: reads the rows, asks those that are left, and tells its progress on stderr."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ask_google.batch.fingerprint import Fingerprint, fingerprint
from ask_google.batch.grid import MAX_BATCH_BYTES, SPLIT_HINT
from ask_google.batch.outputs import Job, output_for
from ask_google.batch.results import Results, is_sourced, nothing_answered, row_record, was_masked
from ask_google.batch.rows import Batch, Row, read_batch
from ask_google.batch.workers import ask_rows
from ask_google.cli.answers import show_preview
from ask_google.cli.console import counted, note, note_error, show, show_json
from ask_google.cli.event_loop import run
from ask_google.cli.formats import Format
from ask_google.cli.inputs import file_chunks
from ask_google.cli.stdin import stdin_chunks
from ask_google.config.paths import expand_home
from ask_google.config.settings import Settings
from ask_google.errors import EXIT_NO_SOURCES, AskGoogleError, InputError
from ask_google.models import Answer, Question, Usage
from ask_google.pipeline import Pipeline
from ask_google.render.markdown import dollars
from ask_google.render.objects import error_object, to_json
from ask_google.render.previews import preview_object

_LISTED_ROWS = 10


class BatchOptions(NamedTuple):
    source: str
    output: str | None
    jobs: int
    encoding: str | None
    template: str | None
    dry_run: bool


def ask_batch(pipeline: Pipeline, question: Question, options: BatchOptions, format: Format) -> int:
    scrubber = pipeline.settings.scrubber

    path = _output_path(options)
    batch = _read(options, pipeline.settings)
    job = Job(batch, fingerprint(pipeline, question, options.template), question.schema, scrubber)
    output = output_for(path, job, note) if path else None

    def start(earlier: Results) -> list[Row]:
        for notice in _notices(batch, earlier):
            note(notice)
        return earlier.pending

    if options.dry_run:
        rows = start(output.results() if output else nothing_answered(batch.rows))
        return _dry_run(pipeline, question, rows, as_json=format is Format.JSON)
    to_stdout = nullcontext((nothing_answered(batch.rows), sys.stdout.buffer))
    with output.resuming() if output else to_stdout as (earlier, file):
        counts, stop = run(_ask(pipeline, question, job.options, start(earlier), file, options.jobs))
    if stop:
        note_error(stop)
        return stop.exit_code
    if counts["failed"]:
        return 1
    unsourced = counts["unsourced"] + sum(not is_sourced(record) for record in earlier.answered)
    if question.require_sources and unsourced:
        note(f"--require-sources is not met in {counted(unsourced, 'row')}.")
        return EXIT_NO_SOURCES
    return 0


def _output_path(options: BatchOptions) -> Path | None:
    if not options.output or options.output == "-":
        return None
    path, source = expand_home(options.output), expand_home(options.source)
    if options.source != "-" and path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"--output names the batch's input, {options.source}.", "Choose another --output.")
    return path


def _read(options: BatchOptions, settings: Settings) -> Batch:
    from_stdin = options.source == "-"
    name, data = "stdin" if from_stdin else options.source, bytearray()
    for chunk in stdin_chunks(settings.timeout_ms) if from_stdin else file_chunks(name):
        data += chunk
        if len(data) > MAX_BATCH_BYTES:
            raise InputError(f"{name} is larger than 20 MB.", SPLIT_HINT)
    return read_batch(bytes(data), name, options.encoding, options.template)


def _agreeing(count: int, one: str, many: str) -> str:
    return one if count == 1 else many


def _named_rows(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"Row {numbers[0]}"
    *first, last = map(str, numbers[:_LISTED_ROWS])
    if more := numbers[_LISTED_ROWS:]:
        first, last = [*first, last], f"{len(more):,} more"
    return f"Rows {', '.join(first)} and {last}"


def _notices(batch: Batch, earlier: Results) -> Iterator[str]:
    if titles := batch.table.title_rows:
        yield f"{counted(titles, 'row')} above the header {_agreeing(titles, 'is', 'are')} left out."
    skipped = defaultdict(list)
    for row in batch.rows:
        if row.empty_column:
            skipped[row.empty_column].append(row.number)
    for column, numbers in skipped.items():
        yield f"{_named_rows(numbers)} {_agreeing(len(numbers), 'is', 'are')} skipped, because `{column}` is empty."
    if answered := len(earlier.answered):
        yield f"{answered:,} of {counted(len(batch.rows), 'row')} {_agreeing(answered, 'is', 'are')} already answered."
    if gone := len(earlier.records) - len(earlier.by_row):
        yield f"No row now matches {counted(gone, 'earlier answer')}, which the JSON Lines keep with `row` as null."


def _dry_run(pipeline: Pipeline, question: Question, rows: list[Row], *, as_json: bool) -> int:
    scrubber = pipeline.settings.scrubber
    costs: list[float | None] = []
    refused = defaultdict(list)
    for row in rows:
        place = {"id": scrubber.json(row.id), "row": row.number}
        try:
            row_question = pipeline.intake.add_text(question, row.question)
        except InputError as error:
            refused[error.message].append(row.number)
            if as_json:
                show_json(place | {"error": error_object(error, scrubber)})
            continue
        costs.append(pipeline.likely_cost(row_question))
        if as_json:
            show_json(place | preview_object(pipeline.preview(row_question)))
        elif len(costs) == 1:
            show_preview(pipeline.preview(row_question), Format.MARKDOWN)
            show("")
    for message, numbers in refused.items():
        note(f"{_named_rows(numbers)} would fail: {message}")
    cost = "an unknown cost" if None in costs else f"a likely cost of {dollars(sum(filter(None, costs)))}"
    summary = f"{counted(len(costs), 'row')} would be asked, at {cost}." if costs else "No row would be asked."
    (note if as_json else show)(summary)
    return 1 if refused else 0


async def _ask(
    pipeline: Pipeline, question: Question, options: Fingerprint, rows: list[Row], file: BinaryIO, jobs: int
) -> tuple[Counter[str], AskGoogleError | None]:
    counts: Counter[str] = Counter()
    if not rows:  # a finished rerun need not load what answers
        note(_summary(counts, 0, Usage()))
        return counts, None
    scrubber = pipeline.settings.scrubber
    async with pipeline:
        try:
            with _progress_bar(len(rows), file) as advance:

                def done(row: Row, result: Answer | AskGoogleError) -> None:
                    advance(to_json(row_record(row, result, options, scrubber)), dollars(pipeline.spent.cost_usd))
                    if isinstance(result, Answer):
                        counts.update(
                            answered=1, unsourced=int(not result.is_sourced), masked=int(was_masked(row, result))
                        )
                    else:
                        counts.update(failed=1)
                    if not counts["store_warnings"] and pipeline.store_warnings:
                        counts.update(store_warnings=1)
                        note(f"Warning: {pipeline.store_warnings[0]}")

                return counts, await ask_rows(pipeline, question, rows, jobs, done)
        finally:
            if counts["masked"]:
                note(f"Masked secrets in {counted(counts['masked'], 'question')}; each has a warning.")
            note(_summary(counts, len(rows), pipeline.spent))


def _summary(counts: Counter[str], total: int, spent: Usage) -> str:
    unasked = total - counts["answered"] - counts["failed"]
    return (
        f"{counts['answered']:,} answered, {counts['failed']:,} failed, {unasked:,} left · "
        f"{spent.searches:,} {_agreeing(spent.searches, 'search', 'searches')} · {dollars(spent.cost_usd)}"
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
