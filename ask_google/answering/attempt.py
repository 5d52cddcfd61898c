"""Runs one request to the engine: reads its stream, reports its progress, and gives up if it stalls."""

import asyncio
from collections.abc import Callable

from ask_google.answering.policy import Plan
from ask_google.answering.shared_state import SharedState
from ask_google.engines.protocol import Draft
from ask_google.errors import ApiError, AskGoogleError, Fault
from ask_google.models import Listener, Question, Search, Words
from ask_google.system.clock import RunningClock

# A gateway may send the usage after the end of the reply and then keep the line open, so that wait is short.
_LINGER_S = 2
_MAX_QUERY_CHARS = 200


class _ListenerError(Exception):
    """Carries a fault in the caller's own code past the engine, which would take it for a bad reply."""


class Attempt:
    """One request, and as much of its reply as has arrived.

    Attributes:
        has_responded: Any event has arrived, even an empty one.
        is_abandoned: The request was cancelled, because it lost a race or because the question ended.
    """

    def __init__(self, shared: SharedState, plan: Plan, draft: Draft, listener: Listener) -> None:
        self._shared = shared
        self._listener = listener
        self.plan = plan
        self.draft = draft
        self.has_responded = False
        self.is_abandoned = False
        self._progress_seen = 0
        self._has_seen_end = False
        self._queries_seen = 0

    @property
    def has_progressed(self) -> bool:
        """Whether an event has brought something, such as a thought, a search or text."""
        return self._progress_seen > 0

    @property
    def is_complete(self) -> bool:
        """Whether the whole reply has arrived, even if its connection is still open."""
        return self.draft.ended and self.draft.has_text

    async def run(
        self,
        question: Question,
        clock: RunningClock,
        *,
        on_first_progress: Callable[[], None],
        on_new_queries: Callable[[], None],
    ) -> Draft | AskGoogleError:
        """Send the request, and return its complete reply or its failure."""
        draft = self.draft

        def on_event(text: str) -> None:
            if self.is_abandoned:
                raise asyncio.CancelledError
            self.has_responded = True
            # A hung model repeats its last event, which must not restart the timer.
            has_just_ended = draft.ended and not self._has_seen_end
            if draft.progress <= self._progress_seen and not has_just_ended:
                return
            if not self.has_progressed:
                on_first_progress()
            self._progress_seen = draft.progress
            self._has_seen_end = draft.ended
            if silence_s := self._allowed_silence_s():
                restart_timer(silence_s)  # The `async with` below binds this before any event arrives.
            if len(draft.queries) > self._queries_seen and not draft.ended:
                on_new_queries()
                self._report_new_queries()
            if text:
                self._report(Words(text))

        try:
            async with clock.timeout(self._allowed_silence_s()) as restart_timer:
                await self._shared.engine.answer(self.plan.request(question), draft, on_event, self._listener)
        except TimeoutError:
            # A complete reply whose connection merely stays open is no failure.
            if not self.is_complete:
                message = f"The reply stalled for {self._allowed_silence_s():g} s."
                return ApiError(message, "Try again.", fault=Fault.TRANSIENT)
        except AskGoogleError as error:
            self._shared.cooldowns.note(self.plan.target.model_id, error)
            return error
        except _ListenerError as carrier:
            raise carrier.__cause__ or carrier from None
        except asyncio.CancelledError:
            self.is_abandoned = True
            raise
        return draft

    def _allowed_silence_s(self) -> float | None:
        """Return how long the next event may take. A model may search and think for long before its text begins."""
        stall_s = self._shared.settings.stall_ms / 1000
        if self.draft.ended:
            return min(_LINGER_S, stall_s)
        if self.draft.has_text:
            return stall_s
        return self.plan.target.quiet_s

    def _report_new_queries(self) -> None:
        queries = self.draft.queries
        reported = set(queries[: self._queries_seen])
        for query in queries[self._queries_seen :]:
            line = self._shared.settings.scrubber.line(query, _MAX_QUERY_CHARS)
            if line and query not in reported:
                self._report(Search(line))
            reported.add(query)
        self._queries_seen = len(queries)

    def _report(self, event: Search | Words) -> None:
        try:
            self._listener(event)
        except Exception as error:
            raise _ListenerError from error
