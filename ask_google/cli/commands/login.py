"""`login`: checks a Gemini key, and saves it in ~/.env."""

import getpass
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import typer
import webencodings

from ask_google.cli.consent import agrees
from ask_google.cli.console import command, hide_keys_of, note, show
from ask_google.cli.event_loop import run
from ask_google.cli.options import examples
from ask_google.cli.parsing import Command
from ask_google.cli.stdin import stdin_chunks
from ask_google.config.env_file import UnusableFileError, read_bytes, with_variable
from ask_google.config.layers import HOME_FILE
from ask_google.config.loader import Config, load_config
from ask_google.config.paths import expand_home
from ask_google.config.settings import KEY_PAGE, LOGIN_KEY_NAME, SPECS
from ask_google.config.tracking import TRACKED, why_distrusted
from ask_google.errors import AskGoogleError, ConfigError, InputError
from ask_google.system.files import replace_file

app = typer.Typer(add_completion=False)
EXAMPLES = examples("ask-google login", "pass show gemini | ask-google login")


@app.command(cls=Command, epilog=EXAMPLES, context_settings={"allow_extra_args": True})
def login(ctx: typer.Context) -> None:
    """Check a Gemini API key, and save it in ~/.env."""
    with command() as config:
        # Typer's own complaint would repeat the argument, which is probably the key.
        if ctx.args:
            raise InputError(
                "login takes no argument, which would leave the key in your shell's history.",
                "Run `ask-google login` and paste the key, or pipe it in.",
            )
        _log_in(config)


_LINKS_SETTING = SPECS["resolve_links"].name
_LONGEST_INPUT = 4096
# Nothing that a .env or a shell would need quoted.
_KEY = re.compile(r"[\w.+/=:-]{8,1000}", re.ASCII)


def _log_in(config: Config) -> None:
    path = expand_home(HOME_FILE)
    # Whatever would stop us should do so before the user goes to fetch a key.
    with _saving("The key", LOGIN_KEY_NAME):
        _edited(path, LOGIN_KEY_NAME, "trial")
    key = _read_key(config.require(api_key="trial").timeout_ms)
    _check(key, config)
    with _saving("The key", LOGIN_KEY_NAME):
        replace_file(path, [_edited(path, LOGIN_KEY_NAME, key)], private=True)
    show(f"Google accepts the key. It is saved as {LOGIN_KEY_NAME} in {HOME_FILE}.")
    for caveat in _caveats(key, path):
        note(caveat)
    if _may_ask_about_links(config):
        _ask_about_links(path)
    show("Search also needs billing. To try it for a few cents, run `ask-google check-env --live`.")


def _may_ask_about_links(config: Config) -> bool:
    """Return whether a person is at the terminal who has not chosen yet. A piped key may come from a script."""
    has_chosen = "resolve_links" in config.settings.origins
    return sys.stdin.isatty() and sys.stderr.isatty() and not has_chosen


def _ask_about_links(path: Path) -> None:
    note(
        "Google's links to sources expire after about 30 days, but ask-google can look up the pages' own URLs, "
        "which last. Google asks programs not to do that."
    )
    choice = "true" if agrees("Show the pages' own URLs?") else "false"
    with _saving("Your choice", _LINKS_SETTING):
        replace_file(path, [_edited(path, _LINKS_SETTING, choice)], private=True)
    show(f"Saved {_LINKS_SETTING}={choice} in {HOME_FILE}.")


@contextmanager
def _saving(subject: str, variable: str) -> Iterator[None]:
    try:
        yield
    except (UnusableFileError, OSError) as error:
        state = f"not writable ({error.strerror})" if isinstance(error, OSError) else error
        raise ConfigError(
            f"{subject} cannot be saved: {HOME_FILE} is {state}.",
            f"Set {variable} there yourself, or in the environment.",
        ) from error


def _edited(path: Path, variable: str, value: str) -> bytes:
    if not path.is_absolute():
        raise UnusableFileError("nowhere, as you have no home folder")
    if path.is_fifo():
        raise ConfigError(
            f"The key cannot be saved: {HOME_FILE} is a named pipe.",
            f"Set {LOGIN_KEY_NAME} in the program that writes it, such as 1Password.",
        )
    return with_variable(read_bytes(path) or b"", variable, value)


def _read_key(timeout_ms: int) -> str:
    if sys.stdin and sys.stdin.isatty():
        note(f"Get a key at {KEY_PAGE}")
        try:
            text = getpass.getpass("Paste it here (it stays hidden): ")
        except EOFError:
            text = ""
    else:
        data = b""
        for chunk in stdin_chunks(timeout_ms):
            if len(data := data + chunk) > _LONGEST_INPUT:
                break
        text = webencodings.decode(data, "utf-8")[0]
    if not _KEY.fullmatch(key := text.strip()):
        raise InputError(
            "That is not an API key." if key else "No key was given.",
            f"Give the key alone, with no quotes or spaces. Get one at {KEY_PAGE}.",
        )
    return key


def _check(key: str, config: Config) -> None:
    from ask_google.engines.gemini.key_check import check_key

    settings = replace(config.require(api_key=key, provider="gemini"), origins={"own_api_key": "your input"})
    hide_keys_of(settings)
    try:
        run(check_key(settings))
    except AskGoogleError as error:
        error.hint = f"Nothing was saved. {error.hint}"
        raise


def _caveats(key: str, path: Path) -> Iterator[str]:
    config = load_config()
    settings = config.settings
    if settings.api_key != key:
        yield f"But {settings.api_key_origin} is a different key, and wins. Remove it to use the saved one."
    if settings.provider == "vertex":
        yield f"But {settings.origins['provider']} selects Vertex AI, which uses no key."
    if config.gemini_cli_notice:
        yield config.gemini_cli_notice
    if why_distrusted(path.resolve()) == TRACKED:
        yield f"Git tracks {HOME_FILE}, so take care not to commit the key."
