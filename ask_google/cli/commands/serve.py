"""`serve`: the MCP server."""

from dataclasses import replace

import typer

from ask_google.answering.values import checked
from ask_google.cli.console import command
from ask_google.cli.event_loop import run
from ask_google.cli.options import SHORT_HELP, EngineName, Verbose, Version, examples
from ask_google.cli.parsing import Command
from ask_google.config.value_types import ENGINE
from ask_google.servers.mcp.stdio import serve_stdio

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google serve", "claude mcp add ask-google --scope user -- ask-google serve")


@app.command(cls=Command, epilog=EXAMPLES, context_settings=SHORT_HELP)  # also the whole of ask-google-mcp
def serve(engine: EngineName = None, verbose: Verbose = False, version: Version = False) -> None:
    """Run the MCP server on stdio."""
    with command(verbose=verbose) as config:
        if chosen := checked("engine", engine, ENGINE):
            config = config._replace(settings=replace(config.settings, engine=chosen))
        run(serve_stdio(config))
