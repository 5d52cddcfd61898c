"""The Typer apps. A command's module imports what it needs only when it runs."""

from typing import Any

import typer

from ask_google.cli.commands import (
    ask,
    browser_setup,
    check_env,
    history,
    install,
    login,
    open_source,
    research,
    route,
    search,
    serve,
    usage,
)
from ask_google.cli.options import Version, examples
from ask_google.cli.parsing import AskingGroup, Command, CommandGroup

_SHARED: dict[str, Any] = {
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}
_MORE = "More commands"


app = typer.Typer(
    name="ask-google",
    cls=AskingGroup,
    no_args_is_help=True,
    epilog=examples("ask-google login", 'ask-google "what is the latest Node LTS?"', "ask-google install claude-code"),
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
    (open_source.open, open_source.EXAMPLES, _MORE),
    (research.research, research.EXAMPLES, _MORE),
    (search.search, search.EXAMPLES, _MORE),
    (usage.usage, usage.EXAMPLES, _MORE),
    (serve.serve_openai, serve.OPENAI_EXAMPLES, _MORE),
    (browser_setup.browser_setup, browser_setup.EXAMPLES, _MORE),
):
    app.command(cls=Command, epilog=_examples, rich_help_panel=_panel)(_function)
app.command(cls=Command, epilog=login.EXAMPLES, context_settings={"allow_extra_args": True})(login.login)
app.add_typer(history.app, name="history", cls=CommandGroup, rich_help_panel=_MORE)


def keep_only(name: str) -> None:
    """Typer builds every command before it runs one, which takes a twentieth of a quick command's time."""
    function = name.replace("-", "_")
    if named := [each for each in app.registered_commands if each.callback and each.callback.__name__ == function]:
        app.registered_commands, app.registered_groups = named, []


mcp_app = typer.Typer(name="ask-google-mcp", add_completion=False, **_SHARED)
mcp_app.command(cls=Command, epilog=serve.EXAMPLES, context_settings=_SHARED["context_settings"])(serve.serve)
