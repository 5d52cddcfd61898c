"""Starts, follows and cancels research runs: never twice, and never so that one is lost."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from ask_google.answering.intake import Intake
from ask_google.answering.values import TIMEOUT, checked
from ask_google.config.settings import Settings
from ask_google.engines.agents import RUN_ID, ResearchAgent, RunState
from ask_google.engines.protocol import Engine
from ask_google.errors import (
    ApiError,
    AskGoogleError,
    AuthError,
    ConfigError,
    DeadlineError,
    Fault,
    InputError,
    as_known_error,
)
from ask_google.models import REDIRECT_HOST, Answer, Estimate, Listener, Question, Run, Status, Usage
from ask_google.research.polling import REQUEST_S, until_ended, within
from ask_google.research.reports import ending, read_draft, report_answer
from ask_google.safety.masking import mask_secrets
from ask_google.store import runs
from ask_google.store.database import Store, StoreError
from ask_google.system.concurrency import Background

T = TypeVar("T")
_TIMEOUT_MS = 65 * 60_000  # Google ends a run after 60 minutes, but some stay in progress for days
_CANCEL_TIMEOUT_S = 60
_RESOLVING_S = 30
_SAVING_TRIES = 3
_OWN_CODES = ("RUN_NOT_FOUND", "RUN_ENDED")  # whose hints must not say to resume


@dataclass
class _Followed:
    """A run that this client has started, or is polling."""

    run: Run
    question: Question | None = None
    unsaved_number: int | None = None  # its row, while the store lacks its id
    is_known: bool = True  # to exist
    warnings: list[str] = field(default_factory=list)


class Researcher:
    def __init__(self, settings: Settings, engine: Engine, agent: ResearchAgent) -> None:
        self._settings = settings
        self._engine = engine
        self.agent = agent
        self.intake = Intake(settings, agent.capabilities)
        self._started: dict[str, _Followed] = {}

    def runs(self) -> list[Run]:
        return self._with_store(runs.newest_first)

    async def start(
        self, question: Question, estimate: Estimate, on_start: Callable[[Run], None] | None, listener: Listener
    ) -> Run:
        await self.agent.prepare()
        # Once the request has left, only its reply can tell the id, so a cancellation waits for that.
        starting = asyncio.create_task(self._start(question, estimate, on_start, listener))
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            listener(Status("Waiting for the run's id, so that it is not lost", notable=True))
            try:
                await starting
            except AskGoogleError as error:
                listener(Status(error.message, notable=True))
            raise

    async def _start(
        self, question: Question, estimate: Estimate, on_start: Callable[[Run], None] | None, listener: Listener
    ) -> Run:
        digest = _digest(question, estimate.agent, self._settings)
        claimed = await self._stored(lambda store: runs.claim(store, estimate, digest, self._settings))
        if isinstance(claimed, Run):
            followed = _Followed(claimed, question)
            listener(Status("The same research has a run already, so no other is started.", notable=True))
        else:
            run = Run("", estimate.agent, "running", time.time())
            followed = _Followed(replace(run, id=await self._create(question, run.agent, claimed)), question, claimed)
            for _ in range(_SAVING_TRIES):
                await self._save_id(followed)
        self._started[followed.run.id] = followed
        with _about(followed.run.id):
            if on_start:
                on_start(followed.run)
            if followed.unsaved_number:
                listener(Status(f"Write down the id {followed.run.id}: the store could not keep it.", notable=True))
        return followed.run

    async def _create(self, question: Question, agent: str, number: int) -> str:
        try:
            return await within(runs.STARTING_S, self.agent.start(question, agent))
        except Exception as failure:
            error = as_known_error(failure)
            is_refused = self.agent.started_nothing(error)
            with suppress(StoreError):  # the claim then stays, which errs on the safe side
                await self._stored(lambda store: (runs.release if is_refused else runs.record_doubt)(store, number))
            if is_refused:
                raise
            raise ApiError(
                f"A run may have started, but its id did not arrive. {error.message}",
                "It cannot be resumed, and may be billed. Look at your usage in Google's console before you start "
                "another.",
                code="RUN_MAY_HAVE_STARTED",
            ) from failure

    async def _save_id(self, followed: _Followed) -> None:
        if number := followed.unsaved_number:
            with suppress(StoreError):
                await self._stored(lambda store: runs.record_id(store, number, followed.run.id))
                followed.unsaved_number = None

    async def report(
        self, run_id: str | None, timeout_s: float | None, resolve_links: bool | None, listener: Listener
    ) -> Answer:
        timeout_s = (checked("timeout", timeout_s, TIMEOUT) or _TIMEOUT_MS) / 1000
        followed = await self._find((await self._stored(runs.last)).id if run_id is None else run_id)
        with _about(followed.run.id):
            state, usage = await self._follow(followed, self._poll, "Researching", timeout_s, listener)
            if not state.text.strip():
                # A completed run's text may yet turn up.
                code = "RUN_EMPTY" if state.status == "completed" else "RUN_ENDED"
                raise ApiError(f"There is no report: {ending(state)}", "Starting again is a new, paid run.", code=code)
            run, real_urls = followed.run, {}
            draft = await Background(partial(read_draft, state, run, usage)).get()
            if self._settings.resolve_links if resolve_links is None else resolve_links:
                real_urls = await self._engine.real_urls([page.url for page in draft.pages], _RESOLVING_S)
            question = followed.question or self._echoed(state, run)
            finish = partial(report_answer, question, draft, run, usage, real_urls, followed.warnings, self._settings)
            return await Background(finish).get()

    async def cancel(self, run_id: str, listener: Listener) -> Run:
        followed = await self._find(run_id)
        with _about(followed.run.id):
            await self._follow(followed, self._cancel_and_poll, "Cancelling", _CANCEL_TIMEOUT_S, listener)
        return followed.run

    async def _find(self, run_id: str) -> _Followed:
        if not (run_id := checked("id", run_id, RUN_ID)):
            raise InputError("The run's id is empty.", "`ask-google research --list` shows the ids.")
        if started := self._started.get(run_id):
            return replace(started, warnings=[])
        with suppress(StoreError):  # a store that fails never costs a report
            if run := await self._stored(lambda store: runs.find(store, run_id)):
                return _Followed(run)
        return _Followed(Run(run_id, "", "running", time.time()), is_known=False)

    async def _follow(
        self,
        followed: _Followed,
        poll: Callable[[_Followed], Awaitable[RunState]],
        activity: str,
        timeout_s: float,
        listener: Listener,
    ) -> tuple[RunState, Usage]:
        await self.agent.prepare()
        state = await until_ended(
            partial(poll, followed),
            listener,
            activity=activity,
            age_s=max(time.time() - followed.run.started_at, 0),
            timeout_s=timeout_s,
            exists=followed.is_known,
        )
        if state.status == "unknown":
            raise ApiError(f"The run is neither working nor finished. {state.reason}", "", code="RUN_STUCK")
        return state, await self._record_usage(followed, state)

    async def _poll(self, followed: _Followed) -> RunState:
        await self._save_id(followed)
        state = await self.agent.poll(followed.run.id)
        if not followed.is_known:
            followed.run, followed.is_known = replace(followed.run, agent=state.agent or "unknown"), True
            with suppress(StoreError):
                await self._stored(lambda store: runs.adopt(store, followed.run))
        return state

    async def _cancel_and_poll(self, followed: _Followed) -> RunState:
        """Cancelling can fail and yet work, and fails for a run that has ended, so only the poll decides."""
        try:
            await within(REQUEST_S / 2, self.agent.cancel(followed.run.id))
        except AskGoogleError as error:
            if (state := await self._poll(followed)).status == "running":
                raise error
            return state
        return await self._poll(followed)

    async def _record_usage(self, followed: _Followed, state: RunState) -> Usage:
        run = followed.run = replace(followed.run, status=state.status, ended_at=followed.run.ended_at or time.time())
        usage = await Background(partial(self._usage, state, run.agent)).get()
        # With neither a report nor its usage, a later poll may still tell more than the claim does.
        billed = usage if state.tokens or state.text else None
        try:
            await self._stored(lambda store: runs.record_usage(store, run.id, state.status, billed))
            if saved := await self._stored(lambda store: runs.find(store, run.id)):
                followed.run = saved  # with the time at which any process first saw the end
        except StoreError as error:
            followed.warnings.append(f"{error.message} Spending may go unrecorded.")
        return usage

    def _usage(self, state: RunState, agent: str) -> Usage:
        larger = self.agent.estimate(max_agent=True)
        likely = (larger if agent == larger.agent else self.agent.estimate(max_agent=False)).searches
        if state.tokens is None:
            return Usage(likely, cost_usd=None)
        if state.searches is not None:
            return self.agent.price(agent, state.tokens, state.searches)
        # The count can be missing although the report's links came from searches.
        links = [state.text, *(page.url for _, page in state.annotations)]
        return self.agent.price(agent, state.tokens, likely if any(REDIRECT_HOST in each for each in links) else 0)

    def _echoed(self, state: RunState, run: Run) -> Question:
        """The question of a run that another client started, perhaps without masking."""
        text = self._settings.scrubber.text(state.question).strip()
        is_usable = 0 < len(text) <= self._settings.max_question_length
        text = mask_secrets(text, self._settings.scrubber, typed=True)[0] if is_usable else f"Research run {run.id}"
        return Question(text=text)

    async def _stored(self, work: Callable[[Store], T]) -> T:
        return await Background(partial(self._with_store, work)).get()  # a locked file must not block the loop

    def _with_store(self, work: Callable[[Store], T]) -> T:
        with closing(Store(self._settings)) as store:
            return work(store)


@contextmanager
def _about(run_id: str) -> Iterator[None]:
    """Whatever fails now, the caller learns the id, and is not told to try the question again."""
    try:
        yield
    except Exception as failure:
        error = as_known_error(failure)
        error.run_id, error.fault = run_id, Fault.FINAL
        if error.code not in _OWN_CODES:
            may_go_on = isinstance(error, DeadlineError) or error.code == "RUN_STUCK"
            or_cancel = f", or stop it with `--cancel {run_id}`" if may_go_on else ""
            remedy = f"{error.hint} " if isinstance(error, AuthError | ConfigError) else ""
            error.hint = f"{remedy}Do not start it again. Use `ask-google research --resume {run_id}`{or_cancel}."
        if error is failure:
            raise
        raise error from failure


def _digest(question: Question, agent: str, settings: Settings) -> str:
    """Another account could not read this one's run. The key also keeps a short question from being guessed."""
    account = [settings.provider, settings.api_key, settings.vertex_project]
    files = [hashlib.sha256(each.data).hexdigest() for each in question.attachments]
    request = [agent, question.text, question.context, question.instruction, files]
    return hashlib.sha256(ascii([account, request]).encode()).hexdigest()
