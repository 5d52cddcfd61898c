"""`ask --batch`: reads the rows, gets consent to the cost, and reports on stderr."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from ask_google.batch.estimates import likely_cost, needs_consent
from ask_google.batch.fingerprint import fingerprint
from ask_google.batch.input.rows import Batch, check_input_size, read_batch
from ask_google.batch.job import Job
from ask_google.batch.links import resolve_links
from ask_google.batch.output.destinations import output_for
from ask_google.batch.output.json_records import JournalEntry, id_and_row
from ask_google.batch.output.lines_output import LinesOutput
from ask_google.batch.output.matching import MatchedResults, match_results
from ask_google.batch.run import BatchRun
from ask_google.cli import batch_messages as messages
from ask_google.cli.answers import show_preview
from ask_google.cli.batch_progress import batch_progress
from ask_google.cli.consent import agrees
from ask_google.cli.console import counted, error_json, note, note_error, show, show_json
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
from ask_google.render.previews import preview_object
from ask_google.system.files import file_identity


class BatchOptions(NamedTuple):
    """The options of `ask` that only a batch has."""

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
    """Run or preview a batch, and return its exit code. `question` holds the options of every row."""
    path = _output_path(options)
    batch = _read_input(options, pipeline.settings)
    job = Job(batch, fingerprint(pipeline, question, options.template), question.schema, pipeline.settings.scrubber)
    output = output_for(path, job, note) if path else None
    with _earlier_results(job, output, read_only=options.dry_run) as earlier:
        run = BatchRun(pipeline, question, job, earlier, options.limit)
        _note_all(messages.opening_notices(batch, run, output))
        if options.dry_run:
            return _dry_run(run, as_json=format is Format.JSON)
        is_first_run = not earlier.retained
        if is_first_run and run.rows:
            note(messages.TERMS_NOTICE)
        if not options.yes and _is_declined(run, output):
            note("Nothing was asked.")
            return 1
        stopping_error = _execute(run, output, options.jobs)
    return _report_outcome(run, stopping_error)


def _output_path(options: BatchOptions) -> Path | None:
    """Return the file that `--output` names, or None for stdout."""
    if not options.output or options.output == "-":
        return None
    path = expand_home(options.output)
    if options.source != "-" and file_identity(path) == file_identity(expand_home(options.source)):
        raise InputError(f"--output names the batch's input, {options.source}.", "Choose another --output.")
    return path


def _read_input(options: BatchOptions, settings: Settings) -> Batch:
    if options.source == "-":
        name = "stdin"
        chunks = stdin_chunks(settings.timeout_ms)
    else:
        name = options.source
        chunks = file_chunks(name)
    data = bytearray()
    for chunk in chunks:
        data += chunk
        check_input_size(data, name)
    return read_batch(bytes(data), name, options.encoding, options.template, options.sheet)


def _earlier_results(
    job: Job, output: LinesOutput | None, *, read_only: bool
) -> AbstractContextManager[MatchedResults]:
    if output:
        return output.opened(read_only=read_only)
    return nullcontext(match_results(job.batch.rows, [], job.scrubber))


def _note_all(lines: Iterable[str]) -> None:
    for line in lines:
        note(line)


def _dry_run(run: BatchRun, *, as_json: bool) -> int:
    """Show the first request, or with `as_json` every one, and then the rows that would be refused and the cost."""
    accepted_rows = 0
    refused_rows = defaultdict(list)
    for row in run.rows:
        place = id_and_row(row, run.pipeline.settings.scrubber)
        try:
            question = run.question_of(row)
        except InputError as error:
            refused_rows[error.message].append(row.sheet_row)
            if as_json:
                show_json(place | {"error": error_json(error)})
            continue
        accepted_rows += 1
        if as_json:
            show_json(place | preview_object(run.pipeline.preview(question)))
        elif accepted_rows == 1:
            show_preview(run.pipeline.preview(question), Format.MARKDOWN)
            show("")
    _note_all(messages.failure_lines(refused_rows, "would fail"))
    estimate = messages.estimate_sentence(run, accepted_rows, likely_cost(run))
    if as_json:
        note(estimate)
    else:
        show(estimate)
    return 1 if refused_rows else 0


def _is_declined(run: BatchRun, output: LinesOutput | None) -> bool:
    """Ask the user to confirm a costly or doubtful run, and return whether they said no."""
    if not run.rows or not sys.stderr.isatty():
        return False
    run.pipeline.start_loading()
    cost_usd = likely_cost(run)
    is_doubtful = output is not None and bool(output.unverified_options)
    if not needs_consent(run, cost_usd) and not is_doubtful:
        return False
    note(f"{messages.estimate_sentence(run, len(run.rows), cost_usd)} To try a few first, add --limit 5.")
    try:
        return not agrees("Start?")
    except InputError:  # With no terminal to ask on, the batch runs.
        return False


def _execute(run: BatchRun, output: LinesOutput | None, jobs: int) -> AskGoogleError | None:
    """Do the run and sum it up. Return the error that stopped it early, if one did."""
    has_links_to_resolve = output is not None and bool(output.journal.entries) and run.question.resolve_links

    async def work() -> AskGoogleError | None:
        if output and has_links_to_resolve:
            replaced_links = await resolve_links(run.pipeline, output.journal, jobs)
            _note_all(messages.replaced_links_lines(replaced_links))
        return await _ask_rows(run, output, jobs)

    stopping_error = None
    try:
        with output.writing() if output else nullcontext():
            if output:
                run.share_stored_answers(output.journal)
            if run.rows or has_links_to_resolve:
                stopping_error = run_and_close(run.pipeline, work)
    except (KeyboardInterrupt, SystemExit):
        _note_all(messages.summary_lines(run, output))
        raise
    _note_all(messages.summary_lines(run, output))
    return stopping_error


async def _ask_rows(run: BatchRun, output: LinesOutput | None, jobs: int) -> AskGoogleError | None:
    pipeline = run.pipeline
    has_warned_of_store = False

    def on_wait(error: AskGoogleError) -> None:
        note(f"{error.message} The batch waits {error.retry_after_s:.0f} s, and then continues.")

    def on_result(entry: JournalEntry) -> None:
        nonlocal has_warned_of_store
        if not output:
            progress.print_line(entry.line)
        progress.advance(dollars(pipeline.spent.cost_usd))
        if pipeline.store_warnings and not has_warned_of_store:
            has_warned_of_store = True
            note(f"Warning: {pipeline.store_warnings[0]}")

    with batch_progress(run.rows_awaiting_results) as progress:
        return await run.ask(jobs, output.journal if output else None, on_result, on_wait)


def _report_outcome(run: BatchRun, stopping_error: AskGoogleError | None) -> int:
    """Say why a run did not succeed, if the summary has not, and return its exit code."""
    if stopping_error:
        note_error(stopping_error)
        return stopping_error.exit_code
    if run.counts.failed:
        return 1
    if not run.question.require_sources:
        return 0
    unsourced_rows = run.summary().unsourced_rows
    if unsourced_rows:
        note(f"--require-sources is not met in {counted(len(unsourced_rows), 'row')}.")
        return EXIT_NO_SOURCES
    return 0
