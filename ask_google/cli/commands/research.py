"""`research`: start, resume, list or cancel a long report."""

from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

import typer

from ask_google.answering.intake import ANY_QUESTION, AskOptions
from ask_google.answering.values import checked
from ask_google.cli import research_records as records
from ask_google.cli.answers import OutputOptions, show_preview
from ask_google.cli.consent import agrees
from ask_google.cli.console import command, note, show, show_json
from ask_google.cli.decoding import Decoder
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.follow_ups import as_kept
from ask_google.cli.inputs import Inputs, read_question, with_context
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
from ask_google.client import Client
from ask_google.config.loader import Config
from ask_google.config.value_types import ENGINE
from ask_google.engines.agents import RUN_ID
from ask_google.errors import InputError, OptionError
from ask_google.models import Answer, Event, Listener, Run, Status
from ask_google.research.report_files import ReportFile, report_file

app = typer.Typer(add_completion=False)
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
        asked = ResearchCommand(
            options={
                "system": system,
                "timeout": timeout,
                "resolve_links": resolve_links or None,
                "mask": not no_mask,
                "model": model,
                "since": since,
                "thinking": thinking,
                "schema": schema,
                "sites": sites,
                "exclude_sites": exclude_sites,
                "require_sources": require_sources,
            },
            words=words or (),
            yes=yes,
            max_agent=max_agent,
            detach=detach,
            resume=resume,
            lists=lists,
            cancel=cancel,
            engine=engine,
            files=files or (),
            no_stdin=no_stdin,
            encoding=encoding,
            dry_run=dry_run,
            output=output,
            force=force,
            as_json=as_json,
            plain=plain,
            no_history=no_history,
        )
        raise typer.Exit(run_research(config, asked))


T = TypeVar("T")
_FOR_WAITING = {"timeout", "resolve_links"}
# What each action takes. Anything else would be ignored, so it is refused.
_ACTIONS = {"list": set(), "cancel": set(), "resume": {"output", "force", *_FOR_WAITING}}


@dataclass(frozen=True, kw_only=True)
class ResearchCommand:
    options: AskOptions  # those that go to the client as they are
    words: Sequence[str]
    yes: bool
    max_agent: bool
    detach: bool
    resume: bool
    lists: bool
    cancel: str | None
    engine: str | None
    files: Sequence[str]
    no_stdin: bool
    encoding: str | None
    dry_run: bool
    output: str | None
    force: bool
    as_json: bool
    plain: bool
    no_history: bool

    @property
    def shown(self) -> OutputOptions:
        return OutputOptions(as_json=self.as_json, plain=self.plain, dry_run=self.dry_run)

    def report_file(self) -> ReportFile | None:
        if self.output is None or self.output == "-":
            return None
        return report_file(self.output, as_json=self.as_json, force=self.force)


def run_research(config: Config, asked: ResearchCommand) -> int:
    _refuse_clashes(asked)
    engine = checked("engine", asked.engine, ENGINE)
    client = Client(config.require(engine=engine, history=False if asked.no_history else None))
    if asked.lists:
        records.show_runs(client, as_json=asked.as_json)
        return 0
    if asked.cancel is not None:
        return _cancel(client, asked.cancel, as_json=asked.as_json)
    return _resume(client, asked) if asked.resume else _start(client, asked)


def _refuse_clashes(asked: ResearchCommand) -> None:
    values = {"list": asked.lists, "cancel": asked.cancel is not None, "resume": asked.resume, "detach": asked.detach}
    values |= {"max": asked.max_agent, "dry_run": asked.dry_run, "file": bool(asked.files), "force": asked.force}
    values |= {name: bool(value) for name, value in asked.options.items() if name != "mask"}
    given = [name for name, is_given in (values | {"output": asked.output is not None}).items() if is_given]
    if action := next((name for name in given if name in _ACTIONS), None):
        if extra := [name for name in given if name not in (action, *_ACTIONS[action])]:
            raise OptionError(f"--{action} does not go with ", extra, ".", "Leave it out.")
        if len(asked.words) > asked.resume:
            raise InputError(f"--{action} takes no question.", "`ask-google research --list` shows the runs' ids.")
    elif asked.detach and (extra := [name for name in given if name in _FOR_WAITING]):
        raise OptionError("--detach does not go with ", extra, ".", "Give it to --resume.")


def _start(client: Client, asked: ResearchCommand) -> int:
    # What can be refused is refused before anything is read or asked.
    client.preview_research(ANY_QUESTION, **asked.options)
    file = asked.report_file()
    if not asked.words and stdin_kind() in (Stdin.TERMINAL, Stdin.IDLE_SOCKET):
        raise InputError("There is no question.", "Give one, or --resume or --list for an earlier run.")
    given = Inputs(words=asked.words, files=asked.files, no_stdin=asked.no_stdin, decoder=Decoder(asked.encoding))
    text = read_question(client, given, asked.options)
    options = with_context(client, text, given, asked.options, preloads=not asked.dry_run)
    estimate = client.estimate_research(max_agent=asked.max_agent)
    note(
        f"A run of {estimate.agent} takes minutes and about {estimate.searches} searches, and is likely to cost "
        f"${estimate.least_usd:g} to ${estimate.most_usd:g}."
    )
    if asked.dry_run:
        show_preview(client.preview_research(text, max_agent=asked.max_agent, **options), as_json=asked.as_json)
        return 0
    client.start_loading()
    if notice := client.settings.key_notice:
        note(client.settings.scrubber.line(f"It is billed to the {notice}."))
    if not (asked.yes or agrees("Start it?")):
        note("Nothing was started.")
        return 1
    masked = as_kept(client, text, options)

    def on_start(started: Run) -> None:
        note(f"Run {started.id} is under way. If this command stops, `ask-google research --resume` picks it up.")
        records.note_question(client.settings, started.id, masked)
        if asked.output:
            records.note_file(client.settings, started.id, file)

    def tell(event: Event) -> None:
        if isinstance(event, Status):
            note(client.settings.scrubber.line(event.message))

    async def start_and_wait() -> tuple[Run, Answer | None]:
        started = await client.start_research(
            text, max_agent=asked.max_agent, on_start=on_start, on_progress=tell, **options
        )
        return started, None if asked.detach else await _report(client, started.id, asked)

    started, answer = run_and_close(client, start_and_wait)
    if answer:
        return records.deliver(client, started.id, answer, file, asked.shown)
    if asked.as_json:
        show_json(records.run_object(started))
    else:
        show(started.id)
    return 0


def _resume(client: Client, asked: ResearchCommand) -> int:
    file = asked.report_file()
    run_id = checked("id", asked.words[0], RUN_ID) or "" if asked.words else records.last_id(client.settings)
    question = records.kept_question(client.settings, run_id)
    if question or not asked.words:
        note(client.settings.scrubber.line(f"Resuming {run_id}{question and ': '}{question}", len(run_id) + 90))
    if asked.output:
        records.note_file(client.settings, run_id, file)
    answer = run_and_close(client, lambda: _report(client, run_id, asked))
    return records.deliver(client, run_id, answer, file, asked.shown)


async def _report(client: Client, run_id: str, asked: ResearchCommand) -> Answer:
    timeout, resolve_links = asked.options.get("timeout"), asked.options.get("resolve_links")
    return await _watched(
        client,
        lambda listener: client.resume_research(
            run_id, timeout=timeout, resolve_links=resolve_links, on_progress=listener
        ),
        run_id,
    )


def _cancel(client: Client, run_id: str, *, as_json: bool) -> int:
    def cancel(listener: Listener) -> Awaitable[Run]:
        return client.cancel_research(run_id, on_progress=listener)

    ended = run_and_close(client, lambda: _watched(client, cancel, run_id))
    if ended.status == "cancelled":
        note(f"Run {ended.id} is cancelled. What it had used is still billed.")
    else:
        note(f"Run {ended.id} had ended already ({ended.status}). --resume gets any report.")
    if as_json:
        show_json(records.run_object(ended))
    return 0


async def _watched(client: Client, work: Callable[[Listener], Awaitable[T]], run_id: str) -> T:
    try:
        with progress(client.settings.scrubber, on_stderr=True) as listener:
            return await work(listener)
    except CancelledError:
        note(client.settings.scrubber.line(f"The run may go on: `ask-google research --resume {run_id}`, or --cancel."))
        raise
