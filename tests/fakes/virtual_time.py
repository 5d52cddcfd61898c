"""An event loop on a virtual clock, and an HTTP transport that plays scripted replies on it."""

import asyncio
import concurrent.futures
import selectors
import time
from dataclasses import dataclass

import httpx2

from tests.fakes.server import CUT, HANG, Script


class VirtualClock(selectors.SelectSelector):
    """Where a loop would wait for its next timer, this jumps there. Work in a thread takes no time."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.now = 0.0
        wrap_future = asyncio.wrap_future

        def wrap_when_done(future):
            concurrent.futures.wait([future])
            return wrap_future(future)

        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(asyncio, "wrap_future", wrap_when_done)

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and no timer is left"
        events = super().select(0)
        self.now += 1e-9 + (0 if events else timeout)  # rounding can leave a timer just ahead
        return events

    def run(self, coroutine):
        with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(self)) as runner:
            return runner.run(coroutine)


@dataclass
class Exchange(httpx2.AsyncByteStream):
    """One request, and the body of its reply. The times are in whole seconds."""

    steps: list
    sent_at: int
    closed_at: int | None = None

    async def wait_for_bytes(self):
        while self.steps and not isinstance(self.steps[0], bytes):
            if (step := self.steps.pop(0)) == CUT:
                raise httpx2.RemoteProtocolError("peer closed connection")
            await (asyncio.Future() if step == HANG else asyncio.sleep(step))
        return bool(self.steps)

    async def __aiter__(self):
        while await self.wait_for_bytes():
            yield self.steps.pop(0)

    async def aclose(self):
        if self.closed_at is None:
            self.closed_at = round(time.monotonic())


class ScriptedTransport(httpx2.AsyncBaseTransport):
    """Takes the place of the network for every new client. Like the fake server, it sends the head with the body."""

    def __init__(self, monkeypatch):
        self.exchanges = []
        monkeypatch.setattr(httpx2, "AsyncHTTPTransport", lambda **options: self)

    def will(self, *replies):
        self._script = Script(*replies)

    @property
    def times(self):
        """When each request was sent, and when it was closed."""
        return [(each.sent_at, each.closed_at) for each in self.exchanges]

    async def handle_async_request(self, request):
        # The real transport tells the client in this way that the request is leaving.
        await request.extensions["trace"]("http11.send_request_headers.started", {"request": request})
        reply = self._script(request)
        self.exchanges.append(exchange := Exchange(list(reply.steps), round(time.monotonic())))
        try:
            await exchange.wait_for_bytes()
        except BaseException:
            await exchange.aclose()
            raise
        return httpx2.Response(reply.status, headers={"content-type": "text/event-stream"}, stream=exchange)
