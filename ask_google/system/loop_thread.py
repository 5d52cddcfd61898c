"""An event loop in a thread of its own, which blocking code and any other loop can give work to.

The work runs on that loop, but its callbacks belong to the caller. So the work posts each callback to an inbox, and
the caller, which is waiting anyway, takes them out and runs them in its own thread or loop.
"""

import asyncio
import inspect
import queue
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from ask_google.system.concurrency import Background

T = TypeVar("T")

_THREAD_NAME = "ask-google"
_POLL_S = 0.1  # On Windows, a wait without a timeout ignores Ctrl-C.


class Callback(NamedTuple):
    """A function, plain or async, that the work wants its caller to run.

    After a cancellation, only those that are marked run, since any other might wait for a reader who has left.
    """

    run: Callable[[], object]
    survives_cancellation: bool = False


PostCallback = Callable[[Callback], None]
# Work is an async function. It is given the function with which to post its callbacks.
Work = Callable[[PostCallback], Coroutine[Any, Any, T]]


class _Call(Generic[T]):
    """One piece of work, as another thread sees it. It posts each of the work's callbacks, and None when it ends."""

    _task: asyncio.Task[T]  # This is set on the loop, by `_start`.

    def __init__(self, loop: asyncio.AbstractEventLoop, work: Work[T], post: Callable[[Callback | None], None]) -> None:
        self._loop = loop
        self._post = post
        self.is_done = False
        loop.call_soon_threadsafe(self._start, work)

    def cancel(self) -> None:
        # The task is looked up on the loop, since it may not exist yet.
        self._loop.call_soon_threadsafe(lambda: self._task.cancel())

    def result(self) -> T:
        return self._task.result()

    def _start(self, work: Work[T]) -> None:
        self._task = self._loop.create_task(work(self._post))
        self._task.add_done_callback(self._end)

    def _end(self, task: asyncio.Task[T]) -> None:
        if not task.cancelled():
            task.exception()  # If the caller has left, asyncio would log an exception that nobody has read.
        self.is_done = True
        self._post(None)


class LoopThread:
    """Runs work on a loop of its own.

    If the caller is interrupted or a callback fails, the work is cancelled, and waited for while it cleans up.
    """

    def __init__(self) -> None:
        # The thread makes the loop. On Windows, one that is made in the main thread would take Ctrl-C's wake-up call
        # away from the caller's own loop.
        new_loop = Future[asyncio.AbstractEventLoop]()
        self._thread = threading.Thread(target=_serve, args=[new_loop], name=_THREAD_NAME, daemon=True)
        self._thread.start()
        self._loop = new_loop.result()

    async def run(self, work: Work[T]) -> T:
        """Return the result of the work, and meanwhile run its callbacks on the caller's loop."""
        callers_loop = asyncio.get_running_loop()
        inbox = asyncio.Queue[Callback | None]()

        def post(callback: Callback | None) -> None:
            with suppress(RuntimeError):  # The caller's loop has closed.
                callers_loop.call_soon_threadsafe(inbox.put_nowait, callback)

        call = _Call(self._loop, work, post)
        try:
            while callback := await inbox.get():
                await _invoke(callback)
        except GeneratorExit:
            call.cancel()  # A coroutine that is being closed may not wait any more.
            raise
        except BaseException:
            call.cancel()
            while callback := await inbox.get():
                if callback.survives_cancellation:
                    with suppress(Exception):
                        await _invoke(callback)
            raise
        return call.result()

    def run_sync(self, work: Work[T]) -> T:
        """Block until the work has its result, and meanwhile run its callbacks in the caller's thread."""
        would_wait_for_itself = threading.current_thread() is self._thread
        if would_wait_for_itself:
            raise RuntimeError("An async callback must await the client's calls, and cannot use the blocking ones.")
        inbox = queue.SimpleQueue[Callback | None]()
        call = _Call(self._loop, work, inbox.put)
        try:
            for callback in _callbacks_until_done(call, inbox):
                self._invoke_sync(callback)
        except BaseException:
            call.cancel()
            for callback in _callbacks_until_done(call, inbox):
                if callback.survives_cancellation:
                    with suppress(Exception):
                        self._invoke_sync(callback)
            raise
        return call.result()

    def stop_after(self, last_work: Coroutine[Any, Any, None]) -> None:
        """Have the loop run this last piece of work, and then end its thread. This does not wait."""

        def stop(_: Future[None]) -> None:
            self._loop.call_soon_threadsafe(self._loop.stop)

        asyncio.run_coroutine_threadsafe(last_work, self._loop).add_done_callback(stop)

    def _invoke_sync(self, callback: Callback) -> None:
        result = callback.run()
        if inspect.isawaitable(result):
            # A blocking caller has no loop to await an async callback on, so it borrows this one.
            self.run_sync(lambda _post: _as_coroutine(result))


def is_in_loop_thread() -> bool:
    """Return whether this code runs in the thread of a `LoopThread`, as a blocking caller's async callback does."""
    return threading.current_thread().name == _THREAD_NAME


class _DaemonExecutor(ThreadPoolExecutor):
    """Runs the loop's DNS look-ups, each in a daemon thread.

    asyncio's own executor refuses work once the main thread has ended, and a stalled look-up in it delays the exit.
    """

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return Background(partial(fn, *args, **kwargs)).start()


def _serve(new_loop: Future[asyncio.AbstractEventLoop]) -> None:
    """Make a loop, hand it over through the future, and run it until it is stopped."""
    try:
        loop = asyncio.new_event_loop()
    except Exception as error:
        new_loop.set_exception(error)
        return
    loop.set_default_executor(_DaemonExecutor())
    new_loop.set_result(loop)
    _run_until_stopped(loop)
    loop.close()


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # When an async callback raises one of these, asyncio ends its task with it and also leaves the loop.
        # The caller gets the exception from the task, so the loop goes on.
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
            return


def _callbacks_until_done(call: _Call[Any], inbox: queue.SimpleQueue[Callback | None]) -> Iterator[Callback]:
    # The None at the end only wakes this up. It cannot be relied on, since Ctrl-C may come just after it was taken.
    while not call.is_done or not inbox.empty():
        try:
            callback = inbox.get(timeout=_POLL_S)
        except queue.Empty:
            continue
        if callback is not None:
            yield callback


async def _invoke(callback: Callback) -> None:
    result = callback.run()
    if inspect.isawaitable(result):
        await result


async def _as_coroutine(awaitable: Awaitable[T]) -> T:
    return await awaitable
