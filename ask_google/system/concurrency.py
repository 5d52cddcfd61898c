"""Running blocking work beside the event loop, without letting it hold up a deadline or an exit."""

import asyncio
import gc
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class _AbandoningExecutor(ThreadPoolExecutor):
    """A stalled DNS look-up or token refresh cannot be cancelled, so nobody waits for one."""

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait=False, cancel_futures=True)


def run(main: Coroutine[Any, Any, T]) -> T:
    gc.freeze()
    gc.enable()
    with asyncio.Runner() as runner:
        runner.get_loop().set_default_executor(_AbandoningExecutor())
        return runner.run(main)


async def cancel_all(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Cancel the tasks, and wait until they have closed their sockets."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.gather(*tasks, return_exceptions=True)


@contextmanager
def loading() -> Iterator[None]:
    """Imports make many objects and no garbage: collecting during or after them only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Background(Generic[T]):
    """A value that is built once, in a thread. After a failure the next caller tries again."""

    def __init__(self, build: Callable[[], T]) -> None:
        self._build = build
        self._future: asyncio.Future[T] | None = None

    def start(self) -> asyncio.Future[T]:
        if self._future is None or (self._future.done() and self._future.exception()):
            self._future = asyncio.get_running_loop().run_in_executor(None, self._build)
            # A warm-up's failure is reported by whoever needs the value.
            self._future.add_done_callback(lambda future: future.cancelled() or future.exception())
        return self._future

    async def get(self) -> T:
        return await asyncio.shield(self.start())

    @property
    def if_built(self) -> T | None:
        future = self._future
        return future.result() if future and future.done() and not future.exception() else None
