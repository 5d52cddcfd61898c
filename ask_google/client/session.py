"""A `Client`'s pipeline in one process. It runs on a loop of its own, so it outlives each of the caller's loops."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from ask_google.config.settings import Settings
from ask_google.pipeline import Pipeline
from ask_google.system.loop_thread import Callback, LoopThread, PostCallback

T = TypeVar("T")


class Relay:
    """Lets the pipeline call the caller's callbacks, which have to run in the caller's thread or loop."""

    def __init__(self, post: PostCallback) -> None:
        self._post = post

    def wrap(
        self, callback: Callable[[Any], object] | None, *, survives_cancellation: bool = False
    ) -> Callable[[Any], None]:
        """Return a function that passes its argument on to the callback, if there is one, without waiting for it."""

        def pass_on(value: Any) -> None:
            if callback:
                self._post(Callback(partial(callback, value), survives_cancellation))

        return pass_on


# One piece of a client's work. It is given its pipeline when it runs, because closing replaces the pipeline.
PipelineCall = Callable[[Pipeline, Relay], Awaitable[T]]


class ClientSession:
    """Runs a client's calls on its pipeline, and closes that pipeline only when no call is using it."""

    def __init__(self, settings: Settings) -> None:
        self.pipeline = Pipeline(settings)
        self._pid = os.getpid()
        self._thread = LoopThread()
        self._running_calls: set[asyncio.Task[Any]] = set()
        self._is_closing = False

    async def call(self, work: PipelineCall[T]) -> T:
        """Run the work on the session's loop, and return its result."""
        return await self._thread.run(partial(self._run_tracked, work))

    def call_sync(self, work: PipelineCall[T]) -> T:
        """Run the work on the session's loop, and block until it has its result."""
        return self._thread.run_sync(partial(self._run_tracked, work))

    async def aclose(self) -> None:
        """Close the connections, or have the last running call do so when it ends. A later call opens new ones."""
        await self.call(self._begin_closing)

    def close(self) -> None:
        """Do what `aclose` does, for blocking code."""
        self.call_sync(self._begin_closing)

    def end(self) -> None:
        """Close the connections and end the thread, without waiting. The session cannot be used afterwards."""
        # A forked child must leave its parent's connections alone.
        if os.getpid() == self._pid:
            self._thread.stop_after(self._run_tracked(self._begin_closing, _discard))

    async def _begin_closing(self, pipeline: Pipeline, relay: Relay) -> None:
        """Have the pipeline closed when the last running call ends, which is usually this one."""
        # A cancelled call is still recording what it has spent.
        cancelled_calls = [task for task in self._running_calls if task.cancelling()]
        if cancelled_calls:
            await asyncio.wait(cancelled_calls)
        self._is_closing = True

    async def _run_tracked(self, work: PipelineCall[T], post: PostCallback) -> T:
        """Run the work, and close the pipeline afterwards if that was asked for and no other call is running."""
        task = asyncio.current_task()
        assert task is not None
        self._running_calls.add(task)
        try:
            return await work(self.pipeline, Relay(post))
        finally:
            self._running_calls.remove(task)
            if self._is_closing and not self._running_calls:
                await self._replace_pipeline()

    async def _replace_pipeline(self) -> None:
        # The new one is in place first, since a call may begin while the old one closes.
        old_pipeline = self.pipeline
        self.pipeline = Pipeline(old_pipeline.settings)
        self._is_closing = False
        await old_pipeline.aclose()


def _discard(callback: Callback) -> None:
    """Stand in for the caller's inbox when there is no caller."""
