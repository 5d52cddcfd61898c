"""The Typer app. Each command is a module in commands/, which is imported only when it is needed."""

from collections.abc import Iterator, Mapping
from copy import copy
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from ask_google.cli.options import SHORT_HELP, Version, examples
from ask_google.cli.shortcuts import AskingGroup

# `--help` lists the commands in this order, which is that in which people need them.
# Each summary repeats its command's docstring, so that listing the commands loads none of them.
_MAIN_COMMANDS = {
    "ask": "Answer a question from the live web, with citations.",
    "login": "Check a Gemini API key, and save it in ~/.env.",
    "history": "List, search, show or delete your conversations of the last 30 days.",
    "open": "Open a source of the last answer in the browser.",
    "usage": "Show searches, tokens and estimated cost by day.",
}
_COMMANDS = _MAIN_COMMANDS | {
    "check-env": "Check the key and the settings, and show where each came from.",
    "install": "Register the MCP server with a client, for your user.",
    "research": "Write a long, cited report. It takes minutes and costs dollars (preview).",
    "search": "List Google's results, through Quarry or your own browser.",
    "route": "Show which model a question would go to, and why.",
    "serve": "Run the MCP server for agents, on stdio or HTTP.",
    "serve-openai": "Run an OpenAI-compatible endpoint for chat front ends.",
    "browser-setup": "Open the browser engine's window, to deal with consent or a CAPTCHA once.",
}


class _LazyCommands(Mapping[str, Any]):
    """The commands by name. Looking one up imports its module."""

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)

    def __getitem__(self, name: str) -> Any:
        if name not in _COMMANDS:
            raise KeyError(name)
        module_name = name.replace("-", "_")
        module = import_module(f"ask_google.cli.commands.{module_name}")
        return typer.main.get_command(module.app)


class _LazyGroup(AskingGroup):
    """The top-level command. It lists and completes its commands without importing them."""

    def __init__(self, **options: Any) -> None:
        options["commands"] = _LazyCommands()
        super().__init__(**options)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        AskingGroup.format_help(self._with_placeholders(), ctx, formatter)

    def shell_complete(self, ctx: Any, incomplete: str) -> Any:
        ctx = copy(ctx)
        ctx.command = self._with_placeholders()
        return super().shell_complete(ctx, incomplete)

    def _with_placeholders(self) -> AskingGroup:
        """Return a copy of this group whose commands have nothing but a name and a summary."""
        placeholders: dict[str, Any] = {}
        for name, summary in _COMMANDS.items():
            panel = None if name in _MAIN_COMMANDS else "More commands"
            placeholders[name] = TyperCommand(name, help=summary, rich_help_panel=panel)
        group = copy(self)
        group.commands = placeholders
        return group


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
