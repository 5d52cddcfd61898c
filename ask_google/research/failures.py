"""Errors that concern a run which exists, or may. None of them invites the user to pay for another."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ask_google.errors import (
    ApiError,
    AskGoogleError,
    AuthError,
    ConfigError,
    DeadlineError,
    Fault,
    OptionError,
    as_known_error,
)
from ask_google.models import Run

_MAY_HAVE_STARTED = "RUN_MAY_HAVE_STARTED"
_CHECK_USAGE = "It cannot be resumed, and may be billed. Check your usage in Google's console."


def id_never_arrived(cause: AskGoogleError) -> ApiError:
    message = f"A run may have started, but its id did not arrive. {cause.message}"
    return ApiError(message, _CHECK_USAGE, code=_MAY_HAVE_STARTED)


def sent_before(earlier: Run) -> OptionError:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(earlier.started_at))
    is_starting = earlier.status == "starting"
    error = OptionError(
        f"The same research was sent at {when}, and {'is waiting for its id' if is_starting else 'may have started'}. "
        "Nothing was sent now. To pay for another run, pass ",
        ["start_again"],
        ".",
        "`ask-google research --list` shows the id once it has come." if is_starting else _CHECK_USAGE,
    )
    error.code = _MAY_HAVE_STARTED
    return error


@contextmanager
def advising_resume(run_id: str, *, exists: bool = True) -> Iterator[None]:
    """Whatever fails now, the caller learns the id, and is not told to try the question again."""
    try:
        yield
    except BrokenPipeError:  # whoever read the report has had enough of it
        raise
    except Exception as failure:
        error = as_known_error(failure)
        is_advised = error.run_id is not None
        error.run_id, error.fault = run_id, Fault.FINAL
        if not is_advised and (exists or error.code != "RUN_NOT_FOUND"):
            error.hint = _resume_hint(error, run_id)
        if error is failure:
            raise
        raise error from failure


def _resume_hint(error: AskGoogleError, run_id: str) -> str:
    command = f"`ask-google research --resume {run_id}`"
    if error.code == "RUN_ENDED":
        return f"{command} checks it once more, at no cost. Any new run is billed."
    has_remedy = isinstance(error, AuthError | ConfigError) or error.code == "RUN_NOT_FOUND"
    may_go_on = isinstance(error, DeadlineError) or error.code == "RUN_STUCK"
    or_cancel = f", or stop it with `--cancel {run_id}`" if may_go_on else ""
    return f"{error.hint if has_remedy else ''} Do not start it again. Use {command}{or_cancel}.".lstrip()
