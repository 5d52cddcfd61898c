"""Takes a checked question through routing and its attempts to an Answer, and records what that cost."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module

from ask_google.answering.attempts import Attempts, Cooldowns
from ask_google.answering.planning import first_plan, needs_routing
from ask_google.answering.routing import route_by_model, route_without_model
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Draft, Engine
from ask_google.errors import AskGoogleError, deadline_passed
from ask_google.models import Answer, Diagnostics, Listener, Question, Route, Status, Tier, Usage, ignore_progress
from ask_google.store.ledger import Ledger
from ask_google.system.concurrency import Background

# Loading competes for the interpreter, so it starts once the request has had time to leave.
_LOAD_AFTER_S = 0.15
_LONG_REPLY_CHARS = 50_000


@dataclass
class _Progress:
    """What one question has gathered so far."""

    question: Question
    listener: Listener
    started: float = field(default_factory=time.monotonic)
    route: Route | None = None
    router_draft: Draft | None = None
    attempts: Attempts | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def deadline(self) -> float:
        return self.started + self.question.timeout_ms / 1000


class Answerer:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings = settings
        self._engine = engine
        self._cooldowns = Cooldowns()
        self._ledger = Ledger(settings)
        self._finishing_code = Background(self._load_finishing_code)
        self.spent = Usage()

    async def warm_up(self) -> None:
        with suppress(AskGoogleError):
            await self._engine.warm_up()
            await self._finishing_code.get()

    async def aclose(self) -> None:
        await self._ledger.close()

    async def route(self, question: Question) -> Route:
        try:
            await self._engine.prepare()  # first, so that loading the SDK does not use up the router's time
        except AskGoogleError:
            if self._settings.router_mode == "model":  # in hybrid mode, a missing key is a reason to fall back
                raise
        progress = _Progress(question, ignore_progress)
        route = await self._route(progress)
        await self._settle(progress)
        return replace(route, reason=self._settings.scrubber.line(route.reason))

    async def answer(self, question: Question, listener: Listener) -> Answer:
        progress = _Progress(question, listener)
        try:
            async with asyncio.timeout(question.timeout_ms / 1000):
                draft = await self._draft(progress)
        except TimeoutError:
            draft = self._salvage(progress)
        finally:
            usage = await asyncio.shield(self._settle(progress))
        await self._finishing_code.get()
        if question.resolve_links:
            real = await self._engine.real_urls(
                (page.url for page in draft.pages), progress.deadline - time.monotonic()
            )
            draft.pages = [page._replace(url=real.get(page.url, page.url)) for page in draft.pages]
        from ask_google.answering.assembly import finish

        assert progress.attempts is not None
        flights = progress.attempts.flights
        plan = next(flight.plan for flight in flights if flight.draft is draft)
        capabilities = self._engine.capabilities
        diagnostics = Diagnostics(
            requested_model=question.model if "model" in capabilities.options else capabilities.id,
            model=plan.target.name,
            served_model=draft.model,
            attempts=len(flights),
            duration_ms=round((time.monotonic() - progress.started) * 1000),
            router=progress.route,
        )
        warnings = [*plan.warnings, *progress.warnings]
        make = partial(finish, question, draft, usage, diagnostics, warnings, self._settings.scrubber)
        # Citing a very long reply would hold up every other call on the loop.
        return await asyncio.to_thread(make) if draft.length > _LONG_REPLY_CHARS else make()

    async def _draft(self, progress: _Progress) -> Draft:
        question, capabilities = progress.question, self._engine.capabilities
        await self._engine.prepare()
        if capabilities.is_billed:
            progress.warnings += await self._ledger.check_limit()
        if needs_routing(question, capabilities):
            progress.route = route_without_model(question, self._settings) or await self._route(progress)
        plan = first_plan(
            question, progress.route.model if progress.route else question.model, self._settings, capabilities
        )
        progress.attempts = Attempts(
            self._engine, question, plan, self._settings, progress.deadline, self._cooldowns, progress.listener
        )
        timer = asyncio.get_running_loop().call_later(_LOAD_AFTER_S, self._finishing_code.start)
        try:
            return await progress.attempts.run()
        finally:
            timer.cancel()

    async def _route(self, progress: _Progress) -> Route:
        progress.listener(Status("Routing"))
        model_id = self._settings.model_id(self._settings.router_model)
        progress.router_draft = draft = Draft(model_id)

        async def pick_tier() -> Tier | None:
            if self._cooldowns.left_s(model_id):
                raise self._cooldowns.refusal(model_id)
            try:
                return await self._engine.pick_tier(progress.question, draft)
            except AskGoogleError as error:
                self._cooldowns.note(model_id, error)
                raise

        return await route_by_model(pick_tier, self._settings, progress.question.timeout_ms)

    def _salvage(self, progress: _Progress) -> Draft:
        """At the deadline: the first answer, if we were only asking again for its sources."""
        attempts = progress.attempts
        if attempts and attempts.plan.kept:
            return attempts.plan.kept
        detail = f"The last failure: {attempts.last_error.message}" if attempts and attempts.last_error else ""
        raise deadline_passed(progress.question.timeout_ms, detail or self._engine.waiting_for) from None

    async def _settle(self, progress: _Progress) -> Usage:
        """Price and record every request, whether or not the question was answered."""
        flights = progress.attempts.flights if progress.attempts else ()
        bills = [(flight.draft, flight.searches) for flight in flights]
        bills += [(progress.router_draft, 0)] if progress.router_draft else []
        bills = [(draft, searches) for draft, searches in bills if searches or any(draft.tokens)]
        usage = Usage()
        if not bills or not self._engine.capabilities.is_billed:
            return usage
        await self._finishing_code.get()
        for draft, searches in bills:
            usage = usage.plus(self._engine.price(draft, searches))
        self.spent = self.spent.plus(usage)
        progress.warnings += await self._ledger.record(usage)
        return usage

    def _load_finishing_code(self) -> None:
        """Prices and the Markdown parser: slow to load, and not needed until the reply is in."""
        import_module("ask_google.answering.assembly")
        self._engine.price(Draft(Settings.model_flash), searches=1)
