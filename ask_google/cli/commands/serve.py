"""The `serve` command, which runs the MCP server. It is also the whole of the `ask-google-mcp` program."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from ask_google.answering.values import checked
from ask_google.cli.console import command
from ask_google.cli.event_loop import run
from ask_google.cli.listening import DEFAULT_HOST, MAX_PORT, listen_and_serve
from ask_google.cli.options import SHORT_HELP, EngineName, Verbose, Version, examples
from ask_google.cli.parsing import Command
from ask_google.config.loader import Config
from ask_google.config.value_types import ENGINE
from ask_google.errors import InputError
from ask_google.servers.mcp.stdio import serve_stdio

app = typer.Typer(add_completion=False)
EXAMPLES = examples(
    "ask-google serve",
    "claude mcp add ask-google --scope user -- ask-google serve",
    "ask-google serve --http --port 9000",
)
# `serve-openai` has 8080, so the two can run side by side.
_DEFAULT_PORT = 8081


@app.command(cls=Command, epilog=EXAMPLES, context_settings=SHORT_HELP)
def serve(
    http: Annotated[bool, typer.Option("--http", help="Serve HTTP with a bearer token, instead of stdio.")] = False,
    host: Annotated[
        str | None,
        typer.Option("--host", metavar="HOST", help=f"The address for --http; {DEFAULT_HOST} by default."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            "--port",
            metavar="PORT",
            min=0,
            max=MAX_PORT,
            help=f"The port for --http; {_DEFAULT_PORT} by default, and 0 picks a free one.",
        ),
    ] = None,
    engine: EngineName = None,
    verbose: Verbose = False,
    version: Version = False,
) -> None:
    """Run the MCP server for agents, on stdio or HTTP."""
    with command(verbose=verbose) as config:
        chosen_engine = checked("engine", engine, ENGINE)
        if chosen_engine:
            config = config._replace(settings=replace(config.settings, engine=chosen_engine))
        if http:
            if port is None:
                port = _DEFAULT_PORT
            _serve_on_http(config, host or DEFAULT_HOST, port)
        elif host is None and port is None:
            run(serve_stdio(config))
        else:
            raise InputError("--host and --port are for the HTTP server.", "Add --http, or leave them out for stdio.")


def _serve_on_http(config: Config, host: str, port: int) -> None:
    # Unlike on stdio, a person is there to read an error at the start.
    settings = config.require()
    from ask_google.servers.mcp.streamable_http import MCP_PATH, serve_http

    listen_and_serve(partial(serve_http, config), settings, host=host, port=port, path=MCP_PATH)
