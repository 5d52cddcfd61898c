"""The Python interface."""

import atexit
import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeGuard, Unpack, cast, get_origin

from ask_google.answering.options import AskOptions, OptionsBesideSchema
from ask_google.client.answer import Answer, DataT
from ask_google.client.session import ClientSession, Relay
from ask_google.config.loader import load_config
from ask_google.config.overrides import Overrides
from ask_google.config.settings import Settings
from ask_google.errors import AskGoogleError, ExtractionError
from ask_google.models import Estimate, Event, Preview, Route, Run
from ask_google.models.listings import Results
from ask_google.pipeline import Pipeline
from ask_google.research.failures import advising_resume
from ask_google.searching.queries import SearchOptions
from ask_google.system.concurrency import Background

OnProgress = Callable[[Event], object] | None  # plain or async
OnStart = Callable[[Run], object] | None
Schema = str | Path | Mapping[str, Any] | None


class Client:
    """Shares connections, rate-limit waits and search limits, from any thread, event loop or forked process."""

    def __init__(self, settings: Settings | None = None, /, **overrides: Unpack[Overrides]) -> None:
        """Settings come from the environment and the .env files, and keywords override them."""
        if settings and overrides:
            raise TypeError("Client() takes settings or keywords, not both")
        self.settings = settings or load_config().require(**overrides)
        self._sessions: dict[int, ClientSession] = {}  # by process id

    def __reduce__(self) -> tuple[type[Self], tuple[Settings]]:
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
        self._session.call_sync(self._session.close)

    async def aclose(self) -> None:
        await self._session.call(self._session.close)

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
        """`ask`, for blocking code."""
        return self._session.call_sync(partial(_ask, question, schema, options, on_progress))

    def preview(
        self, question: str, *, schema: type | Schema = None, **options: Unpack[OptionsBesideSchema]
    ) -> Preview:
        """The first request that `ask` would send. Nothing is sent."""
        pipeline = self._session.pipeline
        return pipeline.preview(pipeline.intake.question(question, _with_schema(options, schema)))

    async def route(
        self, question: str, *, schema: type | Schema = None, **options: Unpack[OptionsBesideSchema]
    ) -> Route:
        """The model that `ask` would choose, and why."""

        async def route(pipeline: Pipeline, relay: Relay) -> Route:
            return await pipeline.route(await pipeline.read_question(question, _with_schema(options, schema)))

        return await self._session.call(route)

    async def search(
        self,
        query: str | None = None,
        *,
        engine: str | None = None,
        on_progress: OnProgress = None,
        **options: Unpack[SearchOptions],
    ) -> Results:
        """Google's result listings, without an answer."""
        return await self._session.call(
            lambda pipeline, relay: pipeline.searcher(engine).search(query, options, relay(on_progress))
        )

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
        """A long report, which takes minutes and costs dollars. The call is the consent."""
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
        """Start a run without waiting for it. `on_start` gets it even if this call is cancelled meanwhile."""
        run_ids: list[str] = []

        def note_start(run: Run) -> object:
            run_ids.append(run.id)
            return on_start(run) if on_start else None

        async def start(pipeline: Pipeline, relay: Relay) -> Run:
            researcher = pipeline.researcher
            checked = await Background(partial(researcher.intake.question, question, options)).get()
            estimate = researcher.estimate(max_agent=max_agent)
            started = relay(note_start, survives_cancellation=True)
            return await researcher.start(checked, estimate, started, relay(on_progress), start_again=start_again)

        with _naming_the_run(run_ids):
            return await self._session.call(start)

    async def resume_research(
        self,
        run_id: str | None = None,
        *,
        timeout: float | None = None,  # noqa: ASYNC109 (as in `ask`)
        resolve_links: bool | None = None,
        on_progress: OnProgress = None,
    ) -> Answer:
        """Wait for a run's report; with no id, for the last run's."""
        call = self._session.call
        if run_id is None:
            run_id = await call(lambda pipeline, _: pipeline.researcher.last_run_id())
        with _naming_the_run([run_id]):
            report = await call(
                lambda pipeline, relay: pipeline.researcher.fetch_report(
                    run_id, timeout, resolve_links, relay(on_progress)
                )
            )
        # Only now can no callback fail, after which the same call must fetch this report and not buy another.
        await call(lambda pipeline, _: pipeline.researcher.record_delivery(run_id))
        return Answer(**vars(report))

    async def cancel_research(self, run_id: str, *, on_progress: OnProgress = None) -> Run:
        """Stop a run, and return it once it has ended. It may have completed first."""
        with _naming_the_run([run_id]):
            return await self._session.call(
                lambda pipeline, relay: pipeline.researcher.cancel(run_id, relay(on_progress))
            )

    def research_runs(self) -> list[Run]:
        """The runs that the store knows, newest first. Nothing is sent."""
        return self._session.pipeline.researcher.runs()

    def estimate_research(self, *, max_agent: bool = False) -> Estimate:
        return self._session.pipeline.researcher.estimate(max_agent=max_agent)

    def preview_research(self, question: str, *, max_agent: bool = False, **options: Unpack[AskOptions]) -> Preview:
        """What `research` would send. Nothing is sent."""
        researcher = self._session.pipeline.researcher
        checked = researcher.intake.question(question, options)
        return researcher.preview(checked, self.estimate_research(max_agent=max_agent).agent)

    @property
    def _session(self) -> ClientSession:
        if (pid := os.getpid()) not in self._sessions:
            session = ClientSession(self.settings)
            weakref.finalize(self, session.end).atexit = False
            self._sessions.setdefault(pid, session)  # another thread may have been first
        return self._sessions[pid]


def ask(
    question: str,
    *,
    schema: type[DataT] | Schema = None,
    on_progress: OnProgress = None,
    **options: Unpack[OptionsBesideSchema],
) -> Answer[DataT]:
    """Answer one question from the live web, with citations. Each call reads the settings again."""
    settings = load_config().require()
    if settings.engine != Settings.engine:
        # Only the default engine stays open between calls. A browser would keep its window, and its profile locked.
        with Client(settings) as client:
            return client.ask_sync(question, schema=schema, on_progress=on_progress, **options)
    try:
        return _shared.client_for(settings).ask_sync(question, schema=schema, on_progress=on_progress, **options)
    except BaseException:
        # The cure may lie outside the settings, in a certificate or a sign-in that only a new client would read.
        _shared.close()
        raise


class _ConfiguredClient(NamedTuple):
    client: Client
    configuration: dict[str, object]


class _SharedClient:
    """Holds the latest client. It needs no lock, since a client that is closed or replaced finishes its calls."""

    def __init__(self) -> None:
        self._latest: _ConfiguredClient | None = None

    def client_for(self, settings: Settings) -> Client:
        """Return the latest client, or a new one if the settings or the environment have changed since."""
        configuration = {
            **vars(settings),
            "scrubber": settings.scrubber.secrets,  # Two scrubbers are never equal, but their patterns can be.
            "environment": dict(os.environ),  # Proxies and Google's credentials are read from here.
        }
        latest = self._latest
        if latest is None or latest.configuration != configuration:
            latest = _ConfiguredClient(Client(settings), configuration)
            self._latest = latest
        return latest.client

    def close(self) -> None:
        latest = self._latest
        self._latest = None
        if latest is not None:
            # Closing may have to start a thread, which Python refuses to do while it exits.
            with suppress(RuntimeError):
                latest.client.close()


_shared = _SharedClient()
atexit.register(_shared.close)


async def _ask(
    question: str,
    schema: type | Schema,
    options: OptionsBesideSchema,
    on_progress: OnProgress,
    pipeline: Pipeline,
    relay: Relay,
) -> Answer:
    try:
        answer = Answer(**vars(await pipeline.ask(question, _with_schema(options, schema), relay(on_progress))))
    except ExtractionError as error:
        error.answer = Answer(**vars(error.answer))
        raise
    if not _is_type(schema):
        return answer
    from ask_google.client.typed_data import with_instance  # loads Pydantic

    return with_instance(answer, schema)


@contextmanager
def _naming_the_run(run_ids: Sequence[str]) -> Iterator[None]:
    """Once there is a run, even a callback's error carries its id. The pipeline's own errors already do."""
    try:
        yield
    except Exception as error:
        if isinstance(error, AskGoogleError) or not run_ids:
            raise
        with advising_resume(run_ids[0]):
            raise


def _is_type(schema: object) -> TypeGuard[type]:
    """A class, or a generic such as `list[Release]`."""
    return isinstance(schema, type) or get_origin(schema) is not None


def _with_schema(options: OptionsBesideSchema, schema: type | Schema) -> AskOptions:
    if _is_type(schema):
        from ask_google.client.typed_data import json_schema  # loads Pydantic

        schema = json_schema(schema)
    return cast(AskOptions, {**options, "schema": schema})
