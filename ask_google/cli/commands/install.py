"""The `install` command, which registers the MCP server with a client."""

from typing import Annotated

import typer

from ask_google.answering.values import checked
from ask_google.cli.console import command, note, show
from ask_google.cli.event_loop import run
from ask_google.cli.options import examples
from ask_google.cli.parsing import Command
from ask_google.config.loader import Config
from ask_google.config.value_types import one_of
from ask_google.install.catalog import clients, server_command
from ask_google.install.registration import NeedsHandEdit, register, snippet, unregister

app = typer.Typer(add_completion=False)
EXAMPLES = examples(
    "ask-google install claude-code", "ask-google install cursor --print", "ask-google install codex --remove"
)


def _complete_client_name(incomplete: str) -> list[str]:
    return [name for name in clients() if name.startswith(incomplete)]


@app.command(cls=Command, epilog=EXAMPLES)
def install(
    name: Annotated[
        str,
        typer.Argument(
            metavar="CLIENT",
            autocompletion=_complete_client_name,
            help="claude-code, claude-desktop, cursor, vscode, codex, gemini-cli, antigravity or opencode.",
        ),
    ],
    only_print: Annotated[bool, typer.Option("--print", help="Show the entry, and change nothing.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the entry out again.")] = False,
) -> None:
    """Register the MCP server with a client, for your user."""
    with command() as config:
        known_clients = clients()
        # `checked` takes an empty value for one that was not given, but refuses a space.
        name = checked("CLIENT", name or " ", one_of(*known_clients))
        client = known_clients[name]
        if only_print:
            note(f"To remove from {client.file}:" if remove else f"For {client.file}:")
            show(snippet(client))
            return
        try:
            if remove:
                show(f"Removed from {name}." if unregister(client) else f"It was not registered with {name}.")
                return
            registration = register(client)
        except NeedsHandEdit:
            show(snippet(client))
            raise

        server = server_command()
        outcome = "Registered" if registration.is_changed else "Already registered"
        show(f"{outcome} with {name}: {server[0]}")
        _verify(config, server, registration.environment, client.advice)


def _verify(config: Config, server: list[str], environment: dict[str, str], client_advice: str | None) -> None:
    """Say what the user has still to do, and start the server as the client would."""
    from ask_google.install.verification import key_advice, list_tools  # This loads the MCP SDK.

    for advice in key_advice(config, environment):
        note(advice)
    if client_advice:
        note(client_advice)
    tool_names = run(list_tools(server, environment))
    show(f"The server starts, and lists: {', '.join(tool_names)}")
