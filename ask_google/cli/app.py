"""The Typer apps. A command's module imports what it needs only when it runs."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from ask_google.cli import ask, browser_setup, check_env, history, install, route, search, serve, usage
from ask_google.cli.options import Version, examples
from ask_google.cli.running import command
from ask_google.errors import InputError

_SHARED: dict[str, Any] = {
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}
_MORE = "More commands"


class _PlainFlags:
    """Typer's help shows `<bool>` after a flag, as if it took a value."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class _Command(_PlainFlags, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse `ask what does grep -v do`, which would quietly ask what grep does."""
        typed = [each for each in args if each != "--"]
        rest = super().parse_args(ctx, args)
        words = [each for each in ctx.params.get("words") or () if each != "--"]
        starts = (at for at, each in enumerate(typed) if each == words[0])
        if words and not ctx.resilient_parsing and not any(typed[at : at + len(words)] == words for at in starts):
            raise typer.BadParameter("an option stands between the words; put them in quotes.", ctx)
        return rest


class _Commands(_PlainFlags, TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        ctx.meta["json"] = "--json" in args
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Report a mistyped command line like any other bad input."""
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            with command(as_json=ctx.meta.get("json", False)):
                path = getattr(error, "ctx", None) or ctx
                raise InputError(error.format_message(), f"See `{path.command_path} --help`.") from error


app = typer.Typer(
    name="ask-google",
    cls=_Commands,
    no_args_is_help=True,
    epilog=examples(
        "ask-google ask what is the latest Node LTS", "ask-google check-env", "ask-google install claude-code"
    ),
    **_SHARED,
)


@app.callback()
def _main(version: Version = False) -> None:
    """Cited answers from the live web, through Gemini with Google Search."""


for _function, _examples, _panel in (
    (ask.ask, ask.EXAMPLES, None),
    (route.route, route.EXAMPLES, None),
    (check_env.check_env, check_env.EXAMPLES, None),
    (serve.serve, serve.EXAMPLES, None),
    (install.install, install.EXAMPLES, _MORE),
    (search.search, search.EXAMPLES, _MORE),
    (usage.usage, usage.EXAMPLES, _MORE),
    (serve.serve_openai, serve.OPENAI_EXAMPLES, _MORE),
    (browser_setup.browser_setup, browser_setup.EXAMPLES, _MORE),
):
    app.command(cls=_Command, epilog=_examples, rich_help_panel=_panel)(_function)
app.add_typer(history.app, name="history", cls=_Commands, rich_help_panel=_MORE)

mcp_app = typer.Typer(name="ask-google-mcp", add_completion=False, **_SHARED)
mcp_app.command(cls=_Command, epilog=serve.EXAMPLES, context_settings=_SHARED["context_settings"])(serve.serve)
