"""A scriptable HTTP/1.1 server on loopback. It can also pose as an HTTP or SOCKS5 proxy in front of itself."""

import asyncio
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

HANG = "hang"  # a step that waits until the client closes the socket
CUT = "cut"  # a step that drops the connection


@dataclass
class Reply:
    """Each step is bytes to send, seconds to wait, an Event to wait for, HANG or CUT."""

    steps: list
    status: int = 200
    headers: dict = field(default_factory=dict)

    def after(self, *steps):
        return Reply([*steps, *self.steps], self.status, self.headers)


def json_reply(body, status=200, headers=None):
    return Reply([json.dumps(body).encode()], status, {"content-type": "application/json"} | (headers or {}))


def html_reply(html, status=200):
    return Reply([html.encode()], status, {"content-type": "text/html; charset=utf-8"})


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    connection: object
    time: float = field(default_factory=time.monotonic)
    closed: threading.Event = field(default_factory=threading.Event)  # by the client, while we hung

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


class Script:
    """Replies in order; the last one repeats. A reply may be a function of the request."""

    def __init__(self, *replies):
        self.replies = list(replies)

    def __call__(self, request):
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return reply(request) if callable(reply) else reply


class Server:
    def __init__(self, tls=None):
        self.requests = []
        self.script = Script(Reply([], 404))
        self.tls = tls  # for tunnels
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024))
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        async def stop():
            self._server.close()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def will(self, *replies):
        self.script = Script(*replies)

    def reply_to(self, request):
        return self.script(request)

    async def _serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, OSError, asyncio.CancelledError):
            while True:
                first = await reader.readexactly(1)
                if first == b"\x05":
                    await _accept_socks(reader, writer)
                    continue
                line, *lines = (first + await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
                method, target, _ = line.split(" ")
                headers = {name.lower(): value.strip() for name, value in (each.split(":", 1) for each in lines)}
                if method == "CONNECT" and self.tls:
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    await writer.start_tls(self.tls)
                    continue
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                request = Request(method, target, headers, body, writer.get_extra_info("peername"))
                self.requests.append(request)
                if not await _play(self.reply_to(request), request, reader, writer):
                    break
        writer.close()


async def _accept_socks(reader, writer):
    await reader.readexactly((await reader.readexactly(1))[0])
    writer.write(b"\x05\x00")
    await reader.read(300)
    writer.write(b"\x05\x00\x00\x01" + bytes(6))


async def _play(reply, request, reader, writer):
    """Returns whether the connection can be used again."""
    fields = {"content-type": "text/event-stream", "transfer-encoding": "chunked"} | reply.headers
    head = f"HTTP/1.1 {reply.status} X\r\n" + "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    unsent = (head + "\r\n").encode()
    for step in reply.steps:
        if isinstance(step, bytes):
            writer.write(unsent + (b"%x\r\n%s\r\n" % (len(step), step) if step else b""))
            unsent = b""
            await writer.drain()
        elif isinstance(step, threading.Event):
            await asyncio.to_thread(step.wait, 30)
        elif step == HANG:
            with suppress(OSError):
                await reader.read()
            request.closed.set()
            return False
        elif step == CUT:
            return False
        else:
            await asyncio.sleep(step)
    writer.write(unsent + (b"" if request.method == "HEAD" else b"0\r\n\r\n"))
    return True
