"""`ask`: answer one question, or a batch of them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import typer

from ask_google.answering.intake import ANY_QUESTION, AskOptions
from ask_google.answering.values import checked
from ask_google.cli.answers import OutputOptions, ask_one
from ask_google.cli.batch import BatchOptions, ask_batch
from ask_google.cli.console import command
from ask_google.cli.decoding import Decoder
from ask_google.cli.follow_ups import continued
from ask_google.cli.inputs import Inputs, read_question, with_context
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
from ask_google.cli.stdin import STDIN_NAMES
from ask_google.client import Client
from ask_google.config.loader import Config
from ask_google.config.paths import expand_home
from ask_google.config.value_types import ENGINE, MODEL_NAMES, THINKING_LEVELS
from ask_google.errors import InputError

app = typer.Typer(add_completion=False)
EXAMPLES = examples(
    "ask-google ask what is the latest Node LTS",
    'cargo build 2>&1 | ask-google ask "why does this fail?"',
    'ask-google ask -c "and on Windows?"',
    'v=$(ask-google ask -q "latest Node LTS, the number only")',
    "ask-google ask --schema 'version, lts bool' --site nodejs.org latest Node",
    'ask-google ask -f error.png "what does this mean?"',
    "ask-google ask --since 7d --json news on Rust",
    "ask-google ask --batch questions.csv --output answers.jsonl",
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
            "Output", metavar="FIELDS", help="Print these fields as JSON: 'name, lts bool', JSON Schema, or a file."
        ),
    ] = None,
    require_sources: Annotated[
        bool, panel_option("Output", "--require-sources", help="Exit 6 if there is no source, or none on a --site.")
    ] = False,
    resolve_links: Annotated[
        bool, panel_option("Output", "--resolve-links", help="Swap Google's redirect links for the pages' URLs.")
    ] = False,
    verbose: Verbose = False,
    resume: Annotated[
        bool, panel_option("Follow-ups", "--continue", "-c", help="Continue this folder's last answer.")
    ] = False,
    from_id: Annotated[
        int | None, panel_option("Follow-ups", "--from", metavar="ID", help="Continue one that `history` lists.")
    ] = None,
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
) -> None:
    """Answer a question from the live web, with citations."""
    with command(as_json=as_json, verbose=verbose) as config:
        asked = AskCommand(
            options={
                "model": model,
                "system": system,
                "since": since,
                "thinking": thinking,
                "timeout": timeout,
                "sites": sites,
                "exclude_sites": exclude_sites,
                "require_sources": require_sources,
                "resolve_links": resolve_links or None,
                "mask": not no_mask,
            },
            words=words or (),
            engine=engine,
            schema=schema,
            files=files or (),
            no_stdin=no_stdin,
            encoding=encoding,
            dry_run=dry_run,
            as_json=as_json,
            plain=plain,
            quiet=quiet,
            resume=resume,
            from_id=from_id,
            no_history=no_history,
            batch=batch,
            output=output,
            jobs=jobs,
        )
        raise typer.Exit(run_ask(config, asked))


_LOOKS_LIKE_A_PATH = re.compile(r"(?=.*[./])[^\s,:{]{1,200}")  # so that a missing file is reported as one


@dataclass(frozen=True, kw_only=True)
class AskCommand:
    options: AskOptions  # those that go to the client as they are
    words: Sequence[str]
    engine: str | None
    schema: str | None
    files: Sequence[str]
    no_stdin: bool
    encoding: str | None
    dry_run: bool
    as_json: bool
    plain: bool
    quiet: bool
    resume: bool
    from_id: int | None
    no_history: bool
    batch: str | None
    output: str | None
    jobs: int

    @property
    def follows_up(self) -> bool:
        return self.resume or self.from_id is not None


def run_ask(config: Config, asked: AskCommand) -> int:
    _refuse_clashes(asked)
    engine = checked("engine", asked.engine, ENGINE)
    client = Client(config.require(engine=engine, history=False if asked.no_history else None))
    options = asked.options if asked.schema is None else _with_schema(client, asked.options, asked.schema)
    value_only = (asked.quiet or asked.schema is not None) and not asked.as_json
    shown = OutputOptions(as_json=asked.as_json, plain=asked.plain, dry_run=asked.dry_run, value_only=value_only)
    if asked.batch:
        return _ask_rows(client, asked, asked.batch, options, shown)
    return _ask_once(client, asked, options, shown)


def _with_schema(client: Client, options: AskOptions, value: str) -> AskOptions:
    path = expand_home(value)
    is_file = os.path.lexists(path) and not path.is_dir()
    if not (is_file or _LOOKS_LIKE_A_PATH.fullmatch(value)):
        return options | {"schema": value}
    if path.is_fifo():  # as `<(command)` gives, which can be read only once
        return options | AskOptions(schema=client.check(ANY_QUESTION, schema=path).schema)
    return options | {"schema": path}


def _refuse_clashes(asked: AskCommand) -> None:
    if asked.batch and asked.follows_up:
        raise InputError("--batch takes no --continue or --from.", "Each row is a conversation of its own.")
    if asked.batch and asked.quiet:
        raise InputError("--quiet does not go with --batch.", "For the texts alone, pipe the batch to `jq -r .text`.")
    if asked.batch in STDIN_NAMES and any(each in STDIN_NAMES for each in asked.files):
        raise InputError("stdin cannot be both the batch and its context.", "Put one of them in a file.")
    if asked.as_json and asked.quiet:
        raise InputError("--quiet does not go with --json.", "Give one of them; the JSON has the text as `text`.")
    if asked.output and not asked.batch:
        raise InputError("--output is only for --batch.", "To save one answer, redirect it with >.")


def _ask_once(client: Client, asked: AskCommand, options: AskOptions, shown: OutputOptions) -> int:
    given = Inputs(words=asked.words, files=asked.files, no_stdin=asked.no_stdin, decoder=Decoder(asked.encoding))
    text = read_question(client, given, options)
    options = with_context(client, text, given, options, preloads=not asked.dry_run)
    follows = None
    if asked.follows_up:
        options, follows = continued(client.settings, options, asked.from_id)
    return ask_one(client, text, options, shown, follows=follows)


def _ask_rows(client: Client, asked: AskCommand, source: str, options: AskOptions, shown: OutputOptions) -> int:

    # A spreadsheet's code page says nothing about the files beside it.
    decoder = Decoder(remedy="With --batch, --encoding is only for the batch file, so save this one as UTF-8.")
    no_stdin = asked.no_stdin or source in STDIN_NAMES
    given = Inputs(words=asked.words, files=asked.files, no_stdin=no_stdin, decoder=decoder)
    options = with_context(client, None, given, options, preloads=not asked.dry_run)
    batch = BatchOptions(source, asked.output, asked.jobs, asked.encoding, " ".join(asked.words) or None)
    return ask_batch(client, options, batch, shown)
