"""What `research` does with a run once its options have been read: start it, resume it or cancel it."""

from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager

from ask_google.cli.console import counted, note, one_line, show, show_json
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.formats import Format
from ask_google.cli.progress import progress
from ask_google.cli.reports import Delivery, deliver, run_object
from ask_google.cli.stored_links import update_stored_links
from ask_google.config.settings import Settings
from ask_google.models import CitedAnswer, Estimate, Event, Listener, Question, Run, Status
from ask_google.pipeline import Pipeline
from ask_google.render.saved_links import redirect_links, with_real_links
from ask_google.research.failures import advising_resume
from ask_google.research.report_files import SavedReport

_LONGEST_QUOTED_QUESTION = 80


def start_run(
    pipeline: Pipeline, question: Question, estimate: Estimate, delivery: Delivery, *, detach: bool, start_again: bool
) -> int:
    """Start a run and deliver its report, or with `detach` print its id. Return the exit code."""

    def on_start(run: Run) -> None:
        note(f"Run {run.id} is under way. If this command stops, `ask-google research --resume {run.id}` picks it up.")
        delivery.run_notes.keep_question(run.id, question)
        # Without --output, a run that an earlier command started keeps that command's file.
        if delivery.has_output_option:
            delivery.run_notes.keep_file(run.id, delivery.file)

    async def start_and_wait() -> tuple[Run, CitedAnswer | None]:
        run = await pipeline.researcher.start(
            question, estimate, on_start, _note_status, start_again=start_again, file=delivery.file
        )
        if detach:
            return run, None
        return run, await _wait_for_report(pipeline, run.id, delivery)

    run, report = run_and_close(pipeline, start_and_wait)
    with advising_resume(run.id):
        if report:
            return deliver(run.id, report, delivery)
        if delivery.format is Format.JSON:
            show_json(run_object(run))
        else:
            show(run.id)
    return 0


def resume_run(pipeline: Pipeline, typed_id: str | None, delivery: Delivery) -> int:
    """Deliver the report of the run whose id was typed, or else of the last run. Return the exit code."""
    run_notes = delivery.run_notes
    run_id = run_notes.run_id(typed_id)
    question = run_notes.questions().get(run_id)
    if question:
        note(f"Resuming {run_id}: {one_line(question, _LONGEST_QUOTED_QUESTION)}")
    elif typed_id is None:
        note(f"Resuming {run_id}")
    if delivery.has_output_option:
        run_notes.keep_file(run_id, delivery.file)

    report = run_and_close(pipeline, lambda: _wait_for_report(pipeline, run_id, delivery))
    with advising_resume(run_id):
        return deliver(run_id, report, delivery)


def cancel_run(pipeline: Pipeline, run_id: str, format: Format) -> None:
    async def cancel() -> Run:
        with _waiting_for_run(run_id) as listener:
            return await pipeline.researcher.cancel(run_id, listener)

    run = run_and_close(pipeline, cancel)
    if run.status == "cancelled":
        note(f"Run {run.id} is cancelled. What it had used is still billed.")
    else:
        note(f"Run {run.id} had ended already ({run.status}). --resume gets any report.")
    if format is Format.JSON:
        show_json(run_object(run))


def resolve_saved_links(settings: Settings, saved: SavedReport) -> int:
    """Replace the redirect links in a report's file and in the history. Return 1 if any is left, and otherwise 0."""
    links = redirect_links(saved.read())
    real_urls = {}
    if links:
        # A pipeline closes with its event loop, and the caller may go on to use its own.
        pipeline = Pipeline(settings)
        real_urls = run_and_close(pipeline, lambda: pipeline.researcher.real_urls(links))
    # This reads the file again, since the user may have edited it in the meantime.
    saved.edit(lambda text: with_real_links(text, real_urls))

    if not links:
        note(f"{saved.path} has none of Google's expiring links, so it is unchanged.")
        return 0
    note(f"Replaced {counted(len(real_urls), 'link')} in {saved.path}.")
    if real_urls:
        update_stored_links(settings, real_urls)
    links_left = len(links) - len(real_urls)
    if links_left:
        note(f"{counted(links_left, 'link')} could not be resolved. A link that has expired never can.")
        return 1
    return 0


async def _wait_for_report(pipeline: Pipeline, run_id: str, delivery: Delivery) -> CitedAnswer:
    # None leaves the choice to the setting.
    resolve_links = True if delivery.resolve_links else None
    with _waiting_for_run(run_id) as listener:
        return await pipeline.researcher.fetch_report(run_id, delivery.timeout_s, resolve_links, listener)


@contextmanager
def _waiting_for_run(run_id: str) -> Iterator[Listener]:
    """Yield a listener that shows progress. If the wait is interrupted, say how to get back to the run."""
    try:
        with progress(on_stderr=True) as listener:
            yield listener
    except CancelledError:
        note(f"The run may go on: `ask-google research --resume {run_id}`, or --cancel.")
        raise


def _note_status(event: Event) -> None:
    if isinstance(event, Status):
        note(event.message)
