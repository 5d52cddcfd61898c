"""`research`: start, resume, list or cancel a long report."""

from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any, TypeVar, cast

import typer

from ask_google.answering.options import AskOptions
from ask_google.answering.values import checked
from ask_google.cli import reports
from ask_google.cli.answers import show_preview
from ask_google.cli.consent import agrees
from ask_google.cli.console import command, note, one_line, show, show_json
from ask_google.cli.decoding import Decoder
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.formats import Format
from ask_google.cli.inputs import Inputs, read_question
from ask_google.cli.options import (
    AsJson,
    Encoding,
    Files,
    NoStdin,
    Plain,
    QuestionWords,
    Verbose,
    examples,
    panel_option,
)
from ask_google.cli.parsing import Command
from ask_google.cli.progress import progress
from ask_google.cli.reports import Delivery
from ask_google.cli.stdin import Stdin, stdin_kind
from ask_google.config.settings import Settings
from ask_google.config.value_types import ENGINE
from ask_google.errors import InputError, OptionError
from ask_google.models import CitedAnswer, Estimate, Event, Listener, Question, Run, Status
from ask_google.pipeline import Pipeline
from ask_google.render.objects import to_json
from ask_google.render.saved_links import redirect_links, with_real_links
from ask_google.research.failures import advising_resume
from ask_google.research.records import Records
from ask_google.research.report_files import SavedReport, report_file

app = typer.Typer(add_completion=False)
T = TypeVar("T")
_FOR_WAITING = {"timeout", "resolve_links"}
# What each action takes. Anything else would be ignored, so it is refused.
_ACTIONS = {"list": set(), "cancel": set(), "resume": {"output", "force", *_FOR_WAITING}}
EXAMPLES = examples(
    'ask-google research "Compare managed Postgres offers for a small SaaS" -o report.md',
    'ask-google research --yes --detach -f plan.pdf "What are the risks of this plan?"',
    "ask-google research --resume",
)


@app.command(cls=Command, epilog=EXAMPLES)
def research(
    words: QuestionWords = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Agree to the cost without being asked.")] = False,
    max_agent: Annotated[bool, typer.Option("--max", help="Use the larger agent, at about twice the cost.")] = False,
    system: Annotated[
        str | None, typer.Option("--system", "-s", metavar="TEXT", help="Add an instruction, such as an outline.")
    ] = None,
    detach: Annotated[bool, panel_option("Runs", "--detach", help="Start the run, print its id and exit.")] = False,
    resume: Annotated[
        bool, panel_option("Runs", "--resume", help="Get the last run's report, or that of the ID given after this.")
    ] = False,
    start_again: Annotated[
        bool, panel_option("Runs", "--start-again", help="Pay for a new run although the same request may have one.")
    ] = False,
    lists: Annotated[bool, panel_option("Runs", "--list", help="List the runs that Google still keeps.")] = False,
    cancel: Annotated[str | None, panel_option("Runs", metavar="ID", help="Stop a run.")] = None,
    timeout: Annotated[
        float | None, panel_option("Runs", metavar="SECONDS", help="Stop waiting after this long; the run goes on.")
    ] = None,
    files: Files = None,
    no_stdin: NoStdin = False,
    encoding: Encoding = None,
    no_mask: Annotated[bool, panel_option("Context", "--no-mask", help="Do not mask secrets.")] = False,
    dry_run: Annotated[
        bool, panel_option("Context", "--dry-run", help="Print the request, and start nothing.")
    ] = False,
    output: Annotated[
        str | None, panel_option("Output", "--output", "-o", metavar="FILE", help="Write the report to this file.")
    ] = None,
    force: Annotated[bool, panel_option("Output", "--force", help="Let --output replace a file.")] = False,
    as_json: AsJson = False,
    plain: Plain = False,
    resolve_links: Annotated[
        bool, panel_option("Output", "--resolve-links", help="Use the pages' own URLs, also in a saved report.")
    ] = False,
    no_history: Annotated[bool, panel_option("Output", "--no-history", help="Keep the run's id, but no text.")] = False,
    verbose: Verbose = False,
    # Those of `ask`, so that the intake can say why they are refused.
    engine: Annotated[str | None, typer.Option(hidden=True)] = None,
    model: Annotated[str | None, typer.Option("--model", "-m", hidden=True)] = None,
    since: Annotated[str | None, typer.Option(hidden=True)] = None,
    thinking: Annotated[str | None, typer.Option(hidden=True)] = None,
    schema: Annotated[str | None, typer.Option(hidden=True)] = None,
    sites: Annotated[list[str] | None, typer.Option("--site", hidden=True)] = None,
    exclude_sites: Annotated[list[str] | None, typer.Option("--exclude-site", hidden=True)] = None,
    require_sources: Annotated[bool, typer.Option("--require-sources", hidden=True)] = False,
) -> None:
    """Write a long, cited report. It takes minutes and costs dollars (preview)."""
    with command(as_json=as_json, verbose=verbose) as config:
        options: AskOptions = {
            "system": system,
            "timeout": timeout,
            "resolve_links": resolve_links or None,
            "model": model,
            "since": since,
            "thinking": cast(Any, thinking),
            "schema": schema,
            "sites": sites,
            "exclude_sites": exclude_sites,
            "require_sources": require_sources,
        }
        flags = {"list": lists, "cancel": cancel is not None, "resume": resume, "detach": detach, "max": max_agent}
        flags |= {"dry_run": dry_run, "file": bool(files), "force": force, "output": output is not None}
        flags |= {"start_again": start_again}
        _refuse_clashes([name for name, value in {**flags, **options}.items() if value], words or ())
        engine = checked("engine", engine, ENGINE)
        pipeline = Pipeline(config.require(engine=engine, history=False if no_history else None))
        format = Format.choose(as_json=as_json, plain=plain)
        records = Records(pipeline.settings, pipeline.intake, lambda warning: note(f"Warning: {warning}"))
        if lists:
            reports.show_runs(pipeline.researcher.runs(), records.questions(), format)
            return
        if cancel is not None:
            _cancel(pipeline, cancel, format)
            return
        # What can be refused is refused before anything is read or asked.
        question = pipeline.researcher.intake.read_options(options | {"mask": not no_mask})
        typed_id = words[0] if words else None
        may_edit = resume and resolve_links and not force and output != "-"
        if may_edit and (saved := records.saved_report(typed_id, output)):
            exit_code = _replace_links(pipeline.settings, saved)
            if as_json:  # which always prints the report
                _resume(pipeline, typed_id, Delivery(records, format, None, names_output=False, options=options))
            raise typer.Exit(exit_code)
        file = None if output in (None, "-") else report_file(output or "", as_json=as_json, force=force)
        delivery = Delivery(records, format, file, names_output=output is not None, options=options)
        if resume:
            raise typer.Exit(_resume(pipeline, typed_id, delivery))
        if not words and stdin_kind() in (Stdin.TERMINAL, Stdin.IDLE_SOCKET):
            raise InputError("There is no question.", "Give one, or --resume or --list for an earlier run.")
        inputs = Inputs(words=words or (), files=files or (), no_stdin=no_stdin, decoder=Decoder(encoding))
        meanwhile = None if dry_run else pipeline.start_loading
        question = read_question(pipeline.researcher.intake, question, inputs, meanwhile=meanwhile)
        pipeline.researcher.check_input(question)
        estimate = pipeline.researcher.estimate(max_agent=max_agent)
        note(
            f"A run of {estimate.agent} takes minutes and about {estimate.searches} searches, and is likely to cost "
            f"${estimate.least_usd:g} to ${estimate.most_usd:g} at list price."
        )
        if dry_run:
            show_preview(pipeline.researcher.preview(question, estimate.agent), format)
        elif _is_agreed(pipeline, yes=yes):
            raise typer.Exit(_start(pipeline, question, estimate, delivery, detach=detach, start_again=start_again))
        else:
            note("Nothing was started.")
            raise typer.Exit(1)


def _refuse_clashes(names: list[str], words: Sequence[str]) -> None:
    if action := next((name for name in names if name in _ACTIONS), None):
        if extra := [name for name in names if name not in (action, *_ACTIONS[action])]:
            raise OptionError(f"--{action} does not go with ", extra, ".", "Leave it out.")
        if len(words) > (action == "resume"):
            raise InputError(f"--{action} takes no question.", "`ask-google research --list` shows the runs' ids.")
    elif "detach" in names and (extra := [name for name in names if name in _FOR_WAITING]):
        raise OptionError("--detach does not go with ", extra, ".", "Give it to --resume.")


def _is_agreed(pipeline: Pipeline, *, yes: bool) -> bool:
    pipeline.start_loading()
    if notice := pipeline.settings.key_notice:
        note(f"It is billed to the {notice}.")
    return yes or agrees("Start it?")


def _start(
    pipeline: Pipeline, question: Question, estimate: Estimate, delivery: Delivery, *, detach: bool, start_again: bool
) -> int:
    def on_start(run: Run) -> None:
        note(f"Run {run.id} is under way. If this command stops, `ask-google research --resume {run.id}` picks it up.")
        delivery.records.keep_question(run.id, question)
        if delivery.names_output:  # a run that was joined has the earlier command's
            delivery.records.keep_file(run.id, delivery.file)

    def tell(event: Event) -> None:
        if isinstance(event, Status):
            note(event.message)

    async def start_and_wait() -> tuple[Run, CitedAnswer | None]:
        start = pipeline.researcher.start
        run = await start(question, estimate, on_start, tell, start_again=start_again, file=delivery.file)
        return run, None if detach else await _report(pipeline, run.id, delivery)

    run, report = run_and_close(pipeline, start_and_wait)
    with advising_resume(run.id):
        if report:
            return reports.deliver(run.id, report, delivery)
        show(to_json(reports.run_object(run)) if delivery.format is Format.JSON else run.id)
    return 0


def _resume(pipeline: Pipeline, typed_id: str | None, delivery: Delivery) -> int:
    records = delivery.records
    run_id = records.run_id(typed_id)
    question = records.questions().get(run_id, "")
    if question or typed_id is None:
        note(f"Resuming {run_id}{question and ': '}{one_line(question, 80)}")
    if delivery.names_output:
        records.keep_file(run_id, delivery.file)
    report = run_and_close(pipeline, lambda: _report(pipeline, run_id, delivery))
    with advising_resume(run_id):
        return reports.deliver(run_id, report, delivery)


def _replace_links(settings: Settings, saved: SavedReport) -> int:
    pipeline = Pipeline(settings)
    links = redirect_links(saved.read())
    real_urls = run_and_close(pipeline, lambda: pipeline.researcher.real_urls(links)) if links else {}
    saved.edit(lambda text: with_real_links(text, real_urls))  # read anew, for an edit may have come meanwhile
    reports.note_replaced_links(saved.path, len(real_urls), len(links) - len(real_urls))
    return int(len(real_urls) < len(links))


async def _report(pipeline: Pipeline, run_id: str, delivery: Delivery) -> CitedAnswer:
    timeout_s, resolve_links = delivery.options.get("timeout"), delivery.options.get("resolve_links")
    return await _with_progress(partial(pipeline.researcher.fetch_report, run_id, timeout_s, resolve_links), run_id)


def _cancel(pipeline: Pipeline, run_id: str, format: Format) -> None:
    ended = run_and_close(pipeline, lambda: _with_progress(partial(pipeline.researcher.cancel, run_id), run_id))
    if ended.status == "cancelled":
        note(f"Run {ended.id} is cancelled. What it had used is still billed.")
    else:
        note(f"Run {ended.id} had ended already ({ended.status}). --resume gets any report.")
    if format is Format.JSON:
        show_json(reports.run_object(ended))


async def _with_progress(work: Callable[[Listener], Awaitable[T]], run_id: str) -> T:
    try:
        with progress(on_stderr=True) as listener:
            return await work(listener)
    except CancelledError:
        note(f"The run may go on: `ask-google research --resume {run_id}`, or --cancel.")
        raise
