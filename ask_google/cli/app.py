"""The Typer app. Each command is a module in commands/, which is imported only when it is needed."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer

from ask_google.cli.options import SHORT_HELP, Version, examples
from ask_google.cli.shortcuts import AskingGroup

_MAIN_COMMANDS = ("ask", "route", "check-env", "serve", "login")
_MORE_COMMANDS = ("install", "open", "research", "search", "usage", "serve-openai", "browser-setup", "history")


class _LazyCommands(Mapping[str, Any]):
    def __iter__(self) -> Iterator[str]:
        return iter(_MAIN_COMMANDS + _MORE_COMMANDS)

    def __len__(self) -> int:
        return len(_MAIN_COMMANDS + _MORE_COMMANDS)

    def __getitem__(self, name: str) -> Any:
        if name not in _MAIN_COMMANDS + _MORE_COMMANDS:
            raise KeyError(name)
        command: Any = typer.main.get_command(import_module(f"ask_google.cli.commands.{name.replace('-', '_')}").app)
        command.rich_help_panel = "More commands" if name in _MORE_COMMANDS else None
        return command


class _LazyGroup(AskingGroup):
    def __init__(self, **options: Any) -> None:
        options["commands"] = _LazyCommands()
        super().__init__(**options)


app = typer.Typer(
    name="ask-google",
    cls=_LazyGroup,
    no_args_is_help=True,
    epilog=examples("ask-google login", 'ask-google "what is the latest Node LTS?"', "ask-google install claude-code"),
    pretty_exceptions_enable=False,
    context_settings=SHORT_HELP,
)


@app.callback()
def _main(version: Version = False) -> None:
    """Cited answers from the live web, through Gemini with Google Search."""
