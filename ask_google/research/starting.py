"""Starts a run in such a way that it is never paid for twice unasked, and its id is never lost."""

import asyncio
import hashlib
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ask_google.config.settings import Settings
from ask_google.engines.protocol import ResearchAgent
from ask_google.errors import AskGoogleError, as_known_error
from ask_google.models import Estimate, Listener, Question, Run, Status
from ask_google.research.failures import id_never_arrived, sent_before
from ask_google.research.polling import within
from ask_google.research.report_files import ReportFile
from ask_google.research.tracking import TrackedRun, Tracker
from ask_google.store import runs
from ask_google.store.database import StoreError

_TRIES_TO_SAVE_ID = 3


class Starter:
    """Claims a run in the store, sends the request that starts it, and saves the id that comes back."""

    def __init__(self, settings: Settings, agent: ResearchAgent, tracker: Tracker) -> None:
        self._settings = settings
        self._agent = agent
        self._tracker = tracker

    async def start_or_join(
        self, question: Question, estimate: Estimate, listener: Listener, *, start_again: bool, file: ReportFile | None
    ) -> TrackedRun:
        """Start a run, unless the same request has an open one and `start_again` is false."""
        claim = await self._tracker.call(
            runs.claim,
            estimate,
            _request_digest(question, estimate.agent, self._settings),
            self._settings,
            destination=asdict(file) if file else None,
            start_again=start_again,
        )
        if isinstance(claim, Run):
            return _join(claim, question, listener)
        return await self._start_new(question, estimate.agent, number=claim)

    async def _start_new(self, question: Question, agent: str, number: int) -> TrackedRun:
        """Send the request for the run that has this number in the store."""
        started_at = time.time()
        try:
            run_id = await within(runs.STARTING_S, self._agent.start(question, agent))
        except Exception as failure:
            error = as_known_error(failure)
            # If the store fails now, the claim stays as it is, which errs on the safe side.
            if self._agent.started_nothing(error):
                with suppress(StoreError):
                    await self._tracker.call(runs.release, number)
                raise
            likely_started = not self._agent.was_server_error(error)
            with suppress(StoreError):
                await self._tracker.call(runs.record_lost_id, number, likely_started=likely_started)
            raise id_never_arrived(error) from failure

        tracked = TrackedRun(Run(run_id, agent, "running", started_at), question, unsaved_number=number)
        for _ in range(_TRIES_TO_SAVE_ID):
            await self._tracker.try_to_save_id(tracked)
        return tracked


async def finish_despite_cancellation(start: Coroutine[Any, Any, Run], listener: Listener) -> Run:
    """Await the start of a run, and let a cancellation take effect only once that is over.

    Once the request has left, only its reply can tell the run's id.
    """
    starting = asyncio.create_task(start)
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        listener(Status("Waiting for the run's id, so that it is not lost", notable=True))
        try:
            await starting
        except AskGoogleError as error:
            listener(Status(error.message, notable=True))
        raise


def _join(earlier_run: Run, question: Question, listener: Listener) -> TrackedRun:
    if not earlier_run.id:
        raise sent_before(earlier_run)
    listener(Status("The same research has a run already, so no other is started.", notable=True))
    return TrackedRun(earlier_run, question)


def _request_digest(question: Question, agent: str, settings: Settings) -> str:
    """Return a digest by which the same request can be recognised later, without storing its text."""
    # The account is part of it, because another account could not read this one's run. The key also keeps a short
    # question from being guessed from its digest.
    account = [settings.provider, settings.api_key, settings.vertex_project]
    file_digests = [hashlib.sha256(attachment.data).hexdigest() for attachment in question.attachments]
    request = [agent, question.text, question.context, question.instruction, file_digests]
    return hashlib.sha256(ascii([account, request]).encode()).hexdigest()
