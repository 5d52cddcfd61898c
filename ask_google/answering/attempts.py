"""Carries out the policy: one loop of requests for one question."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ask_google.answering.billing import Bill, bill_for
from ask_google.answering.policy import Candidate, KeepWaiting, Outcome, Plan, Send, Silence, Situation, Step, next_step
from ask_google.answering.throttles import Cooldowns, HedgeBudget
from ask_google.config.settings import LIKELY_SEARCHES, Settings
from ask_google.engines.protocol import Draft, Engine
from ask_google.errors import ApiError, AskGoogleError, Fault, QuotaError
from ask_google.models import Listener, Question, Search, Status, Words
from ask_google.store.budget.search_limiter import Reservation, SearchLimiter
from ask_google.system.backoff import retry_delay_s
from ask_google.system.clock import RunningClock
from ask_google.system.concurrency import cancel_all

log = logging.getLogger(__name__)
_LINGER_S = 2  # after the end of the reply, for a gateway that sends the usage last and then keeps the line open
_NEAR_LIMIT = "Waiting for other questions to finish, as the search limit is near"


class _ListenerError(Exception):
    """Carries a fault in the caller's own code past the engine, which would take it for a bad reply."""


class Shared(NamedTuple):
    """What all of a client's questions share."""

    settings: Settings
    engine: Engine
    limiter: SearchLimiter
    cooldowns: Cooldowns
    hedges: HedgeBudget


@dataclass(eq=False)
class Attempt:
    """One request."""

    plan: Plan
    draft: Draft
    has_responded: bool = False  # with any event, even an empty one
    progress: int = 0
    is_abandoned: bool = False
    is_ending: bool = False
    queries_seen: int = 0


@dataclass
class Attempts:
    shared: Shared
    question: Question
    plan: Plan
    clock: RunningClock
    deadline: float  # on that clock
    listener: Listener
    reservation: Reservation | None  # None if no search can be billed
    to_candidate: Callable[[Draft], Awaitable[Candidate]]
    made: list[Attempt] = field(default_factory=list)
    timeout_detail: str = ""  # for a timeout's message
    _open: dict[asyncio.Task[Draft | AskGoogleError], Attempt] = field(default_factory=dict)  # not yet acted on

    async def run(self) -> Candidate:
        step: Step = Send(self.plan, "")
        try:
            while isinstance(step, Send | KeepWaiting):
                self.plan = step.plan
                refusal = await self._send(step) if isinstance(step, Send) else None
                step = self._decide(refusal or await self._next_outcome())
        finally:
            await cancel_all(self._open)
        if isinstance(step, AskGoogleError):
            raise step
        return step

    @property
    def bills(self) -> list[Bill]:
        """What each request counts as so far."""
        if not self.reservation:
            return [Bill(attempt.draft) for attempt in self.made]
        return [bill_for(attempt.draft) for attempt in self.made]

    @property
    def _spent_searches(self) -> int:
        """The searches of the requests that are over. Those of an open request are reserved instead."""
        open_attempts = self._live.values()
        return sum(bill_for(attempt.draft).searches for attempt in self.made if attempt not in open_attempts)

    @property
    def lingering(self) -> Draft | None:
        """A reply that was complete when it was cancelled, and only waited for its connection to close."""
        complete = (each.draft for each in self.made if each.is_abandoned and each.draft.ended and each.draft.has_text)
        return next(complete, None)

    @property
    def _live(self) -> dict[asyncio.Task[Draft | AskGoogleError], Attempt]:
        """The open requests that have not lost a race."""
        return {task: attempt for task, attempt in self._open.items() if not attempt.is_abandoned}

    @property
    def _has_response(self) -> bool:
        return any(attempt.has_responded or task.done() for task, attempt in self._live.items())

    def _decide(self, outcome: Outcome) -> Step:
        if isinstance(outcome, AskGoogleError):
            log.debug("Request failed: %s", outcome.message)
            self.timeout_detail = f"The last failure: {outcome.message}"
        settings = self.shared.settings
        situation = Situation(
            time_left_s=self.deadline - self.clock.now(),
            backoff_s=retry_delay_s(
                settings.initial_retry_delay_ms, retries_made=settings.max_retries - self.plan.retries_left
            ),
            in_flight=bool(self._live),
            searches=sum(bill.searches for bill in self.bills),
        )
        return next_step(self.plan, outcome, situation)

    async def _send(self, step: Send) -> AskGoogleError | None:
        """Start the request, unless an open one responds first. Returns what refused it, if anything did."""
        cooldowns, target = self.shared.cooldowns, self.plan.target
        if step.status:
            self.listener(Status(step.status, notable=step.delay_s >= 1))
        await self._pause(step.delay_s)
        if wait_s := cooldowns.left_s(target.model_id):
            if wait_s >= self.deadline - self.clock.now() or self.plan.kept or cooldowns.is_account_limited:
                return cooldowns.refusal(target.model_id)
            self.listener(Status(f"Waiting {wait_s:.1f} s for the rate limit", notable=wait_s >= 1))
            await self._pause(wait_s)
        try:
            if self._has_response or not await self._reserve() or self._has_response:
                return None
        except QuotaError as error:
            return error
        if not self._live:
            self.shared.hedges.requests += 1
            if not self.plan.kept:
                self.listener(Status(f"Searching with {target.name}"))
        # This request may not try a page again, and its answer must still say that the page went unread.
        draft = Draft(target.model_id)
        draft.url_failures = {url: why for each in self.made for url, why in each.draft.url_failures.items() if why}
        self.made.append(attempt := Attempt(self.plan, draft))
        log.debug("Request %d goes to %s", len(self.made), target.model_id)
        self._open[asyncio.create_task(self._request(attempt))] = attempt
        return None

    async def _pause(self, seconds: float) -> None:
        """Wait, but only while no open request has an outcome."""
        if seconds and (live := self._live):
            await asyncio.wait(live, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        elif seconds:
            await asyncio.sleep(seconds)

    async def _reserve(self) -> bool:
        """Whether the limits have room. With no request open, this waits for it."""
        limiter, in_flight = self.shared.limiter, len(self._live)
        spent = self._spent_searches
        if not self.reservation or await limiter.reserve(self.reservation, spent=spent, in_flight=in_flight):
            return True
        if in_flight:
            return False
        self.listener(Status(_NEAR_LIMIT, notable=True))
        self.timeout_detail = f"{_NEAR_LIMIT}."
        await limiter.wait_to_reserve(self.reservation, spent=spent)
        self.timeout_detail = ""
        return True

    async def _next_outcome(self) -> Outcome:
        timeout_s = self.plan.hedge_after_s
        while True:
            with suppress(TimeoutError):
                async with self.clock.timeout(timeout_s):
                    await asyncio.wait(self._open, return_when=asyncio.FIRST_COMPLETED)
            done = [task for task in self._open if task.done()]
            for task in done:
                # A request that lost the race, or failed as another got going, decides nothing.
                if not self._open.pop(task).is_abandoned and not any(each.progress for each in self._live.values()):
                    result = task.result()
                    return await self.to_candidate(result) if isinstance(result, Draft) else result
            if not done:
                if not self._has_response and self.shared.hedges.take():
                    return Silence.SILENCE
                timeout_s = None  # each request has its own timer

    async def _request(self, attempt: Attempt) -> Draft | AskGoogleError:
        draft = attempt.draft

        def on_event(text: str) -> None:
            if attempt.is_abandoned:
                raise asyncio.CancelledError
            attempt.has_responded = True
            if draft.progress > attempt.progress or (draft.ended and not attempt.is_ending):
                if not attempt.progress:
                    self._drop_rivals(attempt)
                attempt.progress, attempt.is_ending = draft.progress, draft.ended
                if silence_s := self._allowed_silence_s(attempt):
                    restart_timer(silence_s)
                if len(draft.queries) > attempt.queries_seen:
                    self._note_many_searches(draft)
                try:
                    self._show(attempt, text)
                except Exception as error:
                    raise _ListenerError from error

        try:
            async with self.clock.timeout(self._allowed_silence_s(attempt)) as restart_timer:
                await self.shared.engine.answer(attempt.plan.request(self.question), draft, on_event, self.listener)
        except TimeoutError:
            if not (draft.ended and draft.has_text):
                message = f"The reply stalled for {self._allowed_silence_s(attempt):g} s."
                return ApiError(message, "Try again.", fault=Fault.TRANSIENT)
        except AskGoogleError as error:
            self.shared.cooldowns.note(attempt.plan.target.model_id, error)
            return error
        except _ListenerError as carrier:
            raise carrier.__cause__ or carrier from None
        except asyncio.CancelledError:
            attempt.is_abandoned = True
            raise
        return draft

    def _note_many_searches(self, draft: Draft) -> None:
        """Publish the searches beyond the likely number, which is all that a killed request would count as."""
        extra_searches = draft.searches - LIKELY_SEARCHES
        if self.reservation and extra_searches > 0 and not draft.ended:
            self.shared.limiter.note_spent(self.reservation, self._spent_searches + extra_searches)

    def _allowed_silence_s(self, attempt: Attempt) -> float | None:
        stall_s = self.shared.settings.stall_ms / 1000
        if attempt.draft.ended:
            return min(_LINGER_S, stall_s)
        return stall_s if attempt.draft.has_text else attempt.plan.target.quiet_s

    def _show(self, attempt: Attempt, text: str) -> None:
        draft = attempt.draft
        if len(draft.queries) > attempt.queries_seen and not draft.ended:
            earlier = set(draft.queries[: attempt.queries_seen])
            for query in dict.fromkeys(draft.queries[attempt.queries_seen :]):
                if query not in earlier and (line := self.shared.settings.scrubber.line(query, 200)):
                    self.listener(Search(line))
            attempt.queries_seen = len(draft.queries)
        if text:
            self.listener(Words(text))

    def _drop_rivals(self, winner: Attempt) -> None:
        for task, attempt in self._open.items():
            if attempt is not winner and task.cancel():
                attempt.is_abandoned = True
