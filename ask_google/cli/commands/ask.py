"""`ask`: its options."""

from typing import Annotated, Any

import typer

from ask_google.cli.console import command
from ask_google.cli.options import (
    AsJson,
    EngineName,
    Files,
    NoStdin,
    Plain,
    QuestionWords,
    Verbose,
    completing,
    examples,
)
from ask_google.errors import InputError

EXAMPLES = examples(
    "ask-google ask what is the latest Node LTS",
    'cargo build 2>&1 | ask-google ask "why does this fail?"',
    'ask-google ask -c "and on Windows?"',
    "ask-google ask --since 7d --json news on Rust",
    "ask-google ask --batch questions.csv --output answers.jsonl",
)
_ANY_ROW = "?"  # stands for a batch's questions while its options are checked


def _option(panel: str, *names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **more)


def ask(
    words: QuestionWords = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "-m",
            metavar="NAME",
            autocompletion=completing("MODEL_NAMES"),
            help="auto (the default), flash, flash-lite, or a full model id.",
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Search only pages since then: 7d, 2w or 2026-12-01.")
    ] = None,
    thinking: Annotated[
        str | None,
        typer.Option(
            metavar="LEVEL",
            autocompletion=completing("THINKING_LEVELS"),
            help="minimal, low, medium, high or xhigh; not every model takes each.",
        ),
    ] = None,
    engine: EngineName = None,
    files: Files = None,
    no_stdin: NoStdin = False,
    no_mask: Annotated[bool, _option("Context", "--no-mask", help="Send context with its secrets.")] = False,
    dry_run: Annotated[
        bool, _option("Context", "--dry-run", help="Print what would be sent, and send nothing.")
    ] = False,
    as_json: AsJson = False,
    plain: Plain = False,
    require_sources: Annotated[
        bool, _option("Output", "--require-sources", help="Exit 6 if the answer has no sources.")
    ] = False,
    resolve_links: Annotated[
        bool, _option("Output", "--resolve-links", help="Swap Google's redirect links for the pages' URLs.")
    ] = False,
    verbose: Verbose = False,
    resume: Annotated[bool, _option("Follow-ups", "--continue", "-c", help="Continue the last conversation.")] = False,
    from_id: Annotated[
        int | None, _option("Follow-ups", "--from", metavar="ID", help="Continue one that `history` lists.")
    ] = None,
    no_history: Annotated[bool, _option("Follow-ups", "--no-history", help="Do not keep this one.")] = False,
    batch: Annotated[
        str | None,
        _option(
            "Batches",
            "--batch",
            metavar="FILE",
            help="Questions as lines, CSV, TSV or JSON Lines; - is stdin.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        _option("Batches", "--output", "-o", metavar="FILE", help="Write here; a rerun asks only what is left."),
    ] = None,
    jobs: Annotated[
        int, _option("Batches", "--jobs", "-j", metavar="N", min=1, max=200, help="Questions at a time.")
    ] = 8,
    encoding: Annotated[
        str | None, _option("Batches", metavar="NAME", help="The file's code page, such as windows-1252.")
    ] = None,
) -> None:
    """Answer a question from the live web, with citations."""
    with command(as_json=as_json, verbose=verbose) as config:
        from ask_google.answering.intake import AskOptions
        from ask_google.answering.values import checked
        from ask_google.cli import inputs
        from ask_google.cli.commands.ask_one import OutputOptions, ask_one
        from ask_google.client import Client
        from ask_google.config.settings import ENGINE

        follows_up = resume or from_id is not None
        if batch and follows_up:
            raise InputError("--batch takes no --continue or --from.", "Each row is a conversation of its own.")
        if not batch and (output or encoding):
            raise InputError("--output and --encoding go with --batch.", "To save one answer, redirect it with >.")
        client = Client(config.require(engine=checked("engine", engine, ENGINE), history=False if no_history else None))
        options = AskOptions(
            model=model,
            since=since,
            thinking=thinking,
            require_sources=require_sources,
            resolve_links=resolve_links or None,
            mask=not no_mask,
        )
        text = _ANY_ROW if batch else inputs.read_question(words, client.settings)
        client.check(text, **options)  # before waiting for a slow pipe
        options["context"] = inputs.read_context(
            files,
            client.settings,
            use_stdin=not (no_stdin or batch == "-" or inputs.comes_from_stdin(words)),
            meanwhile=None if dry_run else client.start_loading,
        )
        inputs.tell_what_leaves(client.check(text, **options), is_masked=not no_mask)
        shown = OutputOptions(as_json=as_json, plain=plain, dry_run=dry_run)
        if batch:
            from ask_google.cli.commands.ask_batch import BatchOptions, ask_batch

            template = " ".join(words) if words else None
            raise typer.Exit(ask_batch(client, options, BatchOptions(batch, output, jobs, encoding, template), shown))
        raise typer.Exit(ask_one(client, text, options, shown, follows_up=follows_up, from_id=from_id))
