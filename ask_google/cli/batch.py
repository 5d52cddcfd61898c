"""`ask --batch`: reads the rows, gets consent to the cost, and tells the run's progress on stderr."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from ask_google.batch.estimates import likely_cost, needs_consent
from ask_google.batch.fingerprint import fingerprint
from ask_google.batch.input.rows import Batch, check_input_size, read_batch
from ask_google.batch.job import Job
from ask_google.batch.links import resolve_links
from ask_google.batch.output.destinations import output_for
from ask_google.batch.output.json_records import JournalEntry
from ask_google.batch.output.lines_output import LinesOutput
from ask_google.batch.output.matching import match_results
from ask_google.batch.run import BatchRun
from ask_google.cli import batch_messages as messages
from ask_google.cli.answers import show_preview
from ask_google.cli.consent import agrees
from ask_google.cli.console import counted, note, note_error, show, show_json
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.formats import Format
from ask_google.cli.inputs import file_chunks
from ask_google.cli.stdin import stdin_chunks
from ask_google.config.paths import expand_home
from ask_google.config.settings import Settings
from ask_google.errors import EXIT_NO_SOURCES, AskGoogleError, InputError
from ask_google.models import Question
from ask_google.pipeline import Pipeline
from ask_google.render.markdown import dollars
from ask_google.render.objects import error_object
from ask_google.render.previews import preview_object
from ask_google.system.files import file_identity


class BatchOptions(NamedTuple):
    source: str
    output: str | None
    jobs: int
    encoding: str | None
    template: str | None
    dry_run: bool
    limit: int | None
    yes: bool
    sheet: str | None


def ask_batch(pipeline: Pipeline, question: Question, options: BatchOptions, format: Format) -> int:
    path, scrubber = _output_path(options), pipeline.settings.scrubber
    batch = _read(options, pipeline.settings)
    job = Job(batch, fingerprint(pipeline, question, options.template), question.schema, scrubber)
    output = output_for(path, job, note) if path else None
    with (
        output.opened(read_only=options.dry_run) if output else nullcontext(match_results(batch.rows, [], scrubber))
    ) as earlier:
        run = BatchRun(pipeline, question, job, earlier, options.limit)
        _note_all(messages.opening_notices(batch, earlier, run))
        _note_all(messages.review_notices(output.review, output.path) if output else ())
        unverified = output.unverified_options if output and run.rows else []
        if unverified:
            note(messages.unverified_notice(unverified))
        if options.dry_run:
            return _dry_run(run, as_json=format is Format.JSON)
        if not options.yes and _is_declined(run, is_unverified=bool(unverified)):
            note("Nothing was asked.")
            return 1
        stop = _execute(run, output, options.jobs)
    if stop:
        note_error(stop)
        return stop.exit_code
    if run.counts["failed"]:
        return 1
    if question.require_sources and (unsourced := run.summary().unsourced_rows):
        note(f"--require-sources is not met in {counted(len(unsourced), 'row')}.")
        return EXIT_NO_SOURCES
    return 0


def _output_path(options: BatchOptions) -> Path | None:
    if not options.output or options.output == "-":
        return None
    path, source = expand_home(options.output), expand_home(options.source)
    if options.source != "-" and file_identity(path) == file_identity(source):
        raise InputError(f"--output names the batch's input, {options.source}.", "Choose another --output.")
    return path


def _read(options: BatchOptions, settings: Settings) -> Batch:
    from_stdin = options.source == "-"
    name, data = "stdin" if from_stdin else options.source, bytearray()
    for chunk in stdin_chunks(settings.timeout_ms) if from_stdin else file_chunks(name):
        data += chunk
        check_input_size(data, name)
    return read_batch(bytes(data), name, options.encoding, options.template, options.sheet)


def _note_all(lines: Iterable[str]) -> None:
    for line in lines:
        note(line)


def _dry_run(run: BatchRun, *, as_json: bool) -> int:
    pipeline, accepted, refused = run.pipeline, 0, defaultdict(list)
    for row, question in run.questions():
        place = {"id": pipeline.settings.scrubber.json(row.id), "row": row.number}
        if isinstance(question, InputError):
            refused[question.message].append(row.sheet_row)
            if as_json:
                show_json(place | {"error": error_object(question, pipeline.settings.scrubber)})
            continue
        accepted += 1
        if as_json:
            show_json(place | preview_object(pipeline.preview(question)))
        elif accepted == 1:
            show_preview(pipeline.preview(question), Format.MARKDOWN)
            show("")
    _note_all(messages.failure_lines(refused, "would fail"))
    (note if as_json else show)(messages.estimate_sentence(accepted, likely_cost(run)))
    return 1 if refused else 0


def _is_declined(run: BatchRun, *, is_unverified: bool) -> bool:
    """With no terminal to ask on, it runs."""
    if run.rows and sys.stderr.isatty():
        run.pipeline.start_loading()
        if needs_consent(run, cost_usd := likely_cost(run)) or is_unverified:
            note(f"{messages.estimate_sentence(len(run.rows), cost_usd)} To try a few first, add --limit 5.")
            with suppress(InputError):
                return not agrees("Start?")
    return False


def _execute(run: BatchRun, output: LinesOutput | None, jobs: int) -> AskGoogleError | None:
    """Returns the error that stopped it early, if one did."""
    resolves_links = bool(output and output.journal.entries and run.question.resolve_links)

    async def work() -> AskGoogleError | None:
        if output and resolves_links:
            _note_all(messages.link_lines(await resolve_links(run.pipeline, output.journal, jobs)))
        return await _ask(run, output, jobs)

    try:
        with output.writing() if output else nullcontext():
            stop = run_and_close(run.pipeline, work) if run.rows or resolves_links else None
    except (KeyboardInterrupt, SystemExit):
        _note_all(messages.summary_lines(run, output))
        raise
    _note_all(messages.summary_lines(run, output))
    return stop


async def _ask(run: BatchRun, output: LinesOutput | None, jobs: int) -> AskGoogleError | None:
    pipeline, has_warned = run.pipeline, False

    def on_wait(error: AskGoogleError) -> None:
        note(f"{error.message} The batch waits {error.retry_after_s:.0f} s, and then continues.")

    with _progress_bar(len(run.rows)) as (print_line, advance):

        def on_result(entry: JournalEntry) -> None:
            nonlocal has_warned
            if not output:
                print_line(entry.line)
            advance(dollars(pipeline.spent.cost_usd))
            if not has_warned and (has_warned := bool(pipeline.store_warnings)):
                note(f"Warning: {pipeline.store_warnings[0]}")

        return await run.ask(jobs, output.journal if output else None, on_result, on_wait)


@contextmanager
def _progress_bar(total: int) -> Iterator[tuple[Callable[[bytes], None], Callable[[str], None]]]:
    """Yields a function that prints a line on stdout, and one that counts a row and shows the cost so far."""

    def write(line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    if not sys.stderr.isatty():
        yield write, lambda cost: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    from ask_google.render.terminal.answers import make_console

    def write_above_bar(line: bytes) -> None:
        console.print(line.decode(), soft_wrap=True, end="")

    console = make_console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}")
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield (
            write_above_bar if sys.stdout.isatty() else write,
            lambda cost: bar.update(task, advance=1, description=cost),
        )
