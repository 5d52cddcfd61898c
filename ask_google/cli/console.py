"""What every command does around its work: settings, logging, output, and errors to exit codes."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer

from ask_google.config.loader import Config, load_config
from ask_google.errors import OptionError, as_known_error
from ask_google.render.objects import error_object, error_text, to_json
from ask_google.safety.scrubbing import Scrubber

# The options whose flags are not their Python keywords.
_FLAGS = {
    "attachments": "images and PDFs",
    "cache": "--no-cache",
    "context": "context (stdin or --file)",
    "exclude_sites": "--exclude-site",
    "sites": "--site",
}


@contextmanager
def command(*, as_json: bool = False, verbose: bool = False) -> Iterator[Config]:
    config = load_config()
    _set_up_logging(config.scrubber, verbose=verbose)
    try:
        yield config
    except typer.Exit:
        raise
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        raise report(error, config.scrubber, as_json=as_json) from error


def report(error: Exception, scrubber: Scrubber, *, as_json: bool) -> typer.Exit:
    known = as_known_error(error)
    if isinstance(known, OptionError):
        known.respell(_as_flag)
    note(error_text(known, scrubber))
    if as_json:
        with suppress(OSError):  # the failure may be that we cannot write
            show_json({"error": error_object(known, scrubber)})
    return typer.Exit(known.exit_code)


def _as_flag(option: str) -> str:
    return _FLAGS.get(option) or (f"--{option.replace('_', '-')}" if option[0].islower() else option)


def show(text: str) -> None:
    print(text, flush=True)


def show_json(value: object) -> None:
    show(to_json(value))


def note(text: str) -> None:
    with suppress(OSError):  # a stderr that nobody reads must not cost the answer
        print(text, file=sys.stderr, flush=True)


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
