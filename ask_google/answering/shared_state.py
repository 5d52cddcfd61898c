"""Holds what all the questions of one pipeline share."""

import asyncio
from contextlib import suppress
from functools import partial
from importlib import import_module

from ask_google.answering.billing import UsageRecorder
from ask_google.answering.throttles import Cooldowns, HedgeBudget
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Engine
from ask_google.errors import AskGoogleError
from ask_google.store.budget.search_limiter import SearchLimiter
from ask_google.system.concurrency import Background, cancel_all

# By this time a request has left, and Gemini's first event has not yet come.
_WARM_UP_DELAY_S = 0.25


class SharedState:
    """The engine, the search limits and the rate-limit waits, which outlive any one question."""

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self.settings = settings
        self.engine = engine
        self.limiter = SearchLimiter(settings)
        self.usage = UsageRecorder(engine, self.limiter)
        self.cooldowns = Cooldowns()
        self.hedges = HedgeBudget()
        self._citing_code = Background(partial(import_module, "ask_google.citations.cited_text"))
        self._connecting: asyncio.Task[None] | None = None
        self._delayed_warm_up: asyncio.Task[None] | None = None

    async def warm_up(self) -> None:
        """Load the libraries that sending a request and reading its reply need."""
        # The question that needs the engine will meet the same failure, and report it.
        with suppress(AskGoogleError):
            await self.engine.warm_up()
        await self._citing_code.get()

    def start_connecting(self) -> None:
        """Begin to connect to the engine's server, unless the search limit is going to refuse the question."""
        if not self._connecting:
            self._connecting = asyncio.create_task(self._connect())

    def warm_up_during_request(self) -> None:
        """Warm up while the model thinks about the request that is about to leave. Any sooner would delay it."""
        if not self._delayed_warm_up:
            self._delayed_warm_up = asyncio.create_task(self._warm_up_after_delay())

    async def aclose(self) -> None:
        """Finish recording what was spent, and close the store."""
        await cancel_all(task for task in (self._connecting, self._delayed_warm_up) if task)
        await self.usage.finish()
        await self.limiter.close()

    async def _connect(self) -> None:
        # The question will meet the same failure, and report it.
        with suppress(AskGoogleError):
            if self.engine.capabilities.is_billed:
                await self.limiter.raise_at_limit()
            await self.engine.connect()

    async def _warm_up_after_delay(self) -> None:
        await asyncio.sleep(_WARM_UP_DELAY_S)
        await self.warm_up()
