"""The one pipeline from a question to an answer. Every interface calls it: the CLI, the servers and `Client`.

An interface parses its own format, calls the pipeline, and prints. Beside its own methods, the pipeline hands out three
objects: `intake` builds a question in steps, `researcher` runs long research, and `searcher` lists search results.
"""

import asyncio
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

from ask_google.answering.answerer import Answerer
from ask_google.answering.intake import Intake
from ask_google.answering.options import AskOptions
from ask_google.answering.planning import first_request
from ask_google.answering.redirects import real_urls
from ask_google.answering.routing import route_without_model
from ask_google.answering.shared_state import SharedState
from ask_google.answering.values import checked
from ask_google.config.settings import Settings
from ask_google.engines.loading import SEARCH_ENGINE, Engines
from ask_google.errors import InputError
from ask_google.models import CitedAnswer, Listener, Preview, Question, Route, Usage, ignore_progress
from ask_google.searching.searcher import Searcher
from ask_google.store.budget.limits import Budget
from ask_google.store.budget.search_counter import search_budget
from ask_google.system.concurrency import cancel_all, run_in_thread

if TYPE_CHECKING:
    from ask_google.research.researcher import Researcher

_LONG_INPUT_CHARS = 20_000


class Pipeline:
    """Holds the connections, rate-limit waits and search limits that questions share. Use it in one event loop."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._engines = Engines(settings)
        self._engine = self._engines.answering()
        self.intake = Intake(settings, self._engine.capabilities)
        self._shared = SharedState(settings, self._engine)
        self._expiry_task: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def ask(self, text: str, options: AskOptions, listener: Listener = ignore_progress) -> CitedAnswer:
        """Check a question, and answer it."""
        return await self.answer(await self.read_question(text, options), listener)

    async def read_question(self, text: str, options: AskOptions) -> Question:
        """Check and clean a question, without holding up the event loop."""
        read = partial(self.intake.question, text, options)
        length = len(text or "") + len(options.get("context") or "") + len(options.get("system") or "")
        if length > _LONG_INPUT_CHARS or options.get("earlier"):
            # Masking a long text takes a while.
            return await run_in_thread(read)
        return read()

    async def answer(self, question: Question, listener: Listener = ignore_progress) -> CitedAnswer:
        """Answer a question that has been checked."""
        return await Answerer(self._shared, question, listener).answer()

    async def extract(
        self, question: Question, answer: CitedAnswer, listener: Listener = ignore_progress
    ) -> CitedAnswer:
        """Try again to read the fields from the answer that an ExtractionError carried, with no new search."""
        return await Answerer(self._shared, question, listener).extract(answer)

    async def route(self, question: Question) -> Route:
        """Return the model that a question would go to, without answering it."""
        self.intake.require_support("model")
        if route := route_without_model(question, self.settings):
            return route
        return await Answerer(self._shared, question).route()

    async def real_urls(self, urls: Sequence[str]) -> dict[str, str]:
        """Return the page that each of Google's redirect links leads to. No model is asked."""
        return await real_urls(urls, self._engine, self.settings.scrubber, self.settings.timeout_ms / 1000)

    def preview(self, question: Question) -> Preview:
        """Return the first request that `answer` would send. Nothing is sent."""
        return self._engine.preview(first_request(question, self.settings, self._engine))

    @cached_property
    def researcher(self) -> "Researcher":
        """The object that starts research runs, and fetches their reports."""
        from ask_google.research.researcher import Researcher  # This loads markdown-it.

        agent = self._engine.research_agent()
        if not agent:
            raise InputError(f"{self._engine.capabilities.name} cannot do research.", "Use the gemini engine.")
        return Researcher(self.settings, self._engine, agent)

    def searcher(self, engine_name: str | None) -> Searcher:
        """Return the object that lists search results through the named engine, or through the default one."""
        engine = self._engines.searching(checked("engine", engine_name, SEARCH_ENGINE))
        return Searcher(self.settings, engine)

    def likely_cost(self, question: Question) -> float | None:
        """Return a rough guess at a question's list price in US dollars, or None if the model's price is unknown."""
        return self._engine.likely_cost(first_request(question, self.settings, self._engine))

    @property
    def likely_searches(self) -> int:
        """The number of searches that an ordinary answer is billed for."""
        return self._engine.likely_searches

    def search_budget(self) -> Budget | None:
        """Return the search limit that has the least left, or None if no limit applies."""
        if not self._engine.capabilities.is_billed:
            return None
        return search_budget(self.settings)

    @property
    def spent(self) -> Usage:
        """The usage of every question so far, whether or not it was answered."""
        return self._shared.usage.total

    @property
    def store_warnings(self) -> list[str]:
        """Each way in which the store has failed so far. The answers that a failure touched carry it too."""
        return list(self._shared.limiter.warnings)

    @property
    def lacks_api_key(self) -> bool:
        """Whether the engine needs an API key that the settings do not have."""
        return self._engine.needs_api_key and not self.settings.api_key

    def start_loading(self) -> None:
        """Begin to load the engine's libraries in a thread, because a request is going to follow."""
        self._engine.start_loading()

    def start_connecting(self) -> None:
        """Begin to connect while the engine's libraries load. Call this in the event loop, just before `answer`."""
        self._shared.start_connecting()

    async def warm_up(self) -> None:
        """Prepare a long-running server: load what its first question would wait for, and keep old history expiring."""
        if not self._expiry_task:
            self._expiry_task = asyncio.create_task(self._shared.limiter.keep_expiring())
        await self._shared.warm_up()

    async def aclose(self) -> None:
        """Finish recording what was spent, and close the store and the connections."""
        if self._expiry_task:
            await cancel_all([self._expiry_task])
        await self._shared.aclose()
        await self._engines.aclose()
