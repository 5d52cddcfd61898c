"""Starts a run: never twice unasked, and never so that it is lost."""

import asyncio
import hashlib
import time
from collections.abc import Callable
from contextlib import suppress

from ask_google.config.settings import Settings
from ask_google.engines.protocol import ResearchAgent
from ask_google.errors import AskGoogleError, as_known_error
from ask_google.models import Estimate, Listener, Question, Run, Status
from ask_google.research.failures import advising_resume, id_never_arrived, sent_before
from ask_google.research.polling import within
from ask_google.research.report_files import ReportFile
from ask_google.research.tracking import TrackedRun, Tracker
from ask_google.store import runs
from ask_google.store.database import StoreError

_SAVING_TRIES = 3


class Starter:
    def __init__(self, settings: Settings, agent: ResearchAgent, tracker: Tracker) -> None:
        self._settings = settings
        self._agent = agent
        self._tracker = tracker
        self.started: dict[str, TrackedRun] = {}  # by id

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
        """`start_again` pays for a new run even if the same request has one, or may have."""

        async def start_and_notify() -> Run:
            tracked = await self._start_or_join(question, estimate, listener, start_again, file)
            run = tracked.run
            self.started[run.id] = tracked
            with advising_resume(run.id):
                if on_start:
                    on_start(run)
                if tracked.unsaved_number:
                    listener(Status(f"Write down the id {run.id}: the store could not keep it.", notable=True))
            return run

        self._agent.check_input(question)
        await self._agent.prepare()
        # Once the request has left, only its reply can tell the id, so a cancellation waits for that.
        starting = asyncio.create_task(start_and_notify())
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            listener(Status("Waiting for the run's id, so that it is not lost", notable=True))
            try:
                await starting
            except AskGoogleError as error:
                listener(Status(error.message, notable=True))
            raise

    async def _start_or_join(
        self, question: Question, estimate: Estimate, listener: Listener, start_again: bool, file: ReportFile | None
    ) -> TrackedRun:
        claimed = await self._tracker.call(
            runs.claim,
            estimate,
            _digest(question, estimate.agent, self._settings),
            self._settings,
            destination=vars(file) if file else None,
            start_again=start_again,
        )
        if isinstance(claimed, Run):
            if not claimed.id:
                raise sent_before(claimed)
            listener(Status("The same research has a run already, so no other is started.", notable=True))
            return TrackedRun(claimed, question)
        started_at = time.time()
        run_id = await self._create(question, estimate.agent, claimed)
        tracked = TrackedRun(Run(run_id, estimate.agent, "running", started_at), question, claimed)
        for _ in range(_SAVING_TRIES):
            await self._tracker.save_id(tracked)
        return tracked

    async def _create(self, question: Question, agent: str, number: int) -> str:
        try:
            return await within(runs.STARTING_S, self._agent.start(question, agent))
        except Exception as failure:
            error = as_known_error(failure)
            is_refused = self._agent.started_nothing(error)
            with suppress(StoreError):  # the claim then stays, which errs on the safe side
                if is_refused:
                    await self._tracker.call(runs.release, number)
                else:
                    is_likely = not self._agent.was_server_error(error)
                    await self._tracker.call(runs.record_lost_id, number, likely_started=is_likely)
            if is_refused:
                raise
            raise id_never_arrived(error) from failure


def _digest(question: Question, agent: str, settings: Settings) -> str:
    """Another account could not read this one's run. The key also keeps a short question from being guessed."""
    account = [settings.provider, settings.api_key, settings.vertex_project]
    files = [hashlib.sha256(each.data).hexdigest() for each in question.attachments]
    request = [agent, question.text, question.context, question.instruction, files]
    return hashlib.sha256(ascii([account, request]).encode()).hexdigest()
