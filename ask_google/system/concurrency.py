"""Blocking work beside the event loop, which never holds up a deadline or an exit."""

import asyncio
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    """A value that is built once, in a thread. After a failure the next caller tries again."""

    def __init__(self, build: Callable[[], T]) -> None:
        self._build = build
        self._future: Future[T] | None = None

    def start(self) -> Future[T]:
        if self._future is None or (self._future.done() and self._future.exception()):
            self._future = Future()
            self._future.set_running_or_notify_cancel()  # so that one waiter's cancellation is not the others'
            threading.Thread(target=self._run, args=[self._future], daemon=True).start()
        return self._future

    def _run(self, future: Future[T]) -> None:
        try:
            future.set_result(self._build())
        except Exception as error:
            future.set_exception(error)

    async def get(self) -> T:
        future = self.start()
        return future.result() if future.done() else await asyncio.wrap_future(future)

    @property
    def if_built(self) -> T | None:
        future = self._future
        return future.result() if future and future.done() and not future.exception() else None


async def cancel_all(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Cancel the tasks, and wait until they have closed their sockets."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.gather(*tasks, return_exceptions=True)
