"""`research`: its options."""

from typing import Annotated

import typer

from ask_google.cli.console import command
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

EXAMPLES = examples(
    'ask-google research "Compare managed Postgres offers for a small SaaS" -o report.md',
    'ask-google research --yes --detach -f plan.pdf "What are the risks of this plan?"',
    "ask-google research --resume",
)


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
        from ask_google.cli.commands.research_work import ResearchCommand, run_research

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
