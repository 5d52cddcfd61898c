"""Carries out the policy: one loop of requests for one question."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

import tenacity

from ask_google.answering.policy import KeepWaiting, Outcome, Plan, Send, Silence, Step, next_step
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Draft, Engine
from ask_google.errors import ApiError, AskGoogleError, Fault, QuotaError
from ask_google.models import Listener, Question, Status, Words
from ask_google.system.backoff import backoff
from ask_google.system.concurrency import cancel_all

log = logging.getLogger(__name__)


class Cooldowns:
    """When each rate-limited model may be asked again. Concurrent questions share it."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def note(self, model_id: str, error: AskGoogleError) -> None:
        if error.retry_after_s > self.left_s(model_id):
            self._until[model_id] = time.monotonic() + error.retry_after_s

    def left_s(self, model_id: str) -> float:
        return max(self._until.get(model_id, 0) - time.monotonic(), 0)

    def refusal(self, model_id: str) -> QuotaError:
        """For a request that cannot wait its turn."""
        wait_s = self.left_s(model_id)
        return QuotaError(
            f"The rate limit for {model_id} is reached.",
            f"Try again in {wait_s:.0f} s.",
            fault=Fault.RATE_LIMITED,
            retry_after_s=wait_s,
        )


@dataclass(eq=False)
class Flight:
    """One request."""

    plan: Plan
    draft: Draft
    spoke: bool = False
    cancelled: bool = False

    @property
    def searches(self) -> int:
        """An abandoned request may have searched without telling us, so it counts as one search."""
        abandoned = (self.spoke or self.cancelled) and not self.draft.ended
        return max(len(self.draft.distinct_queries), int(abandoned))


@dataclass
class Attempts:
    engine: Engine
    question: Question
    plan: Plan
    settings: Settings
    deadline: float
    cooldowns: Cooldowns
    listener: Listener
    flights: list[Flight] = field(default_factory=list)
    last_error: AskGoogleError | None = None
    _open: dict[asyncio.Task[Outcome], Flight] = field(default_factory=dict)  # outcomes not yet acted on

    async def run(self) -> Draft:
        self._step: Step = Send(self.plan, "")
        self._backoff = backoff(self.settings)
        loop = tenacity.AsyncRetrying(retry=self._decide, wait=self._delay_s, sleep=self._pause)
        try:
            await loop(self._turn)
        finally:
            await cancel_all(self._open)
        if isinstance(self._step, AskGoogleError):
            raise self._step
        assert isinstance(self._step, Draft)
        return self._step

    def _decide(self, state: tenacity.RetryCallState) -> bool:
        assert state.outcome is not None
        outcome: Outcome = state.outcome.result()
        if isinstance(outcome, AskGoogleError):
            log.debug("Request failed: %s", outcome.message)
            self.last_error = outcome
        self._step = step = next_step(
            self.plan,
            outcome,
            time_left_s=self.deadline - time.monotonic(),
            backoff_s=self._backoff(state),
            in_flight=bool(self._live),
        )
        if isinstance(step, Send):
            self.listener(Status(step.status, notable=step.delay_s >= 1))
        if isinstance(step, Send | KeepWaiting):
            self.plan = step.plan
            return True
        return False

    def _delay_s(self, state: tenacity.RetryCallState) -> float:
        return self._step.delay_s if isinstance(self._step, Send) else 0

    async def _pause(self, seconds: float) -> None:
        """Wait, but only while no open request has an outcome."""
        if live := self._live:
            await asyncio.wait(live, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(seconds)

    async def _turn(self) -> Outcome:
        if isinstance(self._step, Send) and (refusal := await self._send()):
            return refusal
        # With an answer in hand, a silent second try is not worth the whole deadline.
        patience_s = self.settings.stall_ms / 1000 if self.plan.kept else self.plan.hedge_after_s
        while True:
            done, _ = await asyncio.wait(self._open, timeout=patience_s, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                del self._open[task]
                # A request that lost the race, or failed as another began to speak, decides nothing.
                if not task.cancelled() and not any(flight.spoke for flight in self._open.values()):
                    return task.result()
            if not done:
                if not self._has_news():
                    return Silence.SILENCE
                patience_s = None  # a request has spoken, and now has its own stall timer

    @property
    def _live(self) -> dict[asyncio.Task[Outcome], Flight]:
        """The open requests that have not lost a race."""
        return {task: flight for task, flight in self._open.items() if not flight.cancelled}

    def _has_news(self) -> bool:
        return any(flight.spoke or task.done() for task, flight in self._live.items())

    async def _send(self) -> AskGoogleError | None:
        model_id = self.plan.target.model_id
        if wait_s := self.cooldowns.left_s(model_id):
            if wait_s >= self.deadline - time.monotonic() or self.plan.kept:
                return self.cooldowns.refusal(model_id)
            self.listener(Status(f"Waiting {wait_s:.1f} s for the rate limit", notable=wait_s >= 1))
            await self._pause(wait_s)
        if not self._has_news():
            if not self._open and not self.plan.kept:
                self.listener(Status(f"Searching with {self.plan.target.name}"))
            flight = Flight(self.plan, Draft(model_id))
            self.flights.append(flight)
            self._open[asyncio.create_task(self._fly(flight))] = flight
        return None

    async def _fly(self, flight: Flight) -> Outcome:
        target, stall_s = flight.plan.target, self.settings.stall_ms / 1000
        request = flight.plan.request(self.question)
        log.debug("Request %d goes to %s", len(self.flights), target.model_id)
        stall = asyncio.timeout(None)

        def heard(text: str) -> None:
            if flight.cancelled:
                raise asyncio.CancelledError
            if not flight.spoke:
                flight.spoke = True
                self._drop_rivals(flight)
            stall.reschedule(asyncio.get_running_loop().time() + stall_s)
            if text:
                self.listener(Words(text))

        try:
            async with stall:
                await self.engine.answer(request, flight.draft, heard, self.listener)
        except TimeoutError:
            return ApiError(f"The reply stalled for {stall_s:g} s.", "Try again.", fault=Fault.TRANSIENT)
        except AskGoogleError as error:
            self.cooldowns.note(target.model_id, error)
            return error
        except asyncio.CancelledError:
            flight.cancelled = True
            raise
        return flight.draft

    def _drop_rivals(self, winner: Flight) -> None:
        for task, flight in self._open.items():
            if flight is not winner and task.cancel():
                flight.cancelled = True
