"""The command line's commands, for the tests that go through all of them."""

import typer

from ask_google.cli.app import app

COMMANDS = typer.main.get_command(app).commands


def subcommands(command):
    return getattr(command, "commands", {})


def command_paths():
    """Return the arguments that lead to each help page: none, a command, or a command and its subcommand."""
    paths = [[]]
    for name, command in COMMANDS.items():
        paths.append([name])
        paths += [[name, subcommand] for subcommand in subcommands(command)]
    return paths
