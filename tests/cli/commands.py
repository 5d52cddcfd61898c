"""The command line's commands, for the tests that go through all of them, and a stand-in for a terminal."""

import typer

from ask_google.cli.app import app
from ask_google.cli.formats import Format

COMMANDS = typer.main.get_command(app).commands


def choose_terminal(**options):
    """Stand in for `Format.choose`, so that a command prints as it would in a terminal."""
    return Format.TERMINAL


def subcommands(command):
    return getattr(command, "commands", {})


def command_paths():
    """Return the arguments that lead to each help page: none, a command, or a command and its subcommand."""
    paths = [[]]
    for name, command in COMMANDS.items():
        paths.append([name])
        paths += [[name, subcommand] for subcommand in subcommands(command)]
    return paths
