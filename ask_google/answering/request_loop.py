"""Sends requests for one question until the policy accepts a reply or gives up.

policy.py decides each step, and this module carries it out. Two requests are open at once only after a hedge, and then
the first to make progress cancels the other.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from ask_google.answering.attempt import Attempt
from ask_google.answering.billing import Bill, bill_for
from ask_google.answering.policy import Candidate, KeepWaiting, Outcome, Plan, Send, Silence, Situation, Step, next_step
from ask_google.answering.shared_state import SharedState
from ask_google.config.settings import LIKELY_SEARCHES
from ask_google.engines.protocol import Draft
from ask_google.errors import AskGoogleError, QuotaError
from ask_google.models import Listener, Question, Status
from ask_google.store.budget.search_limiter import Reservation
from ask_google.system.backoff import retry_delay_s
from ask_google.system.clock import RunningClock
from ask_google.system.concurrency import cancel_all

log = logging.getLogger(__name__)
_NOTABLE_DELAY_S = 1
_NEAR_LIMIT = "Waiting for other questions to finish, as the search limit is near"

RequestTask = asyncio.Task[Draft | AskGoogleError]


@dataclass
class RequestLoop:
    """The requests for one question: the first, and any retries, hedge, failover or second try for sources.

    Attributes:
        deadline: The time on `clock` by which the question must be answered.
        reservation: The question's claim on the search limits. It is None if no search can be billed.
        to_candidate: Cites a complete reply.
        attempts: Every request so far.
        timeout_detail: What is holding the question up, for the message of a timeout.
    """

    shared: SharedState
    question: Question
    plan: Plan
    clock: RunningClock
    deadline: float
    listener: Listener
    reservation: Reservation | None
    to_candidate: Callable[[Draft], Awaitable[Candidate]]
    attempts: list[Attempt] = field(default_factory=list)
    timeout_detail: str = ""
    # A task stays here until its outcome has been read.
    _tasks: dict[RequestTask, Attempt] = field(default_factory=dict)

    async def run(self) -> Candidate:
        """Return the reply that the policy accepts, or raise the error at which it gives up."""
        step: Step = Send(self.plan, status="")
        try:
            while isinstance(step, Send | KeepWaiting):
                self.plan = step.plan
                step = self._decide(await self._carry_out(step))
        finally:
            await cancel_all(self._tasks)
        if isinstance(step, AskGoogleError):
            raise step
        return step

    def bills(self) -> list[Bill]:
        """Return what each request counts as so far."""
        if not self.reservation:
            return [Bill(attempt.draft) for attempt in self.attempts]
        return [bill_for(attempt.draft) for attempt in self.attempts]

    def lingering_reply(self) -> Draft | None:
        """Return a reply that was complete when it was cancelled, and only waited for its connection to close."""
        for attempt in self.attempts:
            if attempt.is_abandoned and attempt.is_complete:
                return attempt.draft
        return None

    def plan_of(self, draft: Draft) -> Plan:
        """Return the plan under which this reply was requested."""
        return next(attempt.plan for attempt in self.attempts if attempt.draft is draft)

    async def _carry_out(self, step: Send | KeepWaiting) -> Outcome:
        """Send the step's request if it has one, and wait for whatever happens next."""
        if isinstance(step, Send):
            try:
                should_send = await self._wait_for_turn(step)
            except QuotaError as refusal:
                return refusal
            if should_send:
                self._start_request()
        return await self._next_outcome()

    def _decide(self, outcome: Outcome) -> Step:
        if isinstance(outcome, AskGoogleError):
            log.debug("Request failed: %s", outcome.message)
            self.timeout_detail = f"The last failure: {outcome.message}"
        settings = self.shared.settings
        retries_made = settings.max_retries - self.plan.retries_left
        situation = Situation(
            time_left_s=self.deadline - self.clock.now(),
            backoff_s=retry_delay_s(settings.initial_retry_delay_ms, retries_made=retries_made),
            in_flight=bool(self._live_tasks()),
            searches=sum(bill.searches for bill in self.bills()),
        )
        return next_step(self.plan, outcome, situation)

    async def _wait_for_turn(self, step: Send) -> bool:
        """Wait out the backoff, any rate limit and the search limits, and return whether to send the request then.

        It is not sent if an open request has responded meanwhile. Raise QuotaError if a limit refuses it.
        """
        if step.status:
            self.listener(Status(step.status, notable=step.delay_s >= _NOTABLE_DELAY_S))
        await self._pause(step.delay_s)
        await self._wait_for_rate_limit()
        if self._has_response():
            return False
        has_room = await self._reserve_searches()
        # Reserving waits for the store, so an open request may have responded by now.
        return has_room and not self._has_response()

    async def _wait_for_rate_limit(self) -> None:
        cooldowns = self.shared.cooldowns
        model_id = self.plan.target.model_id
        wait_s = cooldowns.left_s(model_id)
        if not wait_s:
            return
        would_miss_deadline = wait_s >= self.deadline - self.clock.now()
        # A second try already has an answer to give, and a limit on the whole account lasts for minutes.
        if would_miss_deadline or self.plan.is_second_try or cooldowns.is_account_limited:
            raise cooldowns.refusal(model_id)
        self.listener(Status(f"Waiting {wait_s:.1f} s for the rate limit", notable=wait_s >= _NOTABLE_DELAY_S))
        await self._pause(wait_s)

    async def _pause(self, seconds: float) -> None:
        """Wait, but stop early if an open request ends."""
        if not seconds:
            return
        if live_tasks := self._live_tasks():
            await asyncio.wait(live_tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(seconds)

    async def _reserve_searches(self) -> bool:
        """Return whether the search limits have room for one more request. With none open, wait until they have."""
        if not self.reservation:
            return True
        limiter = self.shared.limiter
        in_flight = len(self._live_tasks())
        spent = self._spent_searches()
        assumed = sum(bill.assumed for bill in self._finished_bills())
        if await limiter.reserve(self.reservation, spent=spent, in_flight=in_flight, assumed=assumed):
            return True
        if in_flight:
            return False
        self.listener(Status(_NEAR_LIMIT, notable=True))
        self.timeout_detail = f"{_NEAR_LIMIT}."
        await limiter.wait_to_reserve(self.reservation, spent=spent, assumed=assumed)
        self.timeout_detail = ""
        return True

    def _start_request(self) -> None:
        target = self.plan.target
        is_hedge = bool(self._live_tasks())
        if not is_hedge:
            self.shared.hedges.count_request()
            if not self.plan.is_second_try:
                self.listener(Status(f"Searching with {target.name}"))

        draft = Draft(target.model_id, url_failures=self._unread_pages())
        attempt = Attempt(self.shared, self.plan, draft, self.listener)
        self.attempts.append(attempt)
        log.debug("Request %d goes to %s", len(self.attempts), target.model_id)
        request = attempt.run(
            self.question,
            self.clock,
            on_first_progress=partial(self._cancel_rivals, attempt),
            on_new_queries=partial(self._publish_extra_searches, draft),
        )
        self._tasks[asyncio.create_task(request)] = attempt
        self.shared.warm_up_during_request()

    def _unread_pages(self) -> dict[str, str | None]:
        """Return why earlier requests could not read a page. A later answer must say so, even if it did not try."""
        failures: dict[str, str | None] = {}
        for attempt in self.attempts:
            for url, reason in attempt.draft.url_failures.items():
                if reason:
                    failures[url] = reason
        return failures

    async def _next_outcome(self) -> Outcome:
        """Wait until a request ends, or until the silence is long enough for a hedge."""
        hedge_after_s = self.plan.hedge_after_s
        while True:
            with suppress(TimeoutError):
                async with self.clock.timeout(hedge_after_s):
                    await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            ended_tasks = [task for task in self._tasks if task.done()]
            if not ended_tasks:
                if not self._has_response() and self.shared.hedges.take():
                    return Silence.SILENCE
                hedge_after_s = None  # From here on, only each request's own timer runs.
            for task in ended_tasks:
                attempt = self._tasks.pop(task)
                has_busy_rival = any(rival.has_progressed for rival in self._live_tasks().values())
                # A request that lost the race, or that failed while another got going, decides nothing.
                if attempt.is_abandoned or has_busy_rival:
                    continue
                result = task.result()
                if isinstance(result, AskGoogleError):
                    return result
                return await self.to_candidate(result)

    def _cancel_rivals(self, winner: Attempt) -> None:
        for task, attempt in self._tasks.items():
            if attempt is not winner and not task.done():
                task.cancel()
                attempt.is_abandoned = True

    def _publish_extra_searches(self, draft: Draft) -> None:
        """Tell the store at once of searches beyond the likely number.

        If this process is killed, its open request counts as only the likely number, and the rest would be lost.
        """
        extra_searches = draft.searches - LIKELY_SEARCHES
        if self.reservation and extra_searches > 0:
            self.shared.limiter.note_spent(self.reservation, self._spent_searches() + extra_searches)

    def _spent_searches(self) -> int:
        """Return the searches of the requests that are over. Those of an open request are reserved instead."""
        return sum(bill.searches for bill in self._finished_bills())

    def _finished_bills(self) -> list[Bill]:
        open_attempts = self._live_tasks().values()
        return [bill_for(attempt.draft) for attempt in self.attempts if attempt not in open_attempts]

    def _live_tasks(self) -> dict[RequestTask, Attempt]:
        """Return the requests whose outcome is still wanted."""
        return {task: attempt for task, attempt in self._tasks.items() if not attempt.is_abandoned}

    def _has_response(self) -> bool:
        """Return whether a request that is still wanted has sent an event, or has ended."""
        return any(attempt.has_responded or task.done() for task, attempt in self._live_tasks().items())
