"""The road from a question to an answer, whichever door it came in by."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module

from ask_google.answering.attempts import Attempts, Cooldowns
from ask_google.answering.planning import BROWSER_PLAN, gemini_plan
from ask_google.answering.routing import route_by_model, route_without_model
from ask_google.config.settings import Settings
from ask_google.engines.gemini.gemini_engine import GeminiEngine
from ask_google.engines.protocol import Draft, Tokens
from ask_google.engines.selection import make_engine
from ask_google.errors import AskGoogleError, deadline_passed
from ask_google.models import Answer, Diagnostics, Listener, Question, Route, Status, Tier, Usage, ignore_progress
from ask_google.store.ledger import Ledger
from ask_google.system.concurrency import Background

# Loading competes for the interpreter, so it starts once the request has had time to leave.
_LOAD_AFTER_S = 0.15
_LONG_REPLY_CHARS = 50_000


@dataclass
class _Trip:
    """What one question has gathered so far."""

    started: float
    deadline: float
    route: Route | None = None
    router_draft: Draft | None = None
    attempts: Attempts | None = None
    warnings: list[str] = field(default_factory=list)


class Asker:
    """Holds what questions share: the engine, rate-limit waits and the ledger."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scrubber = settings.scrubber
        self._cooldowns = Cooldowns()
        self._ledger = Ledger(settings)
        self._finishing_code = Background(_load_finishing_code)
        self._engine = make_engine(settings)
        self._gemini = self._engine if isinstance(self._engine, GeminiEngine) else None
        self.spent = Usage()

    async def warm_up(self) -> None:
        """Do ahead of time what a server's first question would wait for. That question reports failures."""
        with suppress(AskGoogleError):
            if self._gemini:
                await self._gemini.rehearse()
                await self._finishing_code.get()

    async def aclose(self) -> None:
        await self._ledger.close()
        await self._engine.aclose()

    def check(self, question: Question) -> None:
        self._engine.check(question)

    async def route(self, question: Question) -> Route:
        """The routing decision alone."""
        try:
            await self._engine.prepare()  # first, so that loading the SDK does not use up the router's time
        except AskGoogleError:
            if self._settings.router_mode == "model":  # in hybrid mode, a missing key is a reason to fall back
                raise
        trip = self._start()
        route = await self._route(question, trip, ignore_progress)
        await self._settle(trip)
        return replace(route, reason=self._scrubber.line(route.reason))

    async def ask(self, question: Question, listener: Listener = ignore_progress) -> Answer:
        self.check(question)
        trip = self._start()
        try:
            async with asyncio.timeout(trip.deadline - trip.started):
                draft = await self._draft(question, trip, listener)
        except TimeoutError:
            draft = self._salvage(trip)
        finally:
            usage = await asyncio.shield(self._settle(trip))
        await self._finishing_code.get()
        if self._settings.resolve_links and self._gemini:
            from ask_google.engines.gemini.redirects import resolve_links

            http = await self._gemini.http()
            draft.pages = await resolve_links(draft.pages, http, trip.deadline - time.monotonic())
        from ask_google.answering.assembly import finish

        assert trip.attempts is not None
        flights = trip.attempts.flights
        plan = next(flight.plan for flight in flights if flight.draft is draft)
        diagnostics = Diagnostics(
            requested_model=question.model if self._gemini else "browser",
            model=plan.target.name,
            served_model=draft.model,
            attempts=len(flights),
            duration_ms=round((time.monotonic() - trip.started) * 1000),
            router=trip.route,
        )
        make = partial(finish, question, draft, usage, diagnostics, [*plan.warnings, *trip.warnings], self._scrubber)
        # Citing a very long reply would hold up every other call on the loop.
        return await asyncio.to_thread(make) if draft.length > _LONG_REPLY_CHARS else make()

    def _start(self) -> _Trip:
        now = time.monotonic()
        return _Trip(now, now + self._settings.timeout_ms / 1000)

    async def _draft(self, question: Question, trip: _Trip, listener: Listener) -> Draft:
        await self._engine.prepare()
        plan = BROWSER_PLAN
        if self._gemini:
            trip.warnings += await self._ledger.check_limit()
            if question.model == "auto":
                trip.route = await self._route(question, trip, listener)
            plan = gemini_plan(question, trip.route.model if trip.route else question.model, self._settings)
        trip.attempts = Attempts(self._engine, question, plan, self._settings, trip.deadline, self._cooldowns, listener)
        timer = asyncio.get_running_loop().call_later(_LOAD_AFTER_S, self._finishing_code.start)
        try:
            return await trip.attempts.run()
        finally:
            timer.cancel()

    async def _route(self, question: Question, trip: _Trip, listener: Listener) -> Route:
        if route := route_without_model(question, self._settings):
            return route
        listener(Status("Routing"))
        model_id = self._settings.model_id(self._settings.router_model)
        trip.router_draft = draft = Draft(model_id)

        async def pick_tier() -> Tier | None:
            assert self._gemini is not None
            if self._cooldowns.left_s(model_id):
                raise self._cooldowns.refusal(model_id)
            try:
                return await self._gemini.pick_tier(question, draft)
            except AskGoogleError as error:
                self._cooldowns.note(model_id, error)
                raise

        return await route_by_model(pick_tier, self._settings)

    def _salvage(self, trip: _Trip) -> Draft:
        """At the deadline: the first answer, if we were only asking again for its sources."""
        attempts = trip.attempts
        if attempts and attempts.plan.kept:
            return attempts.plan.kept
        detail = f"The last failure: {attempts.last_error.message}" if attempts and attempts.last_error else ""
        raise deadline_passed(self._settings.timeout_ms, detail or self._engine.waiting_for) from None

    async def _settle(self, trip: _Trip) -> Usage:
        """Price and record every request, whether or not the question was answered."""
        bills = [(flight.draft, flight.searches) for flight in (trip.attempts.flights if trip.attempts else ())]
        bills += [(trip.router_draft, 0)] if trip.router_draft else []
        bills = [(draft, searches) for draft, searches in bills if searches or any(draft.tokens)]
        usage = Usage()
        if not bills or not self._gemini:
            return usage
        await self._finishing_code.get()
        from ask_google.engines.gemini.pricing import priced

        for draft, searches in bills:
            usage = usage.plus(priced(draft.model, draft.tokens, searches))
        self.spent = self.spent.plus(usage)
        trip.warnings += await self._ledger.record(usage)
        return usage


def _load_finishing_code() -> None:
    """Prices and the Markdown parser: slow to load, and not needed until the reply is in."""
    import_module("ask_google.answering.assembly")
    import_module("ask_google.engines.gemini.pricing").priced(Settings.model_flash, Tokens(), searches=1)
