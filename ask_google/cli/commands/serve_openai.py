"""The `serve-openai` command, which runs an endpoint for chat front ends."""

from functools import partial
from typing import Annotated

import typer

from ask_google.answering.values import checked
from ask_google.cli.console import command
from ask_google.cli.listening import DEFAULT_HOST, MAX_PORT, listen_and_serve
from ask_google.cli.options import EngineName, Verbose, examples
from ask_google.cli.parsing import Command
from ask_google.config.value_types import ENGINE

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google serve-openai", "ask-google serve-openai --port 9000 --engine browser")
_DEFAULT_PORT = 8080


@app.command(cls=Command, epilog=EXAMPLES)
def serve_openai(
    host: Annotated[str, typer.Option("--host", metavar="HOST", help="The address to listen on.")] = DEFAULT_HOST,
    port: Annotated[
        int, typer.Option("--port", metavar="PORT", min=0, max=MAX_PORT, help="The port; 0 picks a free one.")
    ] = _DEFAULT_PORT,
    engine: EngineName = None,
    verbose: Verbose = False,
) -> None:
    """Run an OpenAI-compatible endpoint for chat front ends."""
    with command(verbose=verbose) as config:
        from ask_google.servers.openai.endpoint import serve_http

        settings = config.require(engine=checked("engine", engine, ENGINE))
        listen_and_serve(partial(serve_http, settings), settings, host=host, port=port, path="/v1")
