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
from ask_google.system.concurrency import Background

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class TrackedRun:
    """A run that this process has started, or is polling."""

    run: Run
    question: Question | None = None
    unsaved_number: int | None = None  # its row, while the store lacks its id
    exists: bool = True  # False for an id that neither the store nor Google has confirmed
    warnings: list[str] = field(default_factory=list)


class Tracker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def call_sync(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        with closing(Store(self._settings)) as store:
            return query(store, *args, **kwargs)

    async def call(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """In a thread, since a locked file must not block the loop."""
        return await Background(lambda: self.call_sync(query, *args, **kwargs)).get()

    async def find(self, run_id: str) -> TrackedRun:
        with suppress(StoreError):
            if run := await self.call(runs.find, run_id):
                return TrackedRun(run)
        return TrackedRun(Run(run_id, "", "running", time.time()), exists=False)

    async def save_id(self, tracked: TrackedRun) -> None:
        if number := tracked.unsaved_number:
            with suppress(StoreError):
                await self.call(runs.record_id, number, tracked.run.id)
                tracked.unsaved_number = None

    async def adopt(self, tracked: TrackedRun, state: RunState) -> None:
        """Google has confirmed a run that was started elsewhere."""
        started_at = min(state.started_at or tracked.run.started_at, tracked.run.started_at)
        tracked.run, tracked.exists = replace(tracked.run, agent=state.agent or "unknown", started_at=started_at), True
        with suppress(StoreError):
            await self.call(runs.adopt, tracked.run)

    async def record_end(self, tracked: TrackedRun, state: RunState, usage: Usage) -> None:
        run = tracked.run = replace(tracked.run, status=state.status, ended_at=tracked.run.ended_at or time.time())
        has_report = state.status == "completed" or (state.status != "cancelled" and bool(state.text.strip()))
        try:
            # Until Google reports the usage, the claim stays, so that a later poll can still record it.
            await self.call(
                runs.record_end, run.id, state.status, usage if state.tokens else None, stays_open=has_report
            )
            if saved := await self.call(runs.find, run.id):
                tracked.run = saved  # with the time at which any process first saw the end
        except StoreError as error:
            tracked.warnings.append(f"{error.message} Spending may go unrecorded.")

    async def close(self, run_id: str) -> None:
        with suppress(StoreError):
            await self.call(runs.close, run_id)
