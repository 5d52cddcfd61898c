"""The `browser-setup` command, which opens the browser engine's profile for a person to use."""

from contextlib import aclosing

import typer

from ask_google.cli.console import command, note
from ask_google.cli.event_loop import run
from ask_google.cli.options import Verbose, examples
from ask_google.cli.parsing import Command
from ask_google.config.settings import Settings
from ask_google.engines.browser.engine import BrowserEngine
from ask_google.models import ignore_progress

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google browser-setup", "ask-google ask --engine browser latest Node LTS")


@app.command(cls=Command, epilog=EXAMPLES)
def browser_setup(verbose: Verbose = False) -> None:
    """Open the browser engine's window, to deal with consent or a CAPTCHA once."""
    with command(verbose=verbose) as config:
        run(_show_window(config.require(browser_headless=False)))


async def _show_window(settings: Settings) -> None:
    async with aclosing(BrowserEngine(settings)) as browser:
        await browser.prepare()
        note("Deal with any consent form or CAPTCHA, then close the window.")
        await browser.set_up(ignore_progress)
