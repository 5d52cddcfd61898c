"""The `research` command, which starts, resumes, lists or cancels the run that writes a long report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, cast

import typer

from ask_google.answering.options import AskOptions
from ask_google.answering.values import checked
from ask_google.cli.answers import show_preview
from ask_google.cli.consent import agrees
from ask_google.cli.console import command, note
from ask_google.cli.decoding import Decoder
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
from ask_google.cli.reports import Delivery, show_runs
from ask_google.cli.research_runs import cancel_run, resolve_saved_links, resume_run, start_run
from ask_google.config.value_types import ENGINE
from ask_google.errors import InputError, OptionError
from ask_google.models import Estimate
from ask_google.pipeline import Pipeline
from ask_google.research.report_files import report_file
from ask_google.research.run_notes import RunNotes

app = typer.Typer(add_completion=False)
EXAMPLES = examples(
    'ask-google research "Compare managed Postgres offers for a small SaaS" -o report.md',
    'ask-google research --yes --detach -f plan.pdf "What are the risks of this plan?"',
    "ask-google research --resume",
)

_STDOUT = "-"
_WAITING_OPTIONS = {"timeout", "resolve_links"}
# These are the options that go with each action on an existing run. Any other would be ignored, so it is refused.
_OPTIONS_BY_ACTION: dict[str, set[str]] = {
    "list": set(),
    "cancel": set(),
    "resume": {"output", "force", *_WAITING_OPTIONS},
}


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
    list_runs: Annotated[bool, panel_option("Runs", "--list", help="List the runs that Google still keeps.")] = False,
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
    # These options of `ask` are accepted here only so that the error can say why research does not take them.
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
            "resolve_links": True if resolve_links else None,
            "model": model,
            "since": since,
            "thinking": cast(Any, thinking),
            "schema": schema,
            "sites": sites,
            "exclude_sites": exclude_sites,
            "require_sources": require_sources,
        }
        flags = {
            "list": list_runs,
            "cancel": cancel is not None,
            "resume": resume,
            "detach": detach,
            "max": max_agent,
            "dry_run": dry_run,
            "file": files,
            "force": force,
            "output": output is not None,
            "start_again": start_again,
        }
        _refuse_clashes({**flags, **options}, words or ())

        settings = config.require(engine=checked("engine", engine, ENGINE), history=False if no_history else None)
        pipeline = Pipeline(settings)
        format = Format.choose(as_json=as_json, plain=plain)
        run_notes = RunNotes(settings, pipeline.intake, _note_warning)
        if list_runs:
            show_runs(pipeline.researcher.runs(), run_notes.questions(), format)
            return
        if cancel is not None:
            cancel_run(pipeline, cancel, format)
            return

        # The options are checked now, before any input is read or the user is asked to agree.
        question = pipeline.researcher.intake.read_options(options | {"mask": not no_mask})
        delivery = Delivery(run_notes=run_notes, format=format, timeout_s=timeout, resolve_links=resolve_links)
        if resume:
            typed_id = words[0] if words else None
            raise typer.Exit(_resume(pipeline, typed_id, delivery, output, force=force))

        delivery = _with_output(delivery, output, force=force)
        inputs = Inputs(words=words or (), files=files or (), no_stdin=no_stdin, decoder=Decoder(encoding))
        if inputs.lacks_question:
            raise InputError("There is no question.", "Give one, or --resume or --list for an earlier run.")
        meanwhile = None if dry_run else pipeline.start_loading
        question = read_question(pipeline.researcher.intake, question, inputs, meanwhile=meanwhile)
        pipeline.researcher.check_input(question)

        estimate = pipeline.researcher.estimate(max_agent=max_agent)
        _note_estimate(estimate)
        if dry_run:
            show_preview(pipeline.researcher.preview(question, estimate.agent), format)
            return
        if not _is_agreed(pipeline, yes=yes):
            note("Nothing was started.")
            raise typer.Exit(1)
        raise typer.Exit(start_run(pipeline, question, estimate, delivery, detach=detach, start_again=start_again))


def _refuse_clashes(values: Mapping[str, object], words: Sequence[str]) -> None:
    """Raise an error if options were given that do not go together. `values` has each option's value by name."""
    given = [name for name, value in values.items() if value]
    actions = [name for name in given if name in _OPTIONS_BY_ACTION]
    if actions:
        action = actions[0]
        clashes = [name for name in given if name != action and name not in _OPTIONS_BY_ACTION[action]]
        if clashes:
            raise OptionError(f"--{action} does not go with ", clashes, ".", "Leave it out.")
        # The one word that --resume takes is a run's id.
        most_words = 1 if action == "resume" else 0
        if len(words) > most_words:
            raise InputError(f"--{action} takes no question.", "`ask-google research --list` shows the runs' ids.")
    elif "detach" in given:
        clashes = [name for name in given if name in _WAITING_OPTIONS]
        if clashes:
            raise OptionError("--detach does not go with ", clashes, ".", "Give it to --resume.")


def _resume(pipeline: Pipeline, typed_id: str | None, delivery: Delivery, output: str | None, *, force: bool) -> int:
    """Deliver a run's report, or resolve the links in the file that has it already. Return the exit code."""
    saved = None
    # With --force or `--output -`, the user wants the report delivered afresh, and not their saved copy edited.
    if delivery.resolve_links and not force and output != _STDOUT:
        saved = delivery.run_notes.saved_report(typed_id, output)
    if not saved:
        return resume_run(pipeline, typed_id, _with_output(delivery, output, force=force))

    exit_code = resolve_saved_links(pipeline.settings, saved)
    # A program that passes --json always expects the report on stdout.
    if delivery.format is Format.JSON:
        resume_run(pipeline, typed_id, delivery)
    return exit_code


def _with_output(delivery: Delivery, output: str | None, *, force: bool) -> Delivery:
    """Return the delivery with the destination that --output names, once that has been checked."""
    if output is None:
        return delivery
    file = None
    if output != _STDOUT:
        file = report_file(output, as_json=delivery.format is Format.JSON, force=force)
    return replace(delivery, file=file, has_output_option=True)


def _note_estimate(estimate: Estimate) -> None:
    note(
        f"A run of {estimate.agent} takes minutes and about {estimate.searches} searches, and is likely to cost "
        f"${estimate.least_usd:g} to ${estimate.most_usd:g} at list price."
    )


def _is_agreed(pipeline: Pipeline, *, yes: bool) -> bool:
    # The SDK loads while the user reads the estimate.
    pipeline.start_loading()
    if key_notice := pipeline.settings.key_notice:
        note(f"It is billed to the {key_notice}.")
    return yes or agrees("Start it?")


def _note_warning(warning: str) -> None:
    note(f"Warning: {warning}")
