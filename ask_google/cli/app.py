"""The Typer app. Each command is a module in commands/, which is imported only when it is needed."""

from collections.abc import Iterator, Mapping
from copy import copy
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from ask_google.cli.options import SHORT_HELP, Version, examples
from ask_google.cli.shortcuts import AskingGroup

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
    "serve": "Run the MCP server on stdio.",
    "serve-openai": "Run an OpenAI-compatible endpoint for chat front ends.",
    "browser-setup": "Open the browser engine's window, to deal with consent or a CAPTCHA once.",
}


class _LazyCommands(Mapping[str, Any]):
    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)

    def __getitem__(self, name: str) -> Any:
        if name not in _COMMANDS:
            raise KeyError(name)
        return typer.main.get_command(import_module(f"ask_google.cli.commands.{name.replace('-', '_')}").app)


class _LazyGroup(AskingGroup):
    def __init__(self, **options: Any) -> None:
        options["commands"] = _LazyCommands()
        super().__init__(**options)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        AskingGroup.format_help(self._with_summaries(), ctx, formatter)

    def shell_complete(self, ctx: Any, incomplete: str) -> Any:
        ctx = copy(ctx)
        ctx.command = self._with_summaries()
        return super().shell_complete(ctx, incomplete)

    def _with_summaries(self) -> AskingGroup:
        group = copy(self)
        group.commands = {
            name: TyperCommand(name, help=summary, rich_help_panel=None if name in _MAIN_COMMANDS else "More commands")
            for name, summary in _COMMANDS.items()
        }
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
