"""Asks the router model, a small and quick one, what the local rules cannot tell about a question."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ask_google.answering.shared_state import SharedState
from ask_google.engines.protocol import Draft
from ask_google.errors import AskGoogleError
from ask_google.models import Question, Route
from ask_google.system.clock import RunningClock


class RouterModel:
    """The calls to the router model for one question. Their `drafts` are kept, because they are billed."""

    def __init__(self, shared: SharedState, question: Question) -> None:
        self._shared = shared
        self._question = question
        self._model_id = shared.settings.model_id(shared.settings.router_model)
        self.drafts: list[Draft] = []

    async def route(self) -> Route:
        """Choose the question's tier. If the router fails or is slow, the question goes to the fallback tier."""
        started = time.monotonic()
        timeout_s = self._timeout_s(self._question.timeout_ms / 1000)
        tier = None
        failure = "unusable router output"
        try:
            async with RunningClock().timeout(timeout_s):
                with self._call() as draft:
                    tier = await self._shared.engine.pick_tier(self._question, draft)
        except TimeoutError:
            failure = f"the router timed out after {timeout_s:g} s"
        except AskGoogleError as error:
            failure = f"the router failed: {error.message}"

        duration_ms = round((time.monotonic() - started) * 1000)
        if tier is None:
            return Route(self._shared.settings.router_fallback, "fallback", failure, duration_ms)
        return Route(tier, "model", f"chosen by {self._model_id}", duration_ms)

    async def is_rewording(self, time_left_s: float) -> bool | None:
        """Return whether a follow-up asks for no new fact, or None if the router gives no verdict in time."""
        try:
            async with RunningClock().timeout(self._timeout_s(time_left_s)):
                with self._call() as draft:
                    return await self._shared.engine.is_rewording(self._question, draft)
        except (TimeoutError, AskGoogleError):
            return None

    def warnings(self) -> list[str]:
        """Return the warnings that the engine gave with any of the calls."""
        warnings = []
        for draft in self.drafts:
            warnings += draft.warnings
        return warnings

    def _timeout_s(self, time_left_s: float) -> float:
        """Return how long the router may take. The answer itself keeps at least half of the time."""
        return min(self._shared.settings.router_timeout_ms / 1000, time_left_s / 2)

    @contextmanager
    def _call(self) -> Iterator[Draft]:
        """Yield the draft for one call, unless the router model is rate-limited."""
        cooldowns = self._shared.cooldowns
        if cooldowns.left_s(self._model_id):
            raise cooldowns.refusal(self._model_id)
        draft = Draft(self._model_id)
        self.drafts.append(draft)
        try:
            yield draft
        except AskGoogleError as error:
            cooldowns.note(self._model_id, error)
            raise
