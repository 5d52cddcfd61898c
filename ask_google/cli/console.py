"""What every command does around its work: settings, logging, output, and errors to exit codes.

Whatever is printed here is scrubbed here.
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

_LABELS = {name: option.label for name, option in OPTIONS.items()} | {"cache": "--no-cache"}
_scrubber: ContextVar[Scrubber] = ContextVar("scrubber")  # the running command's
_LONGEST_LINE = 2000


@contextmanager
def command(*, as_json: bool = False, verbose: bool = False) -> Iterator[Config]:
    config = load_config()
    hide_keys_of(config.settings)
    _set_up_logging(config.scrubber, verbose=verbose)
    try:
        yield config
    except typer.Exit:
        raise
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        raise _report(error, as_json=as_json) from error


def _report(error: Exception, *, as_json: bool) -> typer.Exit:
    known = as_known_error(error)
    if isinstance(known, OptionError):
        known.respell(_as_flag)
    note_error(known)
    if as_json:
        with suppress(OSError):  # the failure may be that we cannot write
            show_json({"error": error_json(known)})
    return typer.Exit(known.exit_code)


def _as_flag(option: str) -> str:
    return _LABELS.get(option) or (f"--{option.replace('_', '-')}" if option[0].islower() else option)


def hide_keys_of(settings: Settings) -> None:
    """Keep the keys in these settings out of all that the command prints from now on."""
    _scrubber.set(settings.scrubber)


def current_scrubber() -> Scrubber:
    return _scrubber.get(None) or Scrubber()


def show(text: str) -> None:
    print(_printable(text), flush=True)


def show_json(value: object) -> None:
    show(to_json(value))


def note(line: str) -> None:
    """One line on stderr, whatever line breaks the text that it quotes has."""
    note_text(one_line(line))


def note_text(text: str) -> None:
    with suppress(OSError):  # a stderr that nobody reads must not cost the answer
        print(_printable(text), file=sys.stderr, flush=True)


def note_error(error: AskGoogleError) -> None:
    note_text(error_text(error, current_scrubber()))


def error_json(error: AskGoogleError) -> dict[str, object]:
    return error_object(error, current_scrubber())


def one_line(text: str, limit: int = _LONGEST_LINE) -> str:
    """For a part of a longer text. A key has to go before the text is cut, or half of it could stay."""
    return current_scrubber().line(text, limit)


def _printable(text: str) -> str:
    return current_scrubber().secrets.sub(REDACTED, strip_controls(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _set_up_logging(scrubber: Scrubber, *, verbose: bool) -> None:
    class Scrubbing(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return scrubber.text(super().format(record))

    # Libraries' warnings and logs can quote the web, so they too are scrubbed, or silent.
    handler = logging.StreamHandler() if verbose else logging.NullHandler()
    handler.setFormatter(Scrubbing("%(relativeCreated)6.0f ms %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.INFO if verbose else logging.WARNING, force=True)
    logging.getLogger("ask_google").setLevel(logging.DEBUG if verbose else logging.WARNING)
    logging.captureWarnings(True)
