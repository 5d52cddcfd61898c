"""The one pipeline from a question to an answer. Every interface calls it, and so can any Python program."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from ask_google.answering.intake import AskOptions, Intake
from ask_google.answering.planning import first_request
from ask_google.answering.routing import route_without_model
from ask_google.answering.values import checked, refuse_unsupported
from ask_google.config.loader import load_config
from ask_google.config.settings import Settings
from ask_google.engines.loading import SEARCH_ENGINE, Engines
from ask_google.engines.protocol import Capabilities, SearchEngine
from ask_google.errors import InputError
from ask_google.models import Answer, Estimate, Listener, Preview, Question, Route, Run, Usage, ignore_progress
from ask_google.system.concurrency import Background, run_blocking

if TYPE_CHECKING:
    from ask_google.answering.answerer import Answerer
    from ask_google.listings import Account, Results
    from ask_google.research.researcher import Researcher
    from ask_google.searching import SearchOptions

_LONG_INPUT_CHARS = 20_000


class Client:
    """Holds the connections, rate-limit waits and daily limit that questions share. Use it in one event loop."""

    def __init__(self, settings: Settings | None = None, /, **overrides: Any) -> None:
        """Settings come from the environment and the .env files, and keywords override them."""
        if settings and overrides:
            raise TypeError("Client() takes settings or keywords, not both")
        self.settings = settings or load_config().require(**overrides)
        self._engines = Engines(self.settings)
        self._intake = Intake(self.settings, self.capabilities)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    @property
    def capabilities(self) -> Capabilities:
        return self._engines.answering().capabilities

    @property
    def spent(self) -> Usage:
        """Over every call so far, answered or not."""
        spent = self._answerer.spent
        return spent.plus(self._researcher.spent) if "_researcher" in vars(self) else spent

    @property
    def store_warnings(self) -> list[str]:
        """Each way in which the store has failed so far. The answers that it touched carry these too."""
        return list(self._answerer.ledger.warnings)

    def check(self, question: str, **options: Unpack[AskOptions]) -> Question:
        """What `ask` would let leave the machine. Raises InputError for whatever it would refuse."""
        return self._intake.question(question, options)

    async def ask(
        self, question: str, *, on_progress: Listener = ignore_progress, **options: Unpack[AskOptions]
    ) -> Answer:
        return await self._answerer.answer(await self._take_in(question, options), on_progress)

    def preview(self, question: str, **options: Unpack[AskOptions]) -> Preview:
        """The first request that `ask` would send. Nothing is sent."""
        request = first_request(self.check(question, **options), self.settings, self._engines.answering())
        return self._engines.answering().preview(request)

    def likely_cost(self, question: str, **options: Unpack[AskOptions]) -> float | None:
        """A rough guess in US dollars, or None if the model's price is unknown."""
        request = first_request(self.check(question, **options), self.settings, self._engines.answering())
        return self._engines.answering().likely_cost(request)

    async def route(self, question: str, **options: Unpack[AskOptions]) -> Route:
        """The tier that `auto` would choose, and why."""
        refuse_unsupported(["model"], self.capabilities)
        taken = await self._take_in(question, options)
        return route_without_model(taken, self.settings) or await self._answerer.route(taken)

    def route_locally(self, question: str, **options: Unpack[AskOptions]) -> Route | None:
        """The same, if it needs no request."""
        return route_without_model(self.check(question, **options), self.settings)

    async def search(
        self,
        query: str | None = None,
        *,
        engine: str | None = None,
        on_progress: Listener = ignore_progress,
        **options: Unpack["SearchOptions"],
    ) -> "Results":
        from ask_google.searching import search_query  # a question starts sooner without the listings' types

        searcher = self._searcher(engine)
        taken = search_query(query, options, self.settings, searcher.search_capabilities)
        return await searcher.search(taken, on_progress)

    async def earlier_search(
        self,
        search_id: str,
        *,
        thumbnails: bool = False,
        engine: str | None = None,
        on_progress: Listener = ignore_progress,
    ) -> "Results":
        from ask_google.searching import SEARCH_ID

        wanted = checked("id", search_id or " ", SEARCH_ID)
        return await self._searcher(engine, "id").earlier_search(wanted, on_progress, thumbnails=thumbnails)

    async def search_account(self, *, engine: str | None = None, on_progress: Listener = ignore_progress) -> "Account":
        return await self._searcher(engine, "account").account(on_progress)

    async def research(
        self,
        question: str,
        *,
        max_agent: bool = False,
        on_start: Callable[[Run], None] | None = None,
        on_progress: Listener = ignore_progress,
        **options: Unpack[AskOptions],
    ) -> Answer:
        """A long report, which takes minutes and costs dollars. The call is the consent."""
        run = await self.start_research(
            question, max_agent=max_agent, on_start=on_start, on_progress=on_progress, **options
        )
        return await self.resume_research(
            run.id, timeout=options.get("timeout"), resolve_links=options.get("resolve_links"), on_progress=on_progress
        )

    async def start_research(
        self,
        question: str,
        *,
        max_agent: bool = False,
        on_start: Callable[[Run], None] | None = None,
        on_progress: Listener = ignore_progress,
        **options: Unpack[AskOptions],
    ) -> Run:
        """Start a run without waiting for it. `on_start` gets it even if this call is cancelled meanwhile."""
        taken = await Background(partial(self._researcher.check, question, options)).get()
        return await self._researcher.start(taken, self.estimate_research(max_agent=max_agent), on_start, on_progress)

    async def resume_research(
        self,
        run_id: str | None = None,
        *,
        timeout: float | None = None,  # noqa: ASYNC109 (as in `ask`)
        resolve_links: bool | None = None,
        on_progress: Listener = ignore_progress,
    ) -> Answer:
        """Wait for a run's report; with no id, for the last run's."""
        return await self._researcher.report(run_id, timeout, resolve_links, on_progress)

    async def cancel_research(self, run_id: str, *, on_progress: Listener = ignore_progress) -> Run:
        """Stop a run, and return it once it has ended. It may have completed first."""
        return await self._researcher.cancel(run_id, on_progress)

    def research_runs(self) -> list[Run]:
        """The runs that the store knows, newest first. Nothing is sent."""
        return self._researcher.runs()

    def estimate_research(self, *, max_agent: bool = False) -> Estimate:
        return self._researcher.agent.estimate(max_agent=max_agent)

    def preview_research(self, question: str, *, max_agent: bool = False, **options: Unpack[AskOptions]) -> Preview:
        """What `research` would send. Nothing is sent."""
        taken = self._researcher.check(question, options)
        return self._researcher.agent.preview(taken, self.estimate_research(max_agent=max_agent).agent)

    def start_loading(self) -> None:
        """Begin to load the engine in a thread, while the caller waits for its own input."""
        self._engines.answering().start_loading()

    async def warm_up(self) -> None:
        """Load ahead of time what the first question would wait for. That question reports any failure."""
        await self._answerer.warm_up()

    async def aclose(self) -> None:
        if "_answerer" in vars(self):
            await self._answerer.aclose()
        await self._engines.aclose()

    @cached_property
    def _answerer(self) -> "Answerer":
        # With asyncio, SQLite and tenacity, this would add a third to a local route or a preview.
        from ask_google.answering.answerer import Answerer

        return Answerer(self.settings, self._engines.answering())

    @cached_property
    def _researcher(self) -> "Researcher":
        from ask_google.research.researcher import Researcher

        if not (agent := self._engines.answering().research_agent()):
            raise InputError(f"{self.capabilities.name} cannot do research.", "Use the gemini engine.")
        return Researcher(self.settings, self._engines.answering(), agent)

    async def _take_in(self, question: str, options: AskOptions) -> Question:
        take = partial(self._intake.question, question, options)
        texts = [question, options.get("context"), options.get("system")]
        texts += [turn.text + turn.context for turn in options.get("earlier") or ()]
        # Masking a long text would hold up every other call on the loop.
        return await Background(take).get() if sum(len(text or "") for text in texts) > _LONG_INPUT_CHARS else take()

    def _searcher(self, engine: str | None, *needs: str) -> SearchEngine:
        searcher = self._engines.searching(checked("engine", engine, SEARCH_ENGINE))
        refuse_unsupported(needs, searcher.search_capabilities)
        return searcher


def ask(question: str, *, on_progress: Listener = ignore_progress, **options: Unpack[AskOptions]) -> Answer:
    """Ask one question, and wait for its answer."""

    async def ask_once() -> Answer:
        async with Client() as client:
            return await client.ask(question, on_progress=on_progress, **options)

    return run_blocking(ask_once())
