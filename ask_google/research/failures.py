"""Builds the errors about a run that exists, or may exist. None of them invites the user to pay for another."""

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
    """Return the error for a request to start a run that failed in a way which leaves its outcome unknown."""
    message = f"A run may have started, but its id did not arrive. {cause.message}"
    return ApiError(message, _CHECK_USAGE, code=_MAY_HAVE_STARTED)


def sent_before(earlier: Run) -> OptionError:
    """Return the error for a request that is the same as an earlier one, whose run has no id to join it by."""
    if earlier.status == "starting":
        outcome = "is waiting for its id"
        hint = "`ask-google research --list` shows the id once it has come."
    else:
        outcome = "may have started"
        hint = _CHECK_USAGE
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(earlier.started_at))
    error = OptionError(
        f"The same research was sent at {when}, and {outcome}. Nothing was sent now. To pay for another run, pass ",
        ["start_again"],
        ".",
        hint,
    )
    error.code = _MAY_HAVE_STARTED
    return error


@contextmanager
def advising_resume(run_id: str, *, exists: bool = True) -> Iterator[None]:
    """Make any error from the block carry the run's id, and advise resuming the run instead of asking again.

    Pass `exists=False` for an id that nothing has confirmed yet, and which may therefore be mistyped.
    """
    try:
        yield
    except BrokenPipeError:
        # Whoever was reading the report has had enough of it, which is no failure of the run.
        raise
    except Exception as failure:
        error = as_known_error(failure)
        was_advised_by_inner_block = error.run_id is not None
        is_mistyped_id = not exists and error.code == "RUN_NOT_FOUND"
        if not was_advised_by_inner_block and not is_mistyped_id:
            error.hint = _resume_hint(error, run_id)
        error.run_id = run_id
        error.fault = Fault.FINAL
        if error is failure:
            raise
        raise error from failure


def _resume_hint(error: AskGoogleError, run_id: str) -> str:
    command = f"`ask-google research --resume {run_id}`"
    if error.code == "RUN_ENDED":
        return f"{command} checks it once more, at no cost. Any new run is billed."

    may_still_be_running = isinstance(error, DeadlineError) or error.code == "RUN_STUCK"
    if may_still_be_running:
        advice = f"Do not start it again. Use {command}, or stop it with `--cancel {run_id}`."
    else:
        advice = f"Do not start it again. Use {command}."

    # These errors' hints say what to mend before resuming. The others would say to try the question again.
    has_remedy = isinstance(error, AuthError | ConfigError) or error.code == "RUN_NOT_FOUND"
    if has_remedy and error.hint:
        return f"{error.hint} {advice}"
    return advice
