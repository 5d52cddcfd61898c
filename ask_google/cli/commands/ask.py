"""`ask`: its options."""

from typing import Annotated

import typer

from ask_google.cli.console import command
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
            autocompletion=completing("THINKING_LEVELS"),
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
        from ask_google.cli.commands.ask_work import AskCommand, run_ask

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
