"""An event loop in a thread of its own, which blocking code and any other loop can give work to."""

import asyncio
import inspect
import queue
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Callback = Callable[[], object]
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
        threading.Thread(target=_serve, args=[made], name="ask-google", daemon=True).start()
        self._loop = made.result()

    async def run(self, work: Work[T]) -> T:
        own_loop, inbox = asyncio.get_running_loop(), asyncio.Queue[Callback | None]()

        def post(callback: Callback | None) -> None:
            with suppress(RuntimeError):  # the caller's loop has closed
                own_loop.call_soon_threadsafe(inbox.put_nowait, callback)

        async def deliver(*ignored: type[Exception]) -> None:
            while callback := await inbox.get():
                with suppress(*ignored):
                    if inspect.isawaitable(result := callback()):
                        await result

        call = _Call(self._loop, work, post)
        try:
            await deliver()
        except BaseException as error:
            call.cancel()
            if not isinstance(error, GeneratorExit):  # which allows no more waiting
                await deliver(Exception)
            raise
        return call.result()

    def run_sync(self, work: Work[T]) -> T:
        inbox = queue.SimpleQueue[Callback | None]()

        def deliver(*ignored: type[Exception]) -> None:
            while not (call.is_done and inbox.empty()):
                try:
                    callback = inbox.get(timeout=_POLL_S)
                except queue.Empty:
                    continue
                with suppress(*ignored):
                    if callback and inspect.isawaitable(result := callback()):
                        self.run_sync(lambda _: _awaited(result))

        call = _Call(self._loop, work, inbox.put)
        try:
            deliver()
        except BaseException:
            call.cancel()
            deliver(Exception)
            raise
        return call.result()

    def stop_after(self, work: Coroutine[Any, Any, None]) -> None:
        """Does not wait."""
        asyncio.run_coroutine_threadsafe(work, self._loop).add_done_callback(
            lambda _: self._loop.call_soon_threadsafe(self._loop.stop)
        )


def _serve(made: Future[asyncio.AbstractEventLoop]) -> None:
    try:
        loop = asyncio.new_event_loop()
    except Exception as error:
        made.set_exception(error)
    else:
        made.set_result(loop)
        loop.run_forever()
        loop.close()


async def _awaited(awaitable: Awaitable[T]) -> T:
    return await awaitable
