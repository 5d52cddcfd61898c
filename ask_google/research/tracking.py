"""Keeps the store in step with a run. Once the run exists, a store that fails never costs its report."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Concatenate, ParamSpec, TypeVar

from ask_google.config.settings import Settings
from ask_google.engines.protocol import RunState
from ask_google.models import Question, Run, Usage
from ask_google.store import runs
from ask_google.store.database import Store, StoreError
from ask_google.system.concurrency import run_in_thread

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class TrackedRun:
    """A run that this process has started, or is polling."""

    run: Run
    question: Question | None = None  # It is known only if this process started or joined the run.
    unsaved_number: int | None = None  # This is the number of the run's row, for as long as that row lacks its id.
    exists: bool = True  # It is False for an id that neither the store nor Google has confirmed.
    warnings: list[str] = field(default_factory=list)


class Tracker:
    """Reads and writes runs in the store, through the functions of `store.runs`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def call_sync(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Open the store, and return the result of `query(store, *args, **kwargs)`."""
        with closing(Store(self._settings)) as store:
            return query(store, *args, **kwargs)

    async def call(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Do the same as `call_sync` in a thread, so that a locked file does not block the event loop."""
        return await run_in_thread(lambda: self.call_sync(query, *args, **kwargs))

    async def find(self, run_id: str) -> TrackedRun:
        """Return the stored run with this id. If there is none, return a stand-in until Google confirms the id."""
        with suppress(StoreError):
            if stored_run := await self.call(runs.find, run_id):
                return TrackedRun(stored_run)
        stand_in = Run(run_id, agent="", status="running", started_at=time.time())
        return TrackedRun(stand_in, exists=False)

    async def try_to_save_id(self, tracked: TrackedRun) -> None:
        """Save a new run's id, unless that has been done. After a failure, a later call tries again."""
        if tracked.unsaved_number is None:
            return
        with suppress(StoreError):
            await self.call(runs.record_id, tracked.unsaved_number, tracked.run.id)
            tracked.unsaved_number = None

    async def adopt(self, tracked: TrackedRun, state: RunState) -> None:
        """Store a run that was started elsewhere, now that Google has confirmed it."""
        started_at = tracked.run.started_at
        if state.started_at:
            # The run cannot have started after it was first asked for here.
            started_at = min(state.started_at, started_at)
        tracked.run = replace(tracked.run, agent=state.agent or "unknown", started_at=started_at)
        tracked.exists = True
        with suppress(StoreError):
            await self.call(runs.adopt, tracked.run)

    async def record_end(self, tracked: TrackedRun, state: RunState, usage: Usage) -> None:
        """Store how a run ended and what it used. A failure to do so becomes one of the run's warnings."""
        ended_at = tracked.run.ended_at or time.time()
        tracked.run = replace(tracked.run, status=state.status, ended_at=ended_at)
        # Until Google reports the usage, the run's claim stays, so that a later poll can still record it.
        reported_usage = usage if state.tokens is not None else None
        try:
            await self.call(
                runs.record_end,
                tracked.run.id,
                state.status,
                reported_usage,
                stays_open=_has_report_to_deliver(state),
                are_searches_assumed=state.searches is None,
            )
            # The store has the time at which any process first saw the end.
            if stored_run := await self.call(runs.find, tracked.run.id):
                tracked.run = stored_run
        except StoreError as error:
            tracked.warnings.append(f"{error.message} Spending may go unrecorded.")

    async def close(self, run_id: str) -> None:
        """Close a run, so that the same request starts a new one from now on."""
        with suppress(StoreError):
            await self.call(runs.close, run_id)


def _has_report_to_deliver(state: RunState) -> bool:
    if state.status == "completed":
        # Even if the text is missing now, it may yet turn up.
        return True
    if state.status == "cancelled":
        return False
    return bool(state.text.strip())
