"""`install`: register the MCP server with a client."""

from typing import Annotated

import typer

from ask_google.cli.console import command
from ask_google.cli.options import examples

EXAMPLES = examples(
    "ask-google install claude-code", "ask-google install cursor --print", "ask-google install codex --remove"
)


def _client_names(incomplete: str) -> list[str]:
    from ask_google.install.catalog import clients

    return [name for name in clients() if name.startswith(incomplete)]


def install(
    name: Annotated[
        str,
        typer.Argument(
            metavar="CLIENT",
            autocompletion=_client_names,
            help="claude-code, claude-desktop, cursor, vscode, codex, gemini-cli or opencode.",
        ),
    ],
    only_print: Annotated[bool, typer.Option("--print", help="Show the entry, and change nothing.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the entry out again.")] = False,
) -> None:
    """Register the MCP server with a client, for your user."""
    with command() as config:
        from ask_google.cli.commands.install_work import run_install

        run_install(config, name, only_print=only_print, remove=remove)
