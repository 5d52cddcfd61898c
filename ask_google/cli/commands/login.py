"""The `login` command, which checks a Gemini key and saves it in ~/.env."""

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

_LINKS_SETTING = SPECS["resolve_links"].name
# This takes the key's place while the file and the settings are checked, before the real key has been read.
_STAND_IN_KEY = "trial"
_LONGEST_INPUT_BYTES = 4096
# Matches a key that neither a .env file nor a shell would need in quotes.
_KEY = re.compile(r"[\w.+/=:-]{8,1000}", re.ASCII)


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
        path = expand_home(HOME_FILE)

        # Whatever is wrong with the file or the settings should stop us before the user goes to fetch a key.
        with _reporting_save_failure("The key", LOGIN_KEY_NAME):
            _edited_file(path, LOGIN_KEY_NAME, _STAND_IN_KEY)
        settings = config.require(api_key=_STAND_IN_KEY)

        key = _read_key(settings.timeout_ms)
        _check_with_google(key, config)
        _save(path, "The key", LOGIN_KEY_NAME, key)
        show(f"Google accepts the key. It is saved as {LOGIN_KEY_NAME} in {HOME_FILE}.")
        _note_caveats(key, path)
        if _may_ask_about_links(config):
            _ask_about_links(path)
        show("Search also needs billing. To try it for a few cents, run `ask-google check-env --live`.")


def _read_key(timeout_ms: int) -> str:
    if sys.stdin and sys.stdin.isatty():
        key = _prompt_for_key().strip()
    else:
        key = _read_piped_key(timeout_ms).strip()
    if not _KEY.fullmatch(key):
        raise InputError(
            "That is not an API key." if key else "No key was given.",
            f"Give the key alone, with no quotes or spaces. Get one at {KEY_PAGE}.",
        )
    return key


def _prompt_for_key() -> str:
    note(f"Get a key at {KEY_PAGE}")
    try:
        return getpass.getpass("Paste it here (it stays hidden): ")
    except EOFError:
        return ""
    except KeyboardInterrupt:
        note("")  # The shell's prompt would otherwise follow ours on its line.
        raise


def _read_piped_key(timeout_ms: int) -> str:
    data = b""
    for chunk in stdin_chunks(timeout_ms):
        data += chunk
        if len(data) > _LONGEST_INPUT_BYTES:
            break
    text, _ = webencodings.decode(data, "utf-8")
    return str(text)


def _check_with_google(key: str, config: Config) -> None:
    from ask_google.engines.gemini.key_check import check_key  # This loads the SDK.

    settings = config.require(api_key=key, provider="gemini")
    # An error names the key's origin, which should not be "the api_key argument" here.
    settings = replace(settings, origins={"own_api_key": "your input"})
    hide_keys_of(settings)
    try:
        run(check_key(settings))
    except AskGoogleError as error:
        error.hint = f"Nothing was saved. {error.hint}"
        raise


def _note_caveats(key: str, path: Path) -> None:
    """Say what would keep the saved key from being used, or would expose it."""
    config = load_config()
    settings = config.settings
    if settings.api_key != key:
        note(f"But {settings.api_key_origin} is a different key, and wins. Remove it to use the saved one.")
    if settings.provider == "vertex":
        note(f"But {settings.origins['provider']} selects Vertex AI, which uses no key.")
    if config.gemini_cli_notice:
        note(config.gemini_cli_notice)
    if why_distrusted(path.resolve()) == TRACKED:
        note(f"Git tracks {HOME_FILE}, so take care not to commit the key.")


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
    _save(path, "Your choice", _LINKS_SETTING, choice)
    show(f"Saved {_LINKS_SETTING}={choice} in {HOME_FILE}.")


def _save(path: Path, subject: str, variable: str, value: str) -> None:
    """Set a variable in the file. `subject` is what an error calls its value."""
    with _reporting_save_failure(subject, variable):
        replace_file(path, [_edited_file(path, variable, value)], private=True)


def _edited_file(path: Path, variable: str, value: str) -> bytes:
    """Return the bytes that the file would have with this variable set."""
    if not path.is_absolute():
        raise UnusableFileError("nowhere, as you have no home folder")
    if path.is_fifo():
        raise ConfigError(
            f"The key cannot be saved: {HOME_FILE} is a named pipe.",
            f"Set {LOGIN_KEY_NAME} in the program that writes it, such as 1Password.",
        )
    return with_variable(read_bytes(path) or b"", variable, value)


@contextmanager
def _reporting_save_failure(subject: str, variable: str) -> Iterator[None]:
    hint = f"Set {variable} there yourself, or in the environment."
    try:
        yield
    except UnusableFileError as error:
        raise ConfigError(f"{subject} cannot be saved: {HOME_FILE} is {error}.", hint) from error
    except OSError as error:
        raise ConfigError(
            f"{subject} cannot be saved: {HOME_FILE} is not writable ({error.strerror}).", hint
        ) from error
