"""The `ask` command, which answers one question or a batch of them."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ask_google.answering.options import AskOptions
from ask_google.answering.values import checked
from ask_google.cli.answers import show_answer, show_preview, show_unextracted
from ask_google.cli.console import command
from ask_google.cli.decoding import Decoder
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.follow_ups import read_conversation, remember
from ask_google.cli.formats import Format
from ask_google.cli.inputs import Inputs, read_context, read_question
from ask_google.cli.options import (
    AsJson,
    Encoding,
    EngineName,
    Files,
    NoStdin,
    Plain,
    QuestionWords,
    Verbose,
    completing,
    examples,
    panel_option,
)
from ask_google.cli.parsing import Command
from ask_google.cli.progress import progress
from ask_google.cli.stdin import STDIN_NAMES
from ask_google.config.paths import expand_home
from ask_google.config.value_types import ENGINE, MODEL_NAMES, THINKING_LEVELS
from ask_google.errors import EXIT_NO_SOURCES, ExtractionError, InputError, OptionError
from ask_google.models import CitedAnswer, Listener, Question
from ask_google.pipeline import Pipeline

app = typer.Typer(add_completion=False)
EXAMPLES = examples(
    "ask-google ask what is the latest Node LTS",
    'cargo build 2>&1 | ask-google ask "why does this fail?"',
    'ask-google ask -c "and on Windows?"',
    'ask-google ask -q "latest Node LTS, the number only"',
    'ask-google ask --schema "version, lts bool" --site nodejs.org latest Node',
    'ask-google ask -f error.png "what does this mean?"',
    "ask-google ask --since 7d --json news on Rust",
    "ask-google ask --batch questions.csv --output answers.jsonl",
)

# Matches a name with a dot or a slash, such as schemas/node.json, and with nothing that marks fields or JSON.
_LOOKS_LIKE_A_PATH = re.compile(r"(?=.*[./])[^\s,:{]{1,200}")
# A spreadsheet's code page says nothing about the files beside it.
_BATCH_CONTEXT_DECODER = Decoder(
    remedy="With --batch, --encoding is only for the batch file, so save this one as UTF-8."
)


@app.command(cls=Command, epilog=EXAMPLES)
def ask(
    words: QuestionWords = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "-m",
            metavar="NAME",
            autocompletion=completing(MODEL_NAMES),
            help="auto (the default), flash, flash-lite, or a full model id.",
        ),
    ] = None,
    system: Annotated[
        str | None, typer.Option("--system", "-s", metavar="TEXT", help='Add an instruction, such as "be brief".')
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Prefer pages since then: 7d, 2w, 3mo or 2026-12-01.")
    ] = None,
    sites: Annotated[
        list[str] | None, typer.Option("--site", metavar="DOMAIN", help="Prefer sources on this site; repeatable.")
    ] = None,
    exclude_sites: Annotated[
        list[str] | None,
        typer.Option("--exclude-site", metavar="DOMAIN", help="Prefer sources off this site; repeatable."),
    ] = None,
    thinking: Annotated[
        str | None,
        typer.Option(
            metavar="LEVEL",
            autocompletion=completing(THINKING_LEVELS),
            help="minimal, low, medium, high or xhigh; not every model takes each.",
        ),
    ] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="Give up after this long.")] = None,
    engine: EngineName = None,
    files: Files = None,
    no_stdin: NoStdin = False,
    encoding: Encoding = None,
    no_mask: Annotated[bool, panel_option("Context", "--no-mask", help="Send context with its secrets.")] = False,
    dry_run: Annotated[
        bool, panel_option("Context", "--dry-run", help="Print what would be sent, and send nothing.")
    ] = False,
    as_json: AsJson = False,
    plain: Plain = False,
    quiet: Annotated[
        bool, panel_option("Output", "--quiet", "-q", help="Print the text alone; the rest goes to stderr.")
    ] = False,
    schema: Annotated[
        str | None,
        panel_option(
            "Output", metavar="FIELDS", help='Print these fields as JSON: "name, lts bool", JSON Schema, or a file.'
        ),
    ] = None,
    require_sources: Annotated[
        bool, panel_option("Output", "--require-sources", help="Exit 6 if there is no source, or none on a --site.")
    ] = False,
    resolve_links: Annotated[
        bool, panel_option("Output", "--resolve-links", help="Swap Google's redirect links for the pages' URLs.")
    ] = False,
    verbose: Verbose = False,
    continue_last: Annotated[
        bool,
        panel_option("Follow-ups", "--continue", "-c", help="Continue the last answer in this repository or folder."),
    ] = False,
    from_id: Annotated[
        int | None, panel_option("Follow-ups", "--from", metavar="ID", help="Continue one that `history` lists.")
    ] = None,
    no_search: Annotated[
        bool, panel_option("Follow-ups", "--no-search", help="Only reword or translate; with -c, keep its sources.")
    ] = False,
    no_history: Annotated[bool, panel_option("Follow-ups", "--no-history", help="Do not keep this one.")] = False,
    batch: Annotated[
        str | None,
        panel_option(
            "Batches",
            "--batch",
            metavar="FILE",
            help='Ask each row of a file, or of - for stdin. A question is a template: "Is {Package} maintained?"',
        ),
    ] = None,
    output: Annotated[
        str | None,
        panel_option("Batches", "--output", "-o", metavar="FILE", help="Write here; a rerun asks only what is left."),
    ] = None,
    jobs: Annotated[
        int, panel_option("Batches", "--jobs", "-j", metavar="N", min=1, max=200, help="Questions at a time.")
    ] = 8,
    limit: Annotated[
        int | None, panel_option("Batches", "--limit", metavar="N", min=0, help="Ask only the next N rows.")
    ] = None,
    sheet: Annotated[
        str | None, panel_option("Batches", "--sheet", metavar="NAME", help="Read this sheet, not the first.")
    ] = None,
    yes: Annotated[bool, panel_option("Batches", "--yes", help="Agree to the cost without being asked.")] = False,
) -> None:
    """Answer a question from the live web, with citations."""
    with command(as_json=as_json, verbose=verbose) as config:
        follows_up = continue_last or from_id is not None
        if batch:
            _refuse_clashes_with_batch(batch, files or (), follows_up=follows_up, quiet=quiet)
        if as_json and quiet:
            raise InputError("--quiet does not go with --json.", "Give one of them; the JSON has the text as `text`.")
        if not batch:
            _refuse_batch_options(output=output, limit=limit, sheet=sheet)
        if no_search:
            _refuse_search_options(
                {"since": since, "sites": sites, "exclude_sites": exclude_sites, "schema": schema, "batch": batch}
            )

        # An option that is None leaves the choice to the settings.
        settings = config.require(engine=checked("engine", engine, ENGINE), history=False if no_history else None)
        options: AskOptions = {
            "model": model,
            "system": system,
            "since": since,
            "thinking": cast(Any, thinking),
            "timeout": timeout,
            "schema": _schema_text_or_path(schema),
            "without_search": "chat" if no_search else None,
            "sites": sites,
            "exclude_sites": exclude_sites,
            "require_sources": require_sources,
            "resolve_links": True if resolve_links else None,
            "mask": not no_mask,
        }
        pipeline = Pipeline(settings)
        question = pipeline.intake.read_options(options)
        format = Format.choose(as_json=as_json, plain=plain, value_only=quiet or schema is not None)
        inputs = Inputs(words=words or (), files=files or (), no_stdin=no_stdin, decoder=Decoder(encoding))
        # While stdin keeps us waiting, the SDK can load.
        meanwhile = None if dry_run else pipeline.start_loading

        if batch:
            from ask_google.cli.batch import BatchOptions, ask_batch  # This loads filelock.

            rows_are_on_stdin = batch in STDIN_NAMES
            inputs = replace(inputs, no_stdin=no_stdin or rows_are_on_stdin, decoder=_BATCH_CONTEXT_DECODER)
            question = read_context(pipeline.intake, question, inputs, meanwhile=meanwhile)
            batch_options = BatchOptions(
                source=batch,
                output=output,
                jobs=jobs,
                encoding=encoding,
                template=" ".join(inputs.words) or None,
                dry_run=dry_run,
                limit=limit,
                yes=yes,
                sheet=sheet,
            )
            raise typer.Exit(ask_batch(pipeline, question, batch_options, format))

        question = read_question(pipeline.intake, question, inputs, meanwhile=meanwhile)
        followed_id = None
        if follows_up:
            conversation = read_conversation(pipeline, question, from_id)
            question = pipeline.intake.add_options(question, {"earlier": conversation.turns})
            followed_id = conversation.last_id
        if dry_run:
            show_preview(pipeline.preview(question), format)
            return
        raise typer.Exit(_answer(pipeline, question, format, followed_id))


def _answer(pipeline: Pipeline, question: Question, format: Format, followed_id: int | None) -> int:
    """Get the answer, keep it in the history and print it. Return the exit code."""
    try:
        with progress(show_words=format is Format.TERMINAL, on_stderr=format.is_value) as listener:
            answer = run_and_close(pipeline, lambda: _connect_and_answer(pipeline, question, listener))
    except ExtractionError as error:
        history_id = remember(pipeline, question, error.answer, follows=followed_id)
        show_unextracted(error, format, history_id=history_id)
        return error.exit_code

    history_id = remember(pipeline, question, answer, follows=followed_id)
    show_answer(answer, format, history_id=history_id)
    if question.require_sources and not answer.is_sourced:
        return EXIT_NO_SOURCES
    return 0


async def _connect_and_answer(pipeline: Pipeline, question: Question, listener: Listener) -> CitedAnswer:
    pipeline.start_connecting()
    return await pipeline.answer(question, listener)


def _schema_text_or_path(schema: str | None) -> str | Path | None:
    """Return the value of --schema as a Path if it names a file, and otherwise as it is."""
    if not schema:
        return schema
    path = expand_home(schema)
    # This needs no file to exist, so that a missing one is reported as missing.
    if _LOOKS_LIKE_A_PATH.fullmatch(schema):
        return path
    # A plain name is a field, whichever files happen to lie here.
    is_plain_name = len(path.parts) <= 1 and not path.suffix
    if not is_plain_name and os.path.lexists(path) and not path.is_dir():
        return path
    return schema


def _refuse_clashes_with_batch(batch: str, files: Sequence[str], *, follows_up: bool, quiet: bool) -> None:
    if follows_up:
        raise InputError("--batch takes no --continue or --from.", "Each row is a conversation of its own.")
    if quiet:
        raise InputError("--quiet does not go with --batch.", "For the texts alone, pipe the batch to `jq -r .text`.")
    if batch in STDIN_NAMES and any(file in STDIN_NAMES for file in files):
        raise InputError("stdin cannot be both the batch and its context.", "Put one of them in a file.")


def _refuse_batch_options(*, output: str | None, limit: int | None, sheet: str | None) -> None:
    if output:
        raise InputError("--output is only for --batch.", "To save one answer, redirect it with >.")
    if limit is not None:
        raise InputError("--limit is only for --batch.", "Leave it out.")
    if sheet is not None:
        raise InputError("--sheet is only for --batch.", "Leave it out.")


def _refuse_search_options(values: Mapping[str, object]) -> None:
    """Raise OptionError if any of these options, which need a search, was given."""
    clashes = [name for name, value in values.items() if value]
    if clashes:
        raise OptionError("--no-search does not go with ", clashes, ".", "Leave one of them out.")
