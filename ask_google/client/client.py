"""`Client`, through which a Python program asks questions, lists search results and runs research."""

import os
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeGuard, Unpack, cast, get_origin

from ask_google.answering.options import AskOptions, OptionsBesideSchema
from ask_google.client.answer import Answer, DataT, python_answer
from ask_google.client.session import ClientSession, Relay
from ask_google.config.loader import load_config
from ask_google.config.overrides import Overrides
from ask_google.config.settings import Settings
from ask_google.errors import AskGoogleError, ExtractionError
from ask_google.models import CitedAnswer, Estimate, Event, Preview, Route, Run
from ask_google.models.listings import Results
from ask_google.pipeline import Pipeline
from ask_google.research.failures import advising_resume
from ask_google.searching.queries import SearchOptions
from ask_google.system.concurrency import run_in_thread

# A callback may be a plain function or an async one.
OnProgress = Callable[[Event], object] | None
OnStart = Callable[[Run], object] | None
Schema = str | Path | Mapping[str, Any] | None


class Client:
    """Asks questions that share connections, rate-limit waits and search limits.

    One client can be used from any thread, event loop or forked process.
    """

    def __init__(self, settings: Settings | None = None, /, **overrides: Unpack[Overrides]) -> None:
        """Read the settings from the environment and the .env files. Keywords override them."""
        if settings and overrides:
            raise TypeError("Client() takes settings or keywords, not both")
        self.settings = settings or load_config().require(**overrides)
        # A forked child has none of its parent's threads, so each process needs a session of its own.
        self._sessions_by_pid: dict[int, ClientSession] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[Settings]]:
        """Pickle only the settings, so that a client can be sent to a process pool."""
        return type(self), (self.settings,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        self._session.close()

    async def aclose(self) -> None:
        """Close the connections without blocking the event loop. A later call opens new ones."""
        await self._session.aclose()

    async def ask(
        self,
        question: str,
        *,
        schema: type[DataT] | Schema = None,
        on_progress: OnProgress = None,
        **options: Unpack[OptionsBesideSchema],
    ) -> Answer[DataT]:
        """Answer a question from the live web, with citations."""
        return await self._session.call(partial(_ask, question, schema, options, on_progress))

    def ask_sync(
        self,
        question: str,
        *,
        schema: type[DataT] | Schema = None,
        on_progress: OnProgress = None,
        **options: Unpack[OptionsBesideSchema],
    ) -> Answer[DataT]:
        """Answer a question from the live web, with citations, and block until the answer is there."""
        return self._session.call_sync(partial(_ask, question, schema, options, on_progress))

    def preview(
        self, question: str, *, schema: type | Schema = None, **options: Unpack[OptionsBesideSchema]
    ) -> Preview:
        """Return the first request that `ask` would send. Nothing is sent."""
        pipeline = self._session.pipeline
        checked_question = pipeline.intake.question(question, _with_schema(options, schema))
        return pipeline.preview(checked_question)

    async def route(
        self, question: str, *, schema: type | Schema = None, **options: Unpack[OptionsBesideSchema]
    ) -> Route:
        """Return the model that `ask` would choose, and why."""

        async def choose_model(pipeline: Pipeline, relay: Relay) -> Route:
            checked_question = await pipeline.read_question(question, _with_schema(options, schema))
            return await pipeline.route(checked_question)

        return await self._session.call(choose_model)

    async def search(
        self,
        query: str | None = None,
        *,
        engine: str | None = None,
        on_progress: OnProgress = None,
        **options: Unpack[SearchOptions],
    ) -> Results:
        """Return Google's list of results for a query, without an answer."""

        async def list_results(pipeline: Pipeline, relay: Relay) -> Results:
            return await pipeline.searcher(engine).search(query, options, relay.wrap(on_progress))

        return await self._session.call(list_results)

    async def research(
        self,
        question: str,
        *,
        max_agent: bool = False,
        start_again: bool = False,
        on_start: OnStart = None,
        on_progress: OnProgress = None,
        **options: Unpack[AskOptions],
    ) -> Answer:
        """Return a long report, which takes minutes and costs dollars. Making the call agrees to the cost."""
        run = await self.start_research(
            question,
            max_agent=max_agent,
            start_again=start_again,
            on_start=on_start,
            on_progress=on_progress,
            **options,
        )
        return await self.resume_research(
            run.id, timeout=options.get("timeout"), resolve_links=options.get("resolve_links"), on_progress=on_progress
        )

    async def start_research(
        self,
        question: str,
        *,
        max_agent: bool = False,
        start_again: bool = False,
        on_start: OnStart = None,
        on_progress: OnProgress = None,
        **options: Unpack[AskOptions],
    ) -> Run:
        """Start a run without waiting for its report. `on_start` gets the run even if this call is cancelled."""
        started_run: Run | None = None

        def note_start(run: Run) -> object:
            nonlocal started_run
            started_run = run
            if on_start is None:
                return None
            return on_start(run)  # The relay awaits this if the callback is async.

        async def start(pipeline: Pipeline, relay: Relay) -> Run:
            researcher = pipeline.researcher
            # Masking a long context would hold up every other call on the loop.
            checked_question = await run_in_thread(partial(researcher.intake.question, question, options))
            return await researcher.start(
                checked_question,
                researcher.estimate(max_agent=max_agent),
                relay.wrap(note_start, survives_cancellation=True),
                relay.wrap(on_progress),
                start_again=start_again,
            )

        try:
            return await self._session.call(start)
        except Exception:
            if started_run is None:
                raise
            # The run has been paid for, so the error must tell the caller its id.
            with _naming_the_run(started_run.id):
                raise

    async def resume_research(
        self,
        run_id: str | None = None,
        *,
        timeout: float | None = None,  # noqa: ASYNC109 (it is the same keyword as in `ask`)
        resolve_links: bool | None = None,
        on_progress: OnProgress = None,
    ) -> Answer:
        """Wait for a run's report, and return it. Without an id, this waits for the last run."""
        if run_id is None:
            run_id = await self._session.call(_last_run_id)

        async def fetch_report(pipeline: Pipeline, relay: Relay) -> CitedAnswer:
            return await pipeline.researcher.fetch_report(run_id, timeout, resolve_links, relay.wrap(on_progress))

        async def record_delivery(pipeline: Pipeline, relay: Relay) -> None:
            await pipeline.researcher.record_delivery(run_id)

        with _naming_the_run(run_id):
            report = await self._session.call(fetch_report)
        # The delivery is recorded only after every callback has run. If one fails, the caller has no report, and
        # asking again must fetch this one and not buy another.
        await self._session.call(record_delivery)
        return python_answer(report)

    async def cancel_research(self, run_id: str, *, on_progress: OnProgress = None) -> Run:
        """Stop a run, and return it once it has ended. It may have completed first."""

        async def cancel(pipeline: Pipeline, relay: Relay) -> Run:
            return await pipeline.researcher.cancel(run_id, relay.wrap(on_progress))

        with _naming_the_run(run_id):
            return await self._session.call(cancel)

    def research_runs(self) -> list[Run]:
        """Return the stored runs, newest first. Nothing is sent."""
        return self._session.pipeline.researcher.runs()

    def estimate_research(self, *, max_agent: bool = False) -> Estimate:
        """Return what a run is likely to cost. Nothing is sent."""
        return self._session.pipeline.researcher.estimate(max_agent=max_agent)

    def preview_research(self, question: str, *, max_agent: bool = False, **options: Unpack[AskOptions]) -> Preview:
        """Return the request that `research` would send. Nothing is sent."""
        researcher = self._session.pipeline.researcher
        checked_question = researcher.intake.question(question, options)
        agent = researcher.estimate(max_agent=max_agent).agent
        return researcher.preview(checked_question, agent)

    @property
    def _session(self) -> ClientSession:
        """This process's session, which is made on first use."""
        pid = os.getpid()
        if pid not in self._sessions_by_pid:
            session = ClientSession(self.settings)
            # A client that is dropped ends its session's thread. At exit there is no need, since that is a daemon.
            finalizer = weakref.finalize(self, session.end)
            finalizer.atexit = False
            # If another thread was first, its session stays.
            self._sessions_by_pid.setdefault(pid, session)
        return self._sessions_by_pid[pid]


async def _ask(
    question: str,
    schema: type | Schema,
    options: OptionsBesideSchema,
    on_progress: OnProgress,
    pipeline: Pipeline,
    relay: Relay,
) -> Answer:
    """Do the work of `ask` and `ask_sync` on the session's loop. The session supplies `pipeline` and `relay`."""
    try:
        cited_answer = await pipeline.ask(question, _with_schema(options, schema), relay.wrap(on_progress))
    except ExtractionError as error:
        error.answer = python_answer(error.answer)
        raise
    answer = python_answer(cited_answer)
    if not _is_type(schema):
        return answer
    from ask_google.client.typed_data import with_instance  # This loads Pydantic.

    return with_instance(answer, schema)


async def _last_run_id(pipeline: Pipeline, relay: Relay) -> str:
    return await pipeline.researcher.last_run_id()


@contextmanager
def _naming_the_run(run_id: str) -> Iterator[None]:
    """Make any error carry the id of the run that was paid for, even an error in the caller's own callback."""
    try:
        yield
    except AskGoogleError:
        raise  # The pipeline's own errors already do.
    except Exception:
        # `advising_resume` catches the error again, and raises one of ours that has the id.
        with advising_resume(run_id):
            raise


def _is_type(schema: object) -> TypeGuard[type]:
    """Return whether the schema is a class, or a generic such as `list[Release]`."""
    return isinstance(schema, type) or get_origin(schema) is not None


def _with_schema(options: OptionsBesideSchema, schema: type | Schema) -> AskOptions:
    """Return the options with the schema among them. A class becomes its JSON Schema."""
    if _is_type(schema):
        from ask_google.client.typed_data import json_schema  # This loads Pydantic.

        schema = json_schema(schema)
    return cast(AskOptions, {**options, "schema": schema})
