"""The Python interface."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self, Unpack

from ask_google.answering.options import AskOptions
from ask_google.config.loader import load_config
from ask_google.config.settings import Settings
from ask_google.listings import Results
from ask_google.models import Answer, Estimate, Listener, Preview, Route, Run, ignore_progress
from ask_google.pipeline import Pipeline
from ask_google.searching import SearchOptions
from ask_google.system.concurrency import Background, run_blocking


class Client:
    """Holds the connections, rate-limit waits and daily limit that questions share. Use it in one event loop."""

    def __init__(self, settings: Settings | None = None, /, **overrides: Any) -> None:
        """Settings come from the environment and the .env files, and keywords override them."""
        if settings and overrides:
            raise TypeError("Client() takes settings or keywords, not both")
        self.settings = settings or load_config().require(**overrides)
        self._pipeline = Pipeline(self.settings)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def ask(
        self, question: str, *, on_progress: Listener = ignore_progress, **options: Unpack[AskOptions]
    ) -> Answer:
        return await self._pipeline.ask(question, options, on_progress)

    def preview(self, question: str, **options: Unpack[AskOptions]) -> Preview:
        """The first request that `ask` would send. Nothing is sent."""
        return self._pipeline.preview(self._pipeline.intake.question(question, options))

    async def route(self, question: str, **options: Unpack[AskOptions]) -> Route:
        """The tier that `auto` would choose, and why."""
        return await self._pipeline.route(await self._pipeline.read_question(question, options))

    async def search(
        self,
        query: str | None = None,
        *,
        engine: str | None = None,
        on_progress: Listener = ignore_progress,
        **options: Unpack[SearchOptions],
    ) -> Results:
        return await self._pipeline.search(query, options, engine, on_progress)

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
        checked = await Background(partial(self._pipeline.researcher.intake.question, question, options)).get()
        return await self._pipeline.researcher.start(
            checked, self.estimate_research(max_agent=max_agent), on_start, on_progress
        )

    async def resume_research(
        self,
        run_id: str | None = None,
        *,
        timeout: float | None = None,  # noqa: ASYNC109 (as in `ask`)
        resolve_links: bool | None = None,
        on_progress: Listener = ignore_progress,
    ) -> Answer:
        """Wait for a run's report; with no id, for the last run's."""
        return await self._pipeline.researcher.report(run_id, timeout, resolve_links, on_progress)

    async def cancel_research(self, run_id: str, *, on_progress: Listener = ignore_progress) -> Run:
        """Stop a run, and return it once it has ended. It may have completed first."""
        return await self._pipeline.researcher.cancel(run_id, on_progress)

    def research_runs(self) -> list[Run]:
        """The runs that the store knows, newest first. Nothing is sent."""
        return self._pipeline.researcher.runs()

    def estimate_research(self, *, max_agent: bool = False) -> Estimate:
        return self._pipeline.researcher.agent.estimate(max_agent=max_agent)

    def preview_research(self, question: str, *, max_agent: bool = False, **options: Unpack[AskOptions]) -> Preview:
        """What `research` would send. Nothing is sent."""
        checked = self._pipeline.researcher.intake.question(question, options)
        return self._pipeline.researcher.agent.preview(checked, self.estimate_research(max_agent=max_agent).agent)

    async def aclose(self) -> None:
        await self._pipeline.aclose()


def ask(question: str, *, on_progress: Listener = ignore_progress, **options: Unpack[AskOptions]) -> Answer:
    """Ask one question, and wait for its answer."""

    async def ask_once() -> Answer:
        async with Client() as client:
            return await client.ask(question, on_progress=on_progress, **options)

    return run_blocking(ask_once())
