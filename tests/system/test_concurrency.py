"""Whatever goes wrong in a thread reaches the caller, who would otherwise wait for ever."""

import asyncio
import threading

import pytest

from ask_google.system.concurrency import Background, Worker

PATIENCE_S = 20


class PanicException(BaseException):
    """What a library that is written in Rust, such as Pydantic's core, raises when it panics."""


def panic():
    raise PanicException


def test_a_build_that_panics_fails_its_future():
    future = Background(panic).start()
    assert isinstance(future.exception(PATIENCE_S), PanicException)


def test_a_worker_goes_on_after_work_that_panics():
    async def panic_and_then_work():
        async with asyncio.timeout(PATIENCE_S):
            with pytest.raises(PanicException):
                await worker.run(panic)
            return await worker.run(lambda: "done")

    worker = Worker()
    try:
        assert asyncio.run(panic_and_then_work()) == "done"
    finally:
        worker.stop()


def test_a_build_that_got_no_thread_is_tried_again(monkeypatch):
    def refuse_to_start(thread):
        raise RuntimeError("can't start new thread")

    value = Background(lambda: "built")
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse_to_start)
        with pytest.raises(RuntimeError, match="new thread"):
            value.start().result(PATIENCE_S)
    assert value.start().result(PATIENCE_S) == "built"
