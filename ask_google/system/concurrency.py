"""Blocking work beside the event loop, which never holds up a deadline or an exit."""

import asyncio
import queue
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
            threading.Thread(target=_fulfil, args=[self._future, self._build], daemon=True).start()
        return self._future

    async def get(self) -> T:
        future = self.start()
        return future.result() if future.done() else await asyncio.wrap_future(future)

    @property
    def if_built(self) -> T | None:
        future = self._future
        return future.result() if future and future.done() and not future.exception() else None


class Worker:
    """One thread that takes work in order. A ThreadPoolExecutor would refuse it once the main thread has ended."""

    def __init__(self) -> None:
        self._queue = queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._is_stopped = False

    async def run(self, work: Callable[[], T]) -> T:
        if self._is_stopped:
            raise RuntimeError("the worker has stopped")
        if self._thread.ident is None:
            self._thread.start()
        self._queue.put((future := Future[T](), work))
        return await asyncio.wrap_future(future)

    def stop(self) -> None:
        self._is_stopped = True
        self._queue.put(None)

    def _serve(self) -> None:
        for future, work in iter(self._queue.get, None):
            if future.set_running_or_notify_cancel():
                _fulfil(future, work)


def _fulfil(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


async def cancel_all(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Cancel the tasks, and wait until they have closed their sockets."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.gather(*tasks, return_exceptions=True)
