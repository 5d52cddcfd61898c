"""Runs blocking work beside the event loop, in daemon threads, so that it never holds up a deadline or an exit.

Use `run_in_thread` for one call, `Background` for a value that many callers share, and `Worker` for calls that must
run one after another.
"""

import asyncio
import concurrent.futures
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")

_LONGEST_FORK_DELAY_S = 30
# These are the futures of every `Background` whose thread is still at work.
_running_builds: set[Future[Any]] = set()


def _wait_for_running_builds() -> None:
    """Delay a fork while a build runs. Most import a library, and the child would inherit that import's lock held."""
    concurrent.futures.wait(_running_builds.copy(), timeout=_LONGEST_FORK_DELAY_S)


if sys.platform != "win32":
    os.register_at_fork(before=_wait_for_running_builds, after_in_child=_running_builds.clear)


class Background(Generic[T]):
    """A value that is built once, by calling `build` in a thread. After a failure, the next caller tries again."""

    def __init__(self, build: Callable[[], T]) -> None:
        self._build = build
        self._future: Future[T] | None = None
        # `start` is called from the event loop and from other builds' threads, and only one may begin the build.
        self._starting = threading.Lock()

    def start(self) -> Future[T]:
        """Begin the build, unless it is running or has succeeded, and return its future."""
        with self._starting:
            if self._future is None or _has_failed(self._future):
                self._future = Future()
                # A running future cannot be cancelled, so one waiter's cancellation does not reach the others.
                self._future.set_running_or_notify_cancel()
                _running_builds.add(self._future)
                self._future.add_done_callback(_running_builds.discard)
                try:
                    threading.Thread(target=_fulfil, args=[self._future, self._build], daemon=True).start()
                except RuntimeError as error:
                    # The process is at its limit of threads. That may pass, so this counts as a failed build.
                    self._future.set_exception(error)
            return self._future

    async def get(self) -> T:
        """Return the value, building it first if need be."""
        future = self.start()
        if future.done():
            return future.result()
        return await asyncio.wrap_future(future)

    @property
    def if_built(self) -> T | None:
        """The value if it is ready, and otherwise None. This starts no build."""
        future = self._future
        if future is None or not future.done() or _has_failed(future):
            return None
        return future.result()


async def run_in_thread(work: Callable[[], T]) -> T:
    """Return the result of a blocking call. Unlike with `asyncio.to_thread`, the process can exit while it runs."""
    return await Background(work).get()


class _QueuedWork(NamedTuple):
    future: Future[Any]
    work: Callable[[], Any]


class Worker:
    """One thread that takes work in order. A ThreadPoolExecutor would refuse work once the main thread has ended."""

    def __init__(self) -> None:
        self._queue = queue.SimpleQueue[_QueuedWork | None]()  # None ends the thread.
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._is_stopped = False

    async def run(self, work: Callable[[], T]) -> T:
        """Call `work` in the worker's thread, after all earlier work, and return its result."""
        if self._is_stopped:
            raise RuntimeError("the worker has stopped")
        has_started = self._thread.ident is not None
        if not has_started:
            self._thread.start()
        future = Future[T]()
        self._queue.put(_QueuedWork(future, work))
        return await asyncio.wrap_future(future)

    def stop(self) -> None:
        """End the thread once it has done the work that is queued. This does not wait."""
        self._is_stopped = True
        self._queue.put(None)

    def _serve(self) -> None:
        while queued := self._queue.get():
            if queued.future.set_running_or_notify_cancel():
                _fulfil(queued.future, queued.work)


def _has_failed(future: Future[Any]) -> bool:
    return future.done() and future.exception() is not None


def _fulfil(future: Future[T], work: Callable[[], T]) -> None:
    """Do the work, and put its result or its exception into the future."""
    try:
        future.set_result(work())
    except BaseException as error:
        # Even a SystemExit or a panic in a Rust library must reach the caller, who would otherwise wait for ever.
        future.set_exception(error)


async def cancel_all(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Cancel the tasks, and wait until they have closed their sockets."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
