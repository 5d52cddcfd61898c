"""Takes a checked question through routing and its attempts to a CitedAnswer, and records what that cost."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NoReturn, TypeVar

from ask_google.answering.assembly import assemble, to_candidate
from ask_google.answering.attempts import Attempts, Shared
from ask_google.answering.billing import Bill
from ask_google.answering.follow_ups import may_be_rewording, with_verdict
from ask_google.answering.planning import first_plan, needs_routing
from ask_google.answering.policy import Candidate, better_of
from ask_google.answering.routing import route_by_model, route_without_model
from ask_google.answering.throttles import Cooldowns, HedgeBudget
from ask_google.config.settings import USD_PER_SEARCH, Settings
from ask_google.engines.protocol import Draft, Engine, Target
from ask_google.errors import AskGoogleError, ExtractionError, deadline_passed
from ask_google.models import CitedAnswer, Diagnostics, Listener, Question, Route, Status, Usage, ignore_progress
from ask_google.store.budget.search_limiter import Reservation, SearchLimiter
from ask_google.system.clock import RunningClock
from ask_google.system.concurrency import Background, cancel_all

T = TypeVar("T")
_LONG_REPLY_CHARS = 50_000
_EXTRACTION_TRIES = 2


@dataclass
class _Job:
    """One question, and what it has gathered so far."""

    question: Question
    listener: Listener
    reservation: Reservation
    is_new: bool = True  # False if only its extraction is repeated
    started: float = field(default_factory=time.monotonic)
    clock: RunningClock = field(default_factory=RunningClock)
    route: Route | None = None
    router_drafts: list[Draft] = field(default_factory=list)
    rounds: list[Attempts] = field(default_factory=list)  # for the answer, and then for its fields

    @property
    def deadline(self) -> float:
        return self.question.timeout_ms / 1000

    @property
    def time_left_s(self) -> float:
        return self.deadline - self.clock.now()


def _raise_extraction_error(reason: str, cause: AskGoogleError | None, answer: CitedAnswer) -> NoReturn:
    raise ExtractionError(reason, answer) from cause


class Answerer:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings = settings
        self._engine = engine
        self.limiter = SearchLimiter(settings)
        self._shared = Shared(settings, engine, self.limiter, Cooldowns(), HedgeBudget())
        self._recording: set[asyncio.Task[Usage]] = set()
        self._expiring: asyncio.Task[None] | None = None
        self.spent = Usage()

    async def warm_up(self) -> None:
        self._expiring = self._expiring or asyncio.create_task(self.limiter.keep_expiring())
        with suppress(AskGoogleError):
            await self._engine.warm_up()

    async def aclose(self) -> None:
        await cancel_all(filter(None, [self._expiring]))
        await asyncio.gather(*self._recording, return_exceptions=True)
        await self.limiter.close()

    async def route(self, question: Question) -> Route:
        try:
            await self._engine.prepare()  # first, so that loading the SDK does not use up the router's time
        except AskGoogleError:
            if self._settings.router_mode == "model":  # in hybrid mode, a missing key is a reason to fall back
                raise
        job = _Job(question, ignore_progress, Reservation())
        try:
            route = await self._route(job)
        finally:
            await self._record_usage(job)
        warnings = [each for draft in job.router_drafts for each in draft.warnings]  # no answer will carry them
        return replace(route, reason=self._settings.scrubber.line(". ".join([route.reason, *warnings])))

    async def answer(self, question: Question, listener: Listener) -> CitedAnswer:
        job = _Job(question, listener, Reservation())
        extracted = None
        try:
            candidate = await self._best_candidate(job)
            if question.schema and question.task == "search":
                extracted = await self._extract(job, candidate.cited.text)
        finally:
            usage = await self._record_usage(job)
        answer = self._assemble(job, candidate, usage)
        return extracted(answer) if extracted else answer

    async def extract(self, question: Question, answer: CitedAnswer, listener: Listener) -> CitedAnswer:
        job = _Job(question, listener, Reservation(), is_new=False)
        await self._engine.prepare()
        try:
            extracted = await self._extract(job, answer.text)
        finally:
            usage = await self._record_usage(job)
        return extracted(replace(answer, usage=answer.usage.plus(usage)))

    async def _best_candidate(self, job: _Job) -> Candidate:
        question = job.question
        try:
            async with job.clock.timeout(job.time_left_s):
                candidate = await self._attempt(job)
        except TimeoutError:
            candidate = await self._salvage(job)
        if not question.resolve_links:
            return candidate
        urls = [source.url for source in candidate.cited.sources if source.url]
        real_urls = await self._engine.real_urls(urls, job.time_left_s)
        return await self._to_candidate(question, candidate.draft, real_urls) if real_urls else candidate

    async def _attempt(self, job: _Job) -> Candidate:
        question = job.question
        await self._engine.prepare()
        if needs_routing(question, self._engine):
            job.route = route_without_model(question, self._settings)
            if not job.route:
                await self.limiter.raise_at_limit()  # at the limit, routing is wasted
                job.route = await self._route(job)
        return await self._attempts(job, question, job.route.model if job.route else question.model, job.listener).run()

    def _attempts(self, job: _Job, question: Question, model: str, listener: Listener) -> Attempts:
        plan = first_plan(question, model, self._settings, self._engine)
        reservation = job.reservation if self._engine.capabilities.is_billed and question.task == "search" else None
        to_candidate = partial(self._read_reply, job, question)
        job.rounds.append(
            Attempts(self._shared, question, plan, job.clock, job.deadline, listener, reservation, to_candidate)
        )
        return job.rounds[-1]

    async def _extract(self, job: _Job, prose: str) -> Callable[[CitedAnswer], CitedAnswer]:
        """What adds the fields to the answer, or raises ExtractionError with it. The search is never repeated."""
        from ask_google.answering.extraction import (  # This loads jsonschema, which is slow.
            UnusableReplyError,
            extraction_question,
            parse_extraction,
            with_fields,
        )

        job.listener(Status("Reading the fields"))
        scrubber, fault = self._settings.scrubber, ""
        try:
            async with job.clock.timeout(job.time_left_s):
                for _ in range(_EXTRACTION_TRIES):
                    question = extraction_question(job.question, prose, fault)
                    reply = await self._attempts(job, question, question.model, ignore_progress).run()
                    try:
                        extracted = parse_extraction(reply.draft.text, question, scrubber)
                    except UnusableReplyError as error:
                        fault = str(error)
                    else:
                        return partial(with_fields, extracted=extracted, question=question, scrubber=scrubber)
        except TimeoutError:
            return partial(_raise_extraction_error, "the deadline passed.", deadline_passed(job.question.timeout_ms))
        except AskGoogleError as error:
            return partial(_raise_extraction_error, error.message, error)
        return partial(_raise_extraction_error, fault, None)

    def _assemble(self, job: _Job, candidate: Candidate, usage: Usage) -> CitedAnswer:
        made, capabilities = job.rounds[0].made, self._engine.capabilities
        plan = next(attempt.plan for attempt in made if attempt.draft is candidate.draft)
        diagnostics = Diagnostics(
            requested_model=job.question.model if "model" in capabilities.options else capabilities.id,
            model=plan.target.name,
            served_model=candidate.draft.model,
            attempts=len(made),
            duration_ms=round((time.monotonic() - job.started) * 1000),
            router=job.route,
            notes=self._notes(plan.target),
        )
        warnings = [*plan.warnings, *job.reservation.warnings]
        return assemble(job.question, candidate, usage, diagnostics, warnings, self._settings.scrubber)

    async def _to_candidate(
        self, question: Question, draft: Draft, real_urls: Mapping[str, str] | None = None
    ) -> Candidate:
        work = partial(to_candidate, question, draft, self._settings.scrubber, real_urls)
        # Citing a very long reply would hold up every other call on the loop.
        return await Background(work).get() if draft.length > _LONG_REPLY_CHARS else work()

    async def _route(self, job: _Job) -> Route:
        job.listener(Status("Routing"))
        pick_tier = partial(self._ask_router, job, self._engine.pick_tier)
        return await route_by_model(pick_tier, self._settings, job.question.timeout_ms)

    async def _ask_router(self, job: _Job, ask: Callable[[Question, Draft], Awaitable[T]]) -> T:
        model_id, cooldowns = self._settings.model_id(self._settings.router_model), self._shared.cooldowns
        if cooldowns.left_s(model_id):
            raise cooldowns.refusal(model_id)
        job.router_drafts.append(draft := Draft(model_id))
        try:
            return await ask(job.question, draft)
        except AskGoogleError as error:
            cooldowns.note(model_id, error)
            raise

    async def _read_reply(self, job: _Job, question: Question, draft: Draft) -> Candidate:
        candidate = await self._to_candidate(question, draft)
        if job.rounds[-1].plan.kept or not may_be_rewording(question, candidate, self._settings, self._engine):
            return candidate
        is_rewording = None
        with suppress(TimeoutError, AskGoogleError):
            async with job.clock.timeout(min(self._settings.router_timeout_ms / 1000, job.time_left_s / 2)):
                is_rewording = await self._ask_router(job, self._engine.is_rewording)
        return with_verdict(question, candidate, is_rewording=is_rewording)

    async def _salvage(self, job: _Job) -> Candidate:
        """At the deadline, any answer that is complete."""
        kept = job.rounds[0].plan.kept if job.rounds else None
        if job.rounds and (draft := job.rounds[0].lingering):
            last = await self._to_candidate(job.question, draft)
            return better_of(kept, last) if kept else last
        if kept:
            return kept
        timeout_detail = (job.rounds[0].timeout_detail if job.rounds else "") or self._engine.waiting_for
        is_option = job.question.timeout_ms != self._settings.timeout_ms
        raise deadline_passed(job.question.timeout_ms, timeout_detail, is_option=is_option) from None

    def _notes(self, target: Target) -> tuple[str, ...]:
        """What the tier's name, and the user's own set-up, would not lead them to expect."""
        return tuple(filter(None, [target.note, self._settings.key_notice if self._engine.needs_api_key else None]))

    async def _record_usage(self, job: _Job) -> Usage:
        """A cancelled question has spent the money all the same, so this outlives it."""
        self._recording.add(task := asyncio.create_task(self._record(job)))
        task.add_done_callback(self._recording.discard)
        return await asyncio.shield(task)

    async def _record(self, job: _Job) -> Usage:
        """Record what the question has cost, and return that with its assumed searches included."""
        if not self._engine.capabilities.is_billed:
            return Usage()
        bills: list[Bill] = []
        for attempts in job.rounds:
            bills += [bill for bill in attempts.bills if bill.searches or any(bill.draft.tokens)]
        # Neither routing alone nor a repeated extraction counts as a question.
        questions = 1 if bills and job.is_new else 0
        bills += [Bill(draft) for draft in job.router_drafts if any(draft.tokens)]

        reported = Usage()
        for bill in bills:
            reported = reported.plus(await self._engine.price(bill.draft, bill.reported))
        assumed = sum(bill.assumed for bill in bills)
        usage = reported.plus(Usage(searches=assumed, cost_usd=assumed * USD_PER_SEARCH))
        self.spent = self.spent.plus(usage)
        await self.limiter.record_usage(job.reservation, reported, questions=questions, assumed=assumed)
        return usage
