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
REQUEST_S = 60
_FIRST_PAUSES_S = (1, 2, 3, 5)
_PAUSE_S = 10
_TRIES = 3  # for a refusal of a run that we know to exist, and for a completed run with no text
_NOTIFY_EVERY_S = 60
_USAGE_PAUSES_S = (1, 3)


async def within(seconds: float, request: Awaitable[T]) -> T:
    try:
        async with RunningClock().timeout(seconds):
            return await request
    except TimeoutError:
        raise ApiError(f"Google did not reply within {seconds:g} s.", "Try again.", fault=Fault.TRANSIENT) from None


async def until_ended(
    poll: Callable[[], Awaitable[RunState]],
    listener: Listener,
    *,
    activity: str,
    age_s: float,
    timeout_s: float,
    exists: bool,
) -> RunState:
    began, pauses = monotonic(), chain(_FIRST_PAUSES_S, repeat(_PAUSE_S))
    failure, refusals, empty_polls, notified_at_s = "", 0, 0, 0.0
    while True:
        was_failing = bool(failure)
        try:
            # Even a very short wait gets one fair poll.
            state = await within(min(REQUEST_S, max(began + timeout_s - monotonic(), _PAUSE_S)), poll())
        except AskGoogleError as error:
            log.debug("Poll failed: %s", error.message)
            failure = error.message
            refusals += not (error.retryable or error.code == "NETWORK_ERROR")
            if refusals >= (_TRIES if exists else 1):
                raise
        else:
            failure, refusals, exists = "", 0, True
            is_empty = state.status == "completed" and not state.text.strip()
            empty_polls += is_empty
            if state.status != "running" and (not is_empty or empty_polls == _TRIES):
                return state
        if (waited_s := monotonic() - began) >= timeout_s:
            message = f"Stopped waiting after {_duration(waited_s)}.{failure and ' The last failure: '}{failure}"
            raise DeadlineError(message, "Try again.")
        if is_notable := waited_s >= notified_at_s + _NOTIFY_EVERY_S or (bool(failure) and not was_failing):
            notified_at_s = waited_s
        trouble = failure and f"; trying again after: {failure}"
        listener(Status(f"{activity}, {_duration(age_s + waited_s)}{trouble}", notable=is_notable))
        await sleep(min(next(pauses), timeout_s - waited_s))


async def with_late_usage(state: RunState, poll: Callable[[], Awaitable[RunState]]) -> RunState:
    """The first poll that shows a run's end can lack its usage. No failure here may cost the report."""
    for pause_s in _USAGE_PAUSES_S:
        if state.tokens:
            break
        await sleep(pause_s)
        with suppress(AskGoogleError):
            later = await within(_PAUSE_S, poll())
            state = replace(state, tokens=later.tokens, searches=later.searches)
    return state


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes and rest else f"{minutes} min" if minutes else f"{rest} s"
