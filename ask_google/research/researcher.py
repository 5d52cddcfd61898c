"""What the interfaces do with research runs: start one, wait for its report, or cancel it."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from ask_google.answering.intake import Intake
from ask_google.answering.redirects import real_urls
from ask_google.answering.values import TIMEOUT, checked
from ask_google.config.settings import Settings
from ask_google.engines.protocol import RUN_ID, Engine, ResearchAgent, RunState
from ask_google.errors import ApiError, AskGoogleError, InputError
from ask_google.models import CitedAnswer, Estimate, Listener, Preview, Question, Run, Usage
from ask_google.research.failures import advising_resume
from ask_google.research.polling import REQUEST_S, until_ended, with_late_usage, within
from ask_google.research.reports import echoed_question, ending, read_draft, report_answer, run_usage
from ask_google.research.starting import Starter
from ask_google.research.tracking import TrackedRun, Tracker
from ask_google.store import runs
from ask_google.system.concurrency import Background

_TIMEOUT_MS = 65 * 60_000  # Google ends a run after 60 minutes, but some stay in progress for days
_CANCEL_TIMEOUT_S = 60
_RESOLVING_S = 30


class Researcher:
    def __init__(self, settings: Settings, engine: Engine, agent: ResearchAgent) -> None:
        self._settings = settings
        self._engine = engine
        self._agent = agent
        self.intake = Intake(settings, agent.capabilities)
        self._tracker = Tracker(settings)
        self._starter = Starter(settings, agent, self._tracker)
        self.start = self._starter.start

    def estimate(self, *, max_agent: bool) -> Estimate:
        """Return the agent that a run would use, with its likely searches and cost."""
        return self._agent.estimate(max_agent=max_agent)

    def check_input(self, question: Question) -> None:
        """Raise if the agent cannot take the question. Nothing is sent."""
        self._agent.check_input(question)

    def preview(self, question: Question, agent: str) -> Preview:
        """Return what starting a run would send. Nothing is sent."""
        return self._agent.preview(question, agent)

    def runs(self) -> list[Run]:
        return self._tracker.call_sync(runs.newest_first)

    async def last_run_id(self) -> str:
        return (await self._tracker.call(runs.last)).id

    async def record_delivery(self, run_id: str) -> None:
        await self._tracker.close(checked_run_id(run_id))

    async def fetch_report(
        self, run_id: str, timeout_s: float | None, resolve_links: bool | None, listener: Listener
    ) -> CitedAnswer:
        """The run stays open, so that the same request joins it, until the caller has delivered the report."""
        timeout_s = (checked("timeout", timeout_s, TIMEOUT) or _TIMEOUT_MS) / 1000
        tracked = await self._find(run_id)
        with advising_resume(tracked.run.id, exists=tracked.exists):
            state, usage = await self._wait(tracked, self._poll, "Researching", timeout_s, listener)
            if not state.text.strip():
                # A completed run's text may yet turn up.
                code = "RUN_EMPTY" if state.status == "completed" else "RUN_ENDED"
                raise ApiError(f"There is no report: {ending(state)}", "", code=code)
            if resolve_links is None:
                resolve_links = self._settings.resolve_links
            question = tracked.question or echoed_question(state, tracked.run, self._settings)
            return await self._report(tracked, replace(question, resolve_links=resolve_links), state, usage)

    async def _report(self, tracked: TrackedRun, question: Question, state: RunState, usage: Usage) -> CitedAnswer:
        draft = await Background(partial(read_draft, state, tracked.run, usage)).get()
        cite = partial(report_answer, question, draft, tracked.run, usage, tracked.warnings, self._settings)
        report = await Background(partial(cite, real_urls={})).get()
        if not question.resolve_links:
            return report
        # The cited report also has the links that the agent wrote into its text, which the draft's pages lack.
        page_urls = await self.real_urls([source.url for source in report.sources if source.url])
        return await Background(partial(cite, real_urls=page_urls)).get()

    async def cancel(self, run_id: str, listener: Listener) -> Run:
        tracked = await self._find(run_id)
        with advising_resume(tracked.run.id, exists=tracked.exists):
            await self._wait(tracked, self._cancel_and_poll, "Cancelling", _CANCEL_TIMEOUT_S, listener)
        return tracked.run

    async def real_urls(self, urls: Sequence[str]) -> dict[str, str]:
        return await real_urls(urls, self._engine, self._settings.scrubber, _RESOLVING_S)

    async def _find(self, run_id: str) -> TrackedRun:
        run_id = checked_run_id(run_id)
        if started := self._starter.started.get(run_id):
            return replace(started, warnings=[])
        return await self._tracker.find(run_id)

    async def _wait(
        self,
        tracked: TrackedRun,
        poll: Callable[[TrackedRun], Awaitable[RunState]],
        activity: str,
        timeout_s: float,
        listener: Listener,
    ) -> tuple[RunState, Usage]:
        await self._agent.prepare()
        state = await until_ended(
            partial(poll, tracked),
            listener,
            activity=activity,
            age_s=max(time.time() - tracked.run.started_at, 0),
            timeout_s=timeout_s,
            exists=tracked.exists,
        )
        if state.status == "unknown":
            raise ApiError(f"The run is neither working nor finished. {state.reason}", "", code="RUN_STUCK")
        if not tracked.run.ended_at:
            state = await with_late_usage(state, partial(self._poll, tracked))
        usage = await Background(partial(run_usage, state, tracked.run, self._agent)).get()
        await self._tracker.record_end(tracked, state, usage)
        return state, usage

    async def _poll(self, tracked: TrackedRun) -> RunState:
        await self._tracker.save_id(tracked)
        state = await self._agent.poll(tracked.run.id)
        if not tracked.exists:
            await self._tracker.adopt(tracked, state)
        return state

    async def _cancel_and_poll(self, tracked: TrackedRun) -> RunState:
        """Cancelling can fail and yet work, and fails for a run that has ended, so only the poll decides."""
        try:
            await within(REQUEST_S / 2, self._agent.cancel(tracked.run.id))
        except AskGoogleError as error:
            if (state := await self._poll(tracked)).status == "running":
                raise error
            return state
        return await self._poll(tracked)


def checked_run_id(text: str) -> str:
    if not (run_id := checked("id", text, RUN_ID)):
        raise InputError("The run's id is empty.", "`ask-google research --list` shows the ids.")
    return str(run_id)
