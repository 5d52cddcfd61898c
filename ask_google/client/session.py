"""A `Client`'s pipeline in one process. It runs on a loop of its own, so it outlives each of the caller's loops."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from ask_google.config.settings import Settings
from ask_google.pipeline import Pipeline
from ask_google.system.loop_thread import Callback, LoopThread

T = TypeVar("T")


class Relay:
    """Wraps one of the caller's callbacks, so that it runs in the caller's thread or loop."""

    def __init__(self, post: Callable[[Callback], None]) -> None:
        self._post = post

    def __call__(
        self, callback: Callable[[Any], object] | None, *, survives_cancellation: bool = False
    ) -> Callable[[Any], None]:
        return lambda value: self._post(Callback(partial(callback, value), survives_cancellation)) if callback else None


PipelineCall = Callable[[Pipeline, Relay], Awaitable[T]]


class ClientSession:
    def __init__(self, settings: Settings) -> None:
        self.pipeline = Pipeline(settings)
        self._pid = os.getpid()
        self._thread = LoopThread()
        self._calls: set[asyncio.Task[Any]] = set()
        self._is_closing = False

    async def call(self, work: PipelineCall[T]) -> T:
        return await self._thread.run(partial(self._tracked, work))

    def call_sync(self, work: PipelineCall[T]) -> T:
        return self._thread.run_sync(partial(self._tracked, work))

    async def close(self, *ignored: object) -> None:
        """A `PipelineCall` that closes the connections once no call is using them. A later call opens new ones."""
        # A cancelled call is still recording what it has spent.
        if cancelled := [task for task in self._calls if task.cancelling()]:
            await asyncio.wait(cancelled)
        self._is_closing = True

    def end(self) -> None:
        if os.getpid() == self._pid:  # a forked child must leave its parent's connections alone
            self._thread.stop_after(self._tracked(self.close, lambda callback: None))

    async def _tracked(self, work: PipelineCall[T], post: Callable[[Callback], None]) -> T:
        task = asyncio.current_task()
        assert task is not None
        self._calls.add(task)
        try:
            return await work(self.pipeline, Relay(post))
        finally:
            self._calls.remove(task)
            if self._is_closing and not self._calls:
                used, self.pipeline, self._is_closing = self.pipeline, Pipeline(self.pipeline.settings), False
                await used.aclose()
