"""`serve-openai`: an endpoint for chat front ends."""

import secrets
from typing import Annotated

import typer

from ask_google.answering.values import checked
from ask_google.cli.console import command, note
from ask_google.cli.event_loop import run
from ask_google.cli.options import EngineName, Verbose, examples
from ask_google.cli.parsing import Command
from ask_google.config.value_types import ENGINE

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google serve-openai", "ask-google serve-openai --port 9000 --engine browser")


@app.command(cls=Command, epilog=EXAMPLES)
def serve_openai(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = 8080,
    engine: EngineName = None,
    verbose: Verbose = False,
) -> None:
    """Run an OpenAI-compatible endpoint for chat front ends."""
    with command(verbose=verbose) as config:
        from ask_google.servers.openai.endpoint import listen, serve_http

        settings = config.require(engine=checked("engine", engine, ENGINE))
        token = settings.server_token or secrets.token_urlsafe(24)
        with listen(host, port) as listener:
            note(f"Listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1")
            note(f"Bearer token: {settings.origins.get('server_token', token)}")
            run(serve_http(listener, token, settings))
