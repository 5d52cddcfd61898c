"""An event loop in a thread of its own, which blocking code and any other loop can give work to."""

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


class Callback(NamedTuple):
    run: Callable[[], object]
    survives_cancellation: bool = False  # any other might wait for a reader who has left


# Work gets a function that passes a callback to the caller, who runs it in its own thread or loop.
Work = Callable[[Callable[[Callback], None]], Coroutine[Any, Any, T]]
_POLL_S = 0.1  # on Windows, a wait without a timeout ignores Ctrl-C


class _Call(Generic[T]):
    """Posts each callback, and then None at its end."""

    _task: asyncio.Task[T]

    def __init__(self, loop: asyncio.AbstractEventLoop, work: Work[T], post: Callable[[Callback | None], None]) -> None:
        self._loop = loop
        self._post = post
        self.is_done = False
        loop.call_soon_threadsafe(self._start, work)

    def cancel(self) -> None:
        self._loop.call_soon_threadsafe(lambda: self._task.cancel())  # there may be no task yet

    def result(self) -> T:
        return self._task.result()

    def _start(self, work: Work[T]) -> None:
        self._task = self._loop.create_task(work(self._post))
        self._task.add_done_callback(self._end)

    def _end(self, task: asyncio.Task[T]) -> None:
        if not task.cancelled():
            task.exception()  # or asyncio would log it, if the caller has left
        self.is_done = True
        self._post(None)


class LoopThread:
    """If the caller is interrupted or a callback fails, the work is cancelled, and waited for while it cleans up."""

    def __init__(self) -> None:
        # On Windows, a loop that is made in the main thread takes Ctrl-C's wake-up call from the caller's own loop.
        made = Future[asyncio.AbstractEventLoop]()
        self._thread = threading.Thread(target=_serve, args=[made], name="ask-google", daemon=True)
        self._thread.start()
        self._loop = made.result()

    async def run(self, work: Work[T]) -> T:
        own_loop, inbox = asyncio.get_running_loop(), asyncio.Queue[Callback | None]()

        def post(callback: Callback | None) -> None:
            with suppress(RuntimeError):  # the caller's loop has closed
                own_loop.call_soon_threadsafe(inbox.put_nowait, callback)

        async def invoke(callback: Callback) -> None:
            if inspect.isawaitable(result := callback.run()):
                await result

        call = _Call(self._loop, work, post)
        try:
            while callback := await inbox.get():
                await invoke(callback)
        except BaseException as error:
            call.cancel()
            if isinstance(error, GeneratorExit):  # which allows no more waiting
                raise
            while callback := await inbox.get():
                if callback.survives_cancellation:
                    with suppress(Exception):
                        await invoke(callback)
            raise
        return call.result()

    def run_sync(self, work: Work[T]) -> T:
        if threading.current_thread() is self._thread:  # it would wait for itself
            raise RuntimeError("An async callback must await the client's calls, and cannot use the blocking ones.")
        inbox = queue.SimpleQueue[Callback | None]()

        def callbacks() -> Iterator[Callback]:
            while not (call.is_done and inbox.empty()):
                with suppress(queue.Empty):
                    if callback := inbox.get(timeout=_POLL_S):
                        yield callback

        def invoke(callback: Callback) -> None:
            if inspect.isawaitable(result := callback.run()):
                self.run_sync(lambda _: _awaited(result))

        call = _Call(self._loop, work, inbox.put)
        try:
            for callback in callbacks():
                invoke(callback)
        except BaseException:
            call.cancel()
            for callback in callbacks():
                if callback.survives_cancellation:
                    with suppress(Exception):
                        invoke(callback)
            raise
        return call.result()

    def stop_after(self, work: Coroutine[Any, Any, None]) -> None:
        """Does not wait."""
        asyncio.run_coroutine_threadsafe(work, self._loop).add_done_callback(
            lambda _: self._loop.call_soon_threadsafe(self._loop.stop)
        )


class _DaemonExecutor(ThreadPoolExecutor):
    """For DNS look-ups. asyncio's own refuses work once the main thread has ended, and a stalled one delays exit."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return Background(partial(fn, *args, **kwargs)).start()


def _serve(made: Future[asyncio.AbstractEventLoop]) -> None:
    try:
        loop = asyncio.new_event_loop()
    except Exception as error:
        made.set_exception(error)
    else:
        loop.set_default_executor(_DaemonExecutor())
        made.set_result(loop)
        _run_until_stopped(loop)
        loop.close()


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # When an async callback raises one of these, asyncio ends its task with it and also leaves the loop.
        # The caller gets the exception from the task, so the loop goes on.
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
            return


async def _awaited(awaitable: Awaitable[T]) -> T:
    return await awaitable
