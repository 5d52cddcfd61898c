"""What every command does around its work: it loads the settings, logs, prints, and turns errors into exit codes.

Whatever is printed here loses its control characters and the user's keys, so no command has to scrub text itself.
The `show` functions write to stdout, and the `note` functions to stderr.
"""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import typer

from ask_google.answering.options import OPTIONS
from ask_google.config.loader import Config, load_config
from ask_google.config.settings import Settings
from ask_google.errors import AskGoogleError, OptionError, as_known_error
from ask_google.render.objects import error_object, error_text, to_json
from ask_google.safety.scrubbing import REDACTED, Scrubber, strip_controls

_LONGEST_LINE = 2000
_LOG_FORMAT = "%(relativeCreated)6.0f ms %(name)s: %(message)s"
# What an error calls an option, by its Python keyword, where that may differ from the keyword with two dashes.
_OPTION_LABELS = {name: option.label for name, option in OPTIONS.items()} | {"cache": "--no-cache"}
_command_scrubber: ContextVar[Scrubber] = ContextVar("scrubber")


@contextmanager
def command(*, as_json: bool = False, verbose: bool = False) -> Iterator[Config]:
    """Run the body of a command with the loaded settings. If it fails, print the error and exit with its code."""
    config = load_config()
    hide_keys_of(config.settings)
    _set_up_logging(config.scrubber, verbose=verbose)
    try:
        yield config
    except typer.Exit:
        raise
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. What is still buffered must not fail again at exit.
        null_device = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null_device, sys.stdout.fileno())
    except Exception as error:
        known_error = as_known_error(error)
        _report(known_error, as_json=as_json)
        raise typer.Exit(known_error.exit_code) from error


def hide_keys_of(settings: Settings) -> None:
    """Keep the keys in these settings out of all that the command prints from now on."""
    _command_scrubber.set(settings.scrubber)


def current_scrubber() -> Scrubber:
    """Return the running command's scrubber, for a renderer that writes to the terminal by itself."""
    return _command_scrubber.get(None) or Scrubber()


def show(text: str) -> None:
    print(_printable(text), flush=True)


def show_json(value: object) -> None:
    show(to_json(value))


def note(line: str) -> None:
    """Print one line on stderr, even if it quotes text that has line breaks."""
    note_text(one_line(line))


def note_text(text: str) -> None:
    """Print any number of lines on stderr."""
    # A stderr that nobody reads must not cost the answer.
    with suppress(OSError):
        print(_printable(text), file=sys.stderr, flush=True)


def note_error(error: AskGoogleError) -> None:
    note_text(error_text(error, current_scrubber()))


def error_json(error: AskGoogleError) -> dict[str, object]:
    """Return the object that `--json` prints for an error."""
    return error_object(error, current_scrubber())


def one_line(text: str, limit: int = _LONGEST_LINE) -> str:
    """Return the text on one line of at most `limit` characters.

    Keys are removed before the text is shortened, since half of a key would no longer be recognised.
    """
    return current_scrubber().line(text, limit)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return a phrase such as "1 row" or "2,000 rows". Give `plural` for a noun that does not just take an s."""
    if number == 1:
        return f"1 {noun}"
    plural = plural or f"{noun}s"
    return f"{number:,} {plural}"


def _printable(text: str) -> str:
    return current_scrubber().secrets.sub(REDACTED, strip_controls(text))


def _report(error: AskGoogleError, *, as_json: bool) -> None:
    if isinstance(error, OptionError):
        error.respell(_as_flag)
    note_error(error)
    if as_json:
        # The failure may be that stdout cannot be written.
        with suppress(OSError):
            show_json({"error": error_json(error)})


def _as_flag(keyword: str) -> str:
    """Return how the command line spells the option with this Python keyword."""
    if label := _OPTION_LABELS.get(keyword):
        return label
    # An argument, such as CLIENT, is named in capitals and has no dashes.
    if not keyword[0].islower():
        return keyword
    return "--" + keyword.replace("_", "-")


class _ScrubbingFormatter(logging.Formatter):
    def __init__(self, scrubber: Scrubber) -> None:
        super().__init__(_LOG_FORMAT)
        self._scrubber = scrubber

    def format(self, record: logging.LogRecord) -> str:
        return self._scrubber.text(super().format(record))


def _set_up_logging(scrubber: Scrubber, *, verbose: bool) -> None:
    # Libraries' warnings and logs can quote the web, so they too are either scrubbed or silent.
    if verbose:
        handler: logging.Handler = logging.StreamHandler()
        handler.setFormatter(_ScrubbingFormatter(scrubber))
        library_level = logging.INFO
        our_level = logging.DEBUG
    else:
        handler = logging.NullHandler()
        library_level = our_level = logging.WARNING
    logging.basicConfig(handlers=[handler], level=library_level, force=True)
    logging.getLogger("ask_google").setLevel(our_level)
    logging.captureWarnings(True)
