"""Rewords the errors whose usual advice is meant for someone at a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from ask_google.errors import AskGoogleError, AuthError, OptionError
from ask_google.pipeline import Pipeline


@contextmanager
def explaining_missing_key(pipeline: Pipeline) -> Iterator[None]:
    """Tell a user who has set the key in their shell why the server lacks it."""
    try:
        yield
    except AuthError as error:
        if not pipeline.lacks_api_key:
            raise
        message = f"{error.message} MCP clients often do not pass on a key that is set in the shell."
        raise AuthError(message, f"{error.hint} Then restart this server.") from error


@contextmanager
def advising_research_tools() -> Iterator[None]:
    """Fit the advice about a research run to an agent, which may have no shell."""
    try:
        yield
    except AskGoogleError as error:
        if isinstance(error, OptionError):
            error.respell(_as_research_option)
        if "--resume" in error.hint:
            error.hint += " The get_research tool does the same as --resume."
        raise


def _as_research_option(name: str) -> str:
    # Only the user may pay a second time for the same request, so no tool has this argument.
    return "--start-again to `ask-google research`" if name == "start_again" else name
