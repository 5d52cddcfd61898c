"""`install`: register the MCP server with a client."""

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


def _client_names(incomplete: str) -> list[str]:
    return [name for name in clients() if name.startswith(incomplete)]


@app.command(cls=Command, epilog=EXAMPLES)
def install(
    name: Annotated[
        str,
        typer.Argument(
            metavar="CLIENT",
            autocompletion=_client_names,
            help="claude-code, claude-desktop, cursor, vscode, codex, gemini-cli, antigravity or opencode.",
        ),
    ],
    only_print: Annotated[bool, typer.Option("--print", help="Show the entry, and change nothing.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the entry out again.")] = False,
) -> None:
    """Register the MCP server with a client, for your user."""
    with command() as config:
        _install(config, name, only_print=only_print, remove=remove)


def _install(config: Config, name: str, *, only_print: bool, remove: bool) -> None:
    known = clients()
    name = checked("CLIENT", name or " ", one_of(*known))
    client = known[name]
    if only_print:
        note(f"{'To remove from' if remove else 'For'} {client.file}:")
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
    show(f"{'Registered' if registration.is_changed else 'Already registered'} with {name}: {server[0]}")

    from ask_google.install.verification import key_advice, list_tools  # with the MCP SDK

    for line in filter(None, [*key_advice(config, registration.environment), client.advice]):
        note(line)
    show(f"The server starts, and lists: {', '.join(run(list_tools(server, registration.environment)))}")
