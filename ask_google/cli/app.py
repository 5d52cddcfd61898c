"""The Typer apps. A command's module imports what it needs only when it runs."""

from typing import Any

import typer
from typer.core import TyperGroup

from ask_google.cli import ask, browser_setup, check_env, history, install, route, search, serve, usage
from ask_google.cli.options import Version, examples
from ask_google.cli.running import command
from ask_google.errors import InputError

_SHARED: dict[str, Any] = {
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}
_MORE = "More commands"


class _Commands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Typer's help shows `<bool>` after a flag, as if it took a value.
        for each in (self, *self.commands.values()):
            for parameter in each.params:
                if getattr(parameter, "is_flag", False):
                    parameter.metavar = ""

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


app.command(epilog=ask.EXAMPLES)(ask.ask)
app.command(epilog=route.EXAMPLES)(route.route)
app.command(epilog=check_env.EXAMPLES)(check_env.check_env)
app.command(epilog=serve.EXAMPLES)(serve.serve)
app.command(epilog=install.EXAMPLES, rich_help_panel=_MORE)(install.install)
app.command(epilog=search.EXAMPLES, rich_help_panel=_MORE)(search.search)
app.command(epilog=usage.EXAMPLES, rich_help_panel=_MORE)(usage.usage)
app.command(epilog=serve.OPENAI_EXAMPLES, rich_help_panel=_MORE)(serve.serve_openai)
app.command(epilog=browser_setup.EXAMPLES, rich_help_panel=_MORE)(browser_setup.browser_setup)
app.add_typer(history.app, name="history", rich_help_panel=_MORE)

mcp_app = typer.Typer(name="ask-google-mcp", add_completion=False, **_SHARED)
mcp_app.command(epilog=serve.EXAMPLES, context_settings=_SHARED["context_settings"])(serve.serve)
