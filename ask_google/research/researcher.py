"""What the interfaces do with research runs: start one, wait for its report, or cancel it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ask_google.answering.intake import Intake
from ask_google.answering.redirects import real_urls
from ask_google.answering.values import TIMEOUT, checked
from ask_google.config.settings import Settings
from ask_google.engines.protocol import RUN_ID, Engine, ResearchAgent, RunState
from ask_google.errors import ApiError, AskGoogleError, InputError
from ask_google.models import CitedAnswer, Estimate, Listener, Preview, Question, Run, Status, Usage
from ask_google.research.failures import advising_resume
from ask_google.research.polling import Poll, until_ended, with_late_usage, within
from ask_google.research.report_files import ReportFile
from ask_google.research.reports import echoed_question, how_it_ended, read_draft, report_answer, run_usage
from ask_google.research.starting import Starter, finish_despite_cancellation
from ask_google.research.tracking import TrackedRun, Tracker
from ask_google.store import runs
from ask_google.system.concurrency import run_in_thread

_DEFAULT_TIMEOUT_MS = 65 * 60_000  # Google ends a run after 60 minutes, but some stay in progress for days.
_CANCEL_TIMEOUT_S = 60
_CANCEL_REQUEST_TIMEOUT_S = 30
_RESOLVE_LINKS_TIMEOUT_S = 30


class Researcher:
    """Starts, follows and cancels research runs. Get one from `Pipeline.researcher`."""

    def __init__(self, settings: Settings, engine: Engine, agent: ResearchAgent) -> None:
        self._settings = settings
        self._engine = engine
        self._agent = agent
        self._tracker = Tracker(settings)
        self._starter = Starter(settings, agent, self._tracker)
        # These are kept by id, because the store may lack a run's question, and even its id.
        self._started_runs: dict[str, TrackedRun] = {}
        self.intake = Intake(settings, agent.capabilities)

    def estimate(self, *, max_agent: bool) -> Estimate:
        """Return the agent that a run would use, with its likely searches and cost."""
        return self._agent.estimate(max_agent=max_agent)

    def check_input(self, question: Question) -> None:
        """Raise if the agent cannot take the question. Nothing is sent."""
        self._agent.check_input(question)

    def preview(self, question: Question, agent: str) -> Preview:
        """Return what starting a run would send. Nothing is sent."""
        return self._agent.preview(question, agent)

    async def start(
        self,
        question: Question,
        estimate: Estimate,
        on_start: Callable[[Run], None] | None,
        listener: Listener,
        *,
        start_again: bool = False,
        file: ReportFile | None = None,
    ) -> Run:
        """Start a run and return it, or return the open run that the same request already has.

        `on_start` gets the run as soon as it has an id, even if this call has been cancelled by then. `start_again`
        pays for a new run although the same request has one, or may have. `file` is stored for a later `--resume`.
        """

        async def start_and_notify() -> Run:
            tracked = await self._starter.start_or_join(
                question, estimate, listener, start_again=start_again, file=file
            )
            run = tracked.run
            self._started_runs[run.id] = tracked
            with advising_resume(run.id):
                if on_start:
                    on_start(run)
                if tracked.unsaved_number is not None:
                    listener(Status(f"Write down the id {run.id}: the store could not keep it.", notable=True))
            return run

        self._agent.check_input(question)
        await self._agent.prepare()
        return await finish_despite_cancellation(start_and_notify(), listener)

    def runs(self) -> list[Run]:
        """Return the stored runs, the newest first. Google is not asked, so each has the status last seen."""
        return self._tracker.call_sync(runs.newest_first)

    async def last_run_id(self) -> str:
        """Return the id of the newest run, and raise an `InputError` if there is none to resume."""
        run = await self._tracker.call(runs.last)
        return run.id

    async def fetch_report(
        self, run_id: str, timeout_s: float | None, resolve_links: bool | None, listener: Listener
    ) -> CitedAnswer:
        """Wait for a run to end, and return its report.

        The run stays open, so that the same request joins it, until the caller calls `record_delivery`.
        """
        timeout_ms = checked("timeout", timeout_s, TIMEOUT) or _DEFAULT_TIMEOUT_MS
        if resolve_links is None:
            resolve_links = self._settings.resolve_links
        tracked = await self._find(run_id)
        with advising_resume(tracked.run.id, exists=tracked.exists):
            poll = partial(self._poll, tracked)
            state, usage = await self._wait_for_end(tracked, poll, "Researching", timeout_ms / 1000, listener)
            if not state.text.strip():
                # A completed run's text may yet turn up, so that case has a code of its own.
                code = "RUN_EMPTY" if state.status == "completed" else "RUN_ENDED"
                raise ApiError(f"There is no report: {how_it_ended(state)}", "", code=code)
            question = tracked.question or echoed_question(state, tracked.run, self._settings)
            question = replace(question, resolve_links=resolve_links)
            return await self._cited_report(tracked, question, state, usage)

    async def record_delivery(self, run_id: str) -> None:
        """Note that the user has a run's report, so that the same request starts a new run from now on."""
        await self._tracker.close(checked_run_id(run_id))

    async def cancel(self, run_id: str, listener: Listener) -> Run:
        """Stop a run, and return it once Google confirms that it has ended, which it may have done by itself."""
        tracked = await self._find(run_id)
        with advising_resume(tracked.run.id, exists=tracked.exists):
            poll = partial(self._cancel_and_poll, tracked)
            await self._wait_for_end(tracked, poll, "Cancelling", _CANCEL_TIMEOUT_S, listener)
        return tracked.run

    async def real_urls(self, urls: Sequence[str]) -> dict[str, str]:
        """Return where each of Google's redirect links leads. No model is asked."""
        return await real_urls(urls, self._engine, self._settings.scrubber, _RESOLVE_LINKS_TIMEOUT_S)

    async def _find(self, run_id: str) -> TrackedRun:
        run_id = checked_run_id(run_id)
        if started_here := self._started_runs.get(run_id):
            # Each call gets a copy, so that its warnings are its own.
            return replace(started_here, warnings=[])
        return await self._tracker.find(run_id)

    async def _wait_for_end(
        self, tracked: TrackedRun, poll: Poll, activity: str, timeout_s: float, listener: Listener
    ) -> tuple[RunState, Usage]:
        """Poll until the run ends, record that in the store, and return its last state and its usage."""
        await self._agent.prepare()
        age_s = max(time.time() - tracked.run.started_at, 0)
        state = await until_ended(
            poll, listener, activity=activity, age_s=age_s, timeout_s=timeout_s, exists=tracked.exists
        )
        if state.status == "unknown":
            raise ApiError(f"The run is neither working nor finished. {state.reason}", "", code="RUN_STUCK")

        has_just_ended = not tracked.run.ended_at
        if has_just_ended:
            state = await with_late_usage(state, partial(self._poll, tracked))
        # Pricing loads a library, which would hold up the event loop.
        usage = await run_in_thread(partial(run_usage, state, tracked.run, self._agent))
        await self._tracker.record_end(tracked, state, usage)
        return state, usage

    async def _poll(self, tracked: TrackedRun) -> RunState:
        await self._tracker.try_to_save_id(tracked)
        state = await self._agent.poll(tracked.run.id)
        if not tracked.exists:
            await self._tracker.adopt(tracked, state)
        return state

    async def _cancel_and_poll(self, tracked: TrackedRun) -> RunState:
        try:
            await within(_CANCEL_REQUEST_TIMEOUT_S, self._agent.cancel(tracked.run.id))
        except AskGoogleError:
            # Cancelling can fail and yet work, and it fails for a run that has ended, so only the poll decides.
            state = await self._poll(tracked)
            if state.status == "running":
                raise
            return state
        return await self._poll(tracked)

    async def _cited_report(
        self, tracked: TrackedRun, question: Question, state: RunState, usage: Usage
    ) -> CitedAnswer:
        # A report is long, so it is read and cited in a thread.
        draft = await run_in_thread(partial(read_draft, state, tracked.run, usage))
        cite = partial(report_answer, question, draft, tracked.run, usage, tracked.warnings, self._settings)
        report = await run_in_thread(partial(cite, real_urls={}))
        if not question.resolve_links:
            return report
        # The cited report also has the links that the agent wrote into its text, which the draft's pages lack.
        page_urls = await self.real_urls([source.url for source in report.sources if source.url])
        return await run_in_thread(partial(cite, real_urls=page_urls))


def checked_run_id(text: str) -> str:
    """Return a run's id as the user gave it, or raise an `InputError` if it cannot be one."""
    run_id: str | None = checked("id", text, RUN_ID)
    if not run_id:
        raise InputError("The run's id is empty.", "`ask-google research --list` shows the ids.")
    return run_id
