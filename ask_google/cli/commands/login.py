"""`login`: checks a Gemini key, and saves it in ~/.env."""

import typer

from ask_google.cli.console import command
from ask_google.cli.options import examples
from ask_google.errors import InputError

EXAMPLES = examples("ask-google login", "pass show gemini | ask-google login")


def login(ctx: typer.Context) -> None:
    """Check a Gemini API key, and save it in ~/.env."""
    with command() as config:
        # Typer's own complaint would repeat the argument, which is probably the key.
        if ctx.args:
            raise InputError(
                "login takes no argument, which would leave the key in your shell's history.",
                "Run `ask-google login` and paste the key, or pipe it in.",
            )
        from ask_google.cli.key_entry import log_in

        log_in(config)
