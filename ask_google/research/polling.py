"""Polls a research run until it ends."""

import logging
from asyncio import sleep
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from time import monotonic
from typing import TypeVar

from ask_google.engines.protocol import RunState
from ask_google.errors import ApiError, AskGoogleError, DeadlineError, Fault
from ask_google.models import Listener, Status
from ask_google.system.clock import RunningClock

log = logging.getLogger(__name__)
T = TypeVar("T")
Poll = Callable[[], Awaitable[RunState]]

_LONGEST_POLL_S = 60
_SHORT_POLL_S = 10
_FIRST_PAUSES_S = (1, 2, 3, 5)
_LATER_PAUSE_S = 10
_PAUSES_FOR_USAGE_S = (1, 3)
_NOTIFY_EVERY_S = 60
_MOST_REFUSALS = 3
_MOST_EMPTY_REPORTS = 3


async def within(seconds: float, request: Awaitable[T]) -> T:
    """Return a request's result, or raise a transient `ApiError` if it takes longer than this."""
    try:
        async with RunningClock().timeout(seconds):
            return await request
    except TimeoutError:
        raise ApiError(f"Google did not reply within {seconds:g} s.", "Try again.", fault=Fault.TRANSIENT) from None


class _Poller:
    """Makes one poll at a time, and decides which failures and empty reports are worth another."""

    def __init__(self, poll: Poll, *, run_exists: bool) -> None:
        self._poll = poll
        self._run_exists = run_exists
        self._refusals = 0
        self._empty_reports = 0
        self.failure = ""  # This is the error message of the latest poll, if that failed.

    async def final_state(self, timeout_s: float) -> RunState | None:
        """Poll once, and return the run's state if it has ended, or None if polling should go on."""
        try:
            state = await within(timeout_s, self._poll())
        except AskGoogleError as error:
            log.debug("Poll failed: %s", error.message)
            self.failure = error.message
            is_transient = error.retryable or error.code == "NETWORK_ERROR"
            if not is_transient:
                self._refusals += 1
                # A run that is known to exist gets a few more tries, while a mistyped id fails at once.
                if not self._run_exists or self._refusals >= _MOST_REFUSALS:
                    raise
            return None

        self.failure = ""
        self._refusals = 0
        self._run_exists = True
        if state.status == "running":
            return None
        if state.status == "completed" and not state.text.strip():
            # The text of a completed run may yet turn up.
            self._empty_reports += 1
            if self._empty_reports < _MOST_EMPTY_REPORTS:
                return None
        return state


async def until_ended(
    poll: Poll, listener: Listener, *, activity: str, age_s: float, timeout_s: float, exists: bool
) -> RunState:
    """Poll until the run ends, and return its last state. Raise a `DeadlineError` after `timeout_s`.

    The listener gets progress such as "Researching, 2 min 5 s", from `activity` and the run's age. `exists` says
    whether the run's id has been confirmed.
    """
    poller = _Poller(poll, run_exists=exists)
    pauses_s = chain(_FIRST_PAUSES_S, repeat(_LATER_PAUSE_S))
    began_at = monotonic()
    notified_after_s = 0.0
    while True:
        was_failing = bool(poller.failure)
        # Even a very short wait gets one fair poll.
        time_left_s = max(began_at + timeout_s - monotonic(), _SHORT_POLL_S)
        state = await poller.final_state(min(time_left_s, _LONGEST_POLL_S))
        if state is not None:
            return state

        waited_s = monotonic() - began_at
        if waited_s >= timeout_s:
            raise _stopped_waiting(waited_s, poller.failure)

        has_begun_to_fail = bool(poller.failure) and not was_failing
        is_notable = has_begun_to_fail or waited_s >= notified_after_s + _NOTIFY_EVERY_S
        if is_notable:
            notified_after_s = waited_s
        progress = f"{activity}, {_duration(age_s + waited_s)}"
        if poller.failure:
            progress += f"; trying again after: {poller.failure}"
        listener(Status(progress, notable=is_notable))

        await sleep(min(next(pauses_s), timeout_s - waited_s))


async def with_late_usage(state: RunState, poll: Poll) -> RunState:
    """Return an ended run's state with its usage, which the first poll that shows the end can lack."""
    for pause_s in _PAUSES_FOR_USAGE_S:
        if state.tokens is not None:
            break
        await sleep(pause_s)
        # No failure here may cost the report.
        with suppress(AskGoogleError):
            later_state = await within(_SHORT_POLL_S, poll())
            state = replace(state, tokens=later_state.tokens, searches=later_state.searches)
    return state


def _stopped_waiting(waited_s: float, last_failure: str) -> DeadlineError:
    message = f"Stopped waiting after {_duration(waited_s)}."
    if last_failure:
        message += f" The last failure: {last_failure}"
    return DeadlineError(message, "Try again.")


def _duration(total_s: float) -> str:
    minutes, seconds = divmod(round(total_s), 60)
    if minutes == 0:
        return f"{seconds} s"
    if seconds == 0:
        return f"{minutes} min"
    return f"{minutes} min {seconds} s"
