"""An event loop on a virtual clock, and an HTTP transport that plays scripted replies on it."""

import asyncio
import concurrent.futures
import selectors
import time
from dataclasses import dataclass
from functools import partial

import httpx2

from tests.fakes.server import CUT, HANG, Script


class VirtualClock(selectors.SelectSelector):
    """A selector that jumps to the loop's next timer instead of waiting for it. Work in a thread takes no time."""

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
        if not events:
            self.now += timeout
        # Rounding could otherwise leave a timer just ahead of the clock for ever.
        self.now += 1e-9
        return events

    def run(self, coroutine):
        """Run a coroutine to its end on this clock, and return its result."""
        with asyncio.Runner(loop_factory=partial(asyncio.SelectorEventLoop, self)) as runner:
            return runner.run(coroutine)


@dataclass
class Exchange(httpx2.AsyncByteStream):
    """One request, and the body of its reply. The times are in whole seconds."""

    steps: list
    sent_at: int
    closed_at: int | None = None

    async def wait_for_bytes(self):
        """Carry out the steps before the next bytes, and return whether there are any more bytes."""
        while self.steps and not isinstance(self.steps[0], bytes):
            step = self.steps.pop(0)
            if step == CUT:
                raise httpx2.RemoteProtocolError("peer closed connection")
            if step == HANG:
                await asyncio.Future()  # Nothing ever completes this, so only a cancellation ends the wait.
            else:
                await asyncio.sleep(step)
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
        self.next_handshakes_s = 0  # The next request waits this long for its connection.
        monkeypatch.setattr(httpx2, "AsyncHTTPTransport", lambda **options: self)

    def will(self, *replies):
        self._script = Script(*replies)

    @property
    def times(self):
        """A pair for each request: the second in which it was sent, and the one in which it was closed."""
        return [(exchange.sent_at, exchange.closed_at) for exchange in self.exchanges]

    async def handle_async_request(self, request):
        if self.next_handshakes_s:
            handshakes_s, self.next_handshakes_s = self.next_handshakes_s, 0
            await asyncio.sleep(handshakes_s)
        # The real transport tells the client in this way that the request is leaving.
        await request.extensions["trace"]("http11.send_request_headers.started", {"request": request})
        reply = self._script(request)
        exchange = Exchange(list(reply.steps), sent_at=round(time.monotonic()))
        self.exchanges.append(exchange)
        try:
            await exchange.wait_for_bytes()
        except BaseException:
            await exchange.aclose()
            raise
        return httpx2.Response(reply.status, headers={"content-type": "text/event-stream"}, stream=exchange)
