"""The one pipeline from a question to an answer. Every interface calls it: the CLI, the servers and `Client`."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Self

from ask_google.answering.answerer import Answerer
from ask_google.answering.intake import Intake
from ask_google.answering.options import AskOptions
from ask_google.answering.planning import first_request
from ask_google.answering.redirects import real_urls
from ask_google.answering.routing import route_without_model
from ask_google.answering.values import checked, refuse_unsupported
from ask_google.config.settings import Settings
from ask_google.engines.loading import SEARCH_ENGINE, Engines
from ask_google.errors import InputError
from ask_google.models import CitedAnswer, Listener, Preview, Question, Route, Usage, ignore_progress
from ask_google.research.researcher import Researcher
from ask_google.searching.searcher import Searcher
from ask_google.store.budget.limits import Budget
from ask_google.store.budget.search_counter import search_budget
from ask_google.system.concurrency import Background

_LONG_INPUT_CHARS = 20_000


class Pipeline:
    """Holds the connections, rate-limit waits and search limits that questions share. Use it in one event loop."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._engines = Engines(settings)
        self._engine = self._engines.answering()
        self.intake = Intake(settings, self._engine.capabilities)
        self._answerer = Answerer(settings, self._engine)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    @cached_property
    def researcher(self) -> Researcher:
        if not (agent := self._engine.research_agent()):
            raise InputError(f"{self._engine.capabilities.name} cannot do research.", "Use the gemini engine.")
        return Researcher(self.settings, self._engine, agent)

    def searcher(self, engine_name: str | None) -> Searcher:
        """Return what lists search results through the named engine, or through the default one."""
        engine = self._engines.searching(checked("engine", engine_name, SEARCH_ENGINE))
        return Searcher(self.settings, engine)

    @property
    def lacks_api_key(self) -> bool:
        """Whether the engine needs an API key that the settings do not have."""
        return self._engine.needs_api_key and not self.settings.api_key

    @property
    def likely_searches(self) -> int:
        """How many searches an ordinary answer is billed for."""
        return self._engine.likely_searches

    @property
    def spent(self) -> Usage:
        """Over every question so far, answered or not."""
        return self._answerer.spent

    @property
    def store_warnings(self) -> list[str]:
        """Each way in which the store has failed so far. The answers that it touched carry these too."""
        return list(self._answerer.limiter.warnings)

    async def read_question(self, text: str, options: AskOptions) -> Question:
        read = partial(self.intake.question, text, options)
        # Masking a long text would hold up every other call on the loop.
        texts = [text, options.get("context"), options.get("system")]
        is_long = options.get("earlier") or sum(len(each or "") for each in texts) > _LONG_INPUT_CHARS
        return await Background(read).get() if is_long else read()

    async def ask(self, text: str, options: AskOptions, listener: Listener = ignore_progress) -> CitedAnswer:
        return await self.answer(await self.read_question(text, options), listener)

    async def answer(self, question: Question, listener: Listener = ignore_progress) -> CitedAnswer:
        return await self._answerer.answer(question, listener)

    async def extract(
        self, question: Question, answer: CitedAnswer, listener: Listener = ignore_progress
    ) -> CitedAnswer:
        """Reads the fields from the answer of an ExtractionError, with no new search."""
        return await self._answerer.extract(question, answer, listener)

    async def real_urls(self, urls: Sequence[str]) -> dict[str, str]:
        """Where each of Google's redirect links leads. No model is asked."""
        return await real_urls(urls, self._engine, self.settings.scrubber, self.settings.timeout_ms / 1000)

    def preview(self, question: Question) -> Preview:
        """The first request that `answer` would send. Nothing is sent."""
        return self._engine.preview(first_request(question, self.settings, self._engine))

    def likely_cost(self, question: Question) -> float | None:
        """A rough guess in US dollars, or None if the model's price is unknown."""
        return self._engine.likely_cost(first_request(question, self.settings, self._engine))

    def search_budget(self) -> Budget | None:
        """The search limit that has the least left, if any applies."""
        return search_budget(self.settings) if self._engine.capabilities.is_billed else None

    async def route(self, question: Question) -> Route:
        refuse_unsupported(["model"], self._engine.capabilities)
        return route_without_model(question, self.settings) or await self._answerer.route(question)

    def start_loading(self) -> None:
        """Begin to load the engine's libraries in a thread, because a request is going to follow."""
        self._engine.start_loading()

    async def warm_up(self) -> None:
        """Load ahead of time what the first question would wait for. That question reports any failure."""
        await self._answerer.warm_up()

    async def aclose(self) -> None:
        await self._answerer.aclose()
        await self._engines.aclose()
