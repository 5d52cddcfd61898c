"""`research`: start, resume, list or cancel a long report."""

from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeVar, cast

import typer

from ask_google.answering.options import AskOptions
from ask_google.answering.values import checked
from ask_google.cli import research_records as records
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
from ask_google.cli.stdin import Stdin, stdin_kind
from ask_google.config.value_types import ENGINE
from ask_google.engines.agents import RUN_ID
from ask_google.errors import InputError, OptionError
from ask_google.models import Answer, Estimate, Event, Listener, Question, Run, Status
from ask_google.pipeline import Pipeline
from ask_google.research.report_files import ReportFile, report_file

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


class _Delivery(NamedTuple):
    """How a report is waited for, and where it goes."""

    format: Format
    file: ReportFile | None
    names_output: bool  # `--output -` names no file, but replaces the one that was stored
    options: AskOptions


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
        bool, panel_option("Output", "--resolve-links", help="List the pages' own URLs, which do not expire.")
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
        _refuse_clashes([name for name, value in {**flags, **options}.items() if value], words or ())
        engine = checked("engine", engine, ENGINE)
        pipeline = Pipeline(config.require(engine=engine, history=False if no_history else None))
        format = Format.choose(as_json=as_json, plain=plain)
        if lists:
            records.show_runs(pipeline, as_json=as_json)
            return
        if cancel is not None:
            _cancel(pipeline, cancel, format)
            return
        # What can be refused is refused before anything is read or asked.
        question = pipeline.researcher.intake.read_options(options | {"mask": not no_mask})
        file = None if output in (None, "-") else report_file(output or "", as_json=as_json, force=force)
        delivery = _Delivery(format, file, names_output=output is not None, options=options)
        if resume:
            raise typer.Exit(_resume(pipeline, words[0] if words else None, delivery))
        if not words and stdin_kind() in (Stdin.TERMINAL, Stdin.IDLE_SOCKET):
            raise InputError("There is no question.", "Give one, or --resume or --list for an earlier run.")
        inputs = Inputs(words=words or (), files=files or (), no_stdin=no_stdin, decoder=Decoder(encoding))
        meanwhile = None if dry_run else pipeline.engine.start_loading
        question = read_question(pipeline.researcher.intake, question, inputs, meanwhile=meanwhile)
        estimate = pipeline.researcher.agent.estimate(max_agent=max_agent)
        note(
            f"A run of {estimate.agent} takes minutes and about {estimate.searches} searches, and is likely to cost "
            f"${estimate.least_usd:g} to ${estimate.most_usd:g}."
        )
        if dry_run:
            show_preview(pipeline.researcher.agent.preview(question, estimate.agent), format)
        else:
            raise typer.Exit(_start(pipeline, question, estimate, delivery, yes=yes, detach=detach))


def _refuse_clashes(names: list[str], words: Sequence[str]) -> None:
    if action := next((name for name in names if name in _ACTIONS), None):
        if extra := [name for name in names if name not in (action, *_ACTIONS[action])]:
            raise OptionError(f"--{action} does not go with ", extra, ".", "Leave it out.")
        if len(words) > (action == "resume"):
            raise InputError(f"--{action} takes no question.", "`ask-google research --list` shows the runs' ids.")
    elif "detach" in names and (extra := [name for name in names if name in _FOR_WAITING]):
        raise OptionError("--detach does not go with ", extra, ".", "Give it to --resume.")


def _start(
    pipeline: Pipeline, question: Question, estimate: Estimate, delivery: _Delivery, *, yes: bool, detach: bool
) -> int:
    pipeline.engine.start_loading()
    if notice := pipeline.settings.key_notice:
        note(f"It is billed to the {notice}.")
    if not (yes or agrees("Start it?")):
        note("Nothing was started.")
        return 1

    def on_start(run: Run) -> None:
        note(f"Run {run.id} is under way. If this command stops, `ask-google research --resume` picks it up.")
        records.note_question(pipeline.settings, run.id, pipeline.intake.masked(question))
        if delivery.names_output:
            records.note_file(pipeline.settings, run.id, delivery.file)

    def tell(event: Event) -> None:
        if isinstance(event, Status):
            note(event.message)

    async def start_and_wait() -> tuple[Run, Answer | None]:
        run = await pipeline.researcher.start(question, estimate, on_start, tell)
        return run, None if detach else await _report(pipeline, run.id, delivery)

    run, answer = run_and_close(pipeline, start_and_wait)
    if answer:
        return records.deliver(pipeline, run.id, answer, delivery.file, delivery.format)
    if delivery.format is Format.JSON:
        show_json(records.run_object(run))
    else:
        show(run.id)
    return 0


def _resume(pipeline: Pipeline, typed_id: str | None, delivery: _Delivery) -> int:
    run_id = records.last_id(pipeline.settings) if typed_id is None else checked("id", typed_id, RUN_ID) or ""
    question = records.kept_question(pipeline.settings, run_id)
    if question or typed_id is None:
        note(f"Resuming {run_id}{question and ': '}{one_line(question, 80)}")
    if delivery.names_output:
        records.note_file(pipeline.settings, run_id, delivery.file)
    answer = run_and_close(pipeline, lambda: _report(pipeline, run_id, delivery))
    return records.deliver(pipeline, run_id, answer, delivery.file, delivery.format)


async def _report(pipeline: Pipeline, run_id: str, delivery: _Delivery) -> Answer:
    timeout_s, resolve_links = delivery.options.get("timeout"), delivery.options.get("resolve_links")
    return await _with_progress(partial(pipeline.researcher.report, run_id, timeout_s, resolve_links), run_id)


def _cancel(pipeline: Pipeline, run_id: str, format: Format) -> None:
    ended = run_and_close(pipeline, lambda: _with_progress(partial(pipeline.researcher.cancel, run_id), run_id))
    if ended.status == "cancelled":
        note(f"Run {ended.id} is cancelled. What it had used is still billed.")
    else:
        note(f"Run {ended.id} had ended already ({ended.status}). --resume gets any report.")
    if format is Format.JSON:
        show_json(records.run_object(ended))


async def _with_progress(work: Callable[[Listener], Awaitable[T]], run_id: str) -> T:
    try:
        with progress(on_stderr=True) as listener:
            return await work(listener)
    except CancelledError:
        note(f"The run may go on: `ask-google research --resume {run_id}`, or --cancel.")
        raise
