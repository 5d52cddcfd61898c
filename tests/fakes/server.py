"""A scriptable HTTP/1.1 server on loopback. It can also pose as an HTTP or SOCKS5 proxy in front of itself."""

import asyncio
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

HANG = "hang"  # This step of a reply waits until the client closes the socket.
CUT = "cut"  # This step of a reply drops the connection.

_SOCKS_VERSION = b"\x05"
_LONGEST_EVENT_WAIT_S = 30


@dataclass
class Reply:
    """A scripted reply. Each step is bytes to send, seconds to wait, a threading.Event to wait for, HANG or CUT."""

    steps: list
    status: int = 200
    headers: dict = field(default_factory=dict)

    def after(self, *steps):
        """Return the same reply with these steps before its own."""
        return Reply([*steps, *self.steps], self.status, self.headers)


def json_reply(body, status=200, headers=None):
    return Reply([json.dumps(body).encode()], status, {"content-type": "application/json"} | (headers or {}))


def html_reply(html, status=200):
    return Reply([html.encode()], status, {"content-type": "text/html; charset=utf-8"})


@dataclass
class Request:
    """A request as the server received it."""

    method: str
    target: str
    headers: dict
    body: bytes
    connection: object  # Requests that shared a connection have the same value here.
    time: float = field(default_factory=time.monotonic)
    closed: threading.Event = field(default_factory=threading.Event)  # It is set if the client ends a HANG.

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
    """Gives its replies in order, and then keeps giving the last. A reply may be a function of the request."""

    def __init__(self, *replies):
        self.replies = list(replies)

    def __call__(self, request):
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return reply(request) if callable(reply) else reply


class Server:
    """Serves from a thread while it is used as a context manager, and records each request in `requests`."""

    def __init__(self, tls=None):
        self.requests = []
        self.script = Script(Reply([], 404))
        self.tls = tls  # With this context, the server accepts a CONNECT and serves the tunnel itself.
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
            connection_tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in connection_tasks:
                task.cancel()
            await asyncio.gather(*connection_tasks, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def will(self, *replies):
        """Set the replies to the coming requests."""
        self.script = Script(*replies)

    def record(self, request):
        self.requests.append(request)

    def reply_to(self, request):
        return self.script(request)

    async def _serve(self, reader, writer):
        """Answer the requests on one connection until either side closes it."""
        with suppress(asyncio.IncompleteReadError, OSError, asyncio.CancelledError):
            while True:
                first_byte = await reader.readexactly(1)
                if first_byte == _SOCKS_VERSION:
                    await _accept_socks(reader, writer)
                    continue

                head = first_byte + await reader.readuntil(b"\r\n\r\n")
                method, target, headers = _parse_head(head)
                if method == "CONNECT" and self.tls:
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    await writer.start_tls(self.tls)
                    continue

                body = await reader.readexactly(int(headers.get("content-length", 0)))
                request = Request(method, target, headers, body, connection=writer.get_extra_info("peername"))
                self.record(request)
                is_reusable = await _play(self.reply_to(request), request, reader, writer)
                if not is_reusable:
                    break
        writer.close()


def _parse_head(head):
    request_line, *header_lines = head.decode("latin-1").strip().split("\r\n")
    method, target, _version = request_line.split(" ")
    headers = {}
    for line in header_lines:
        name, value = line.split(":", 1)
        headers[name.lower()] = value.strip()
    return method, target, headers


async def _accept_socks(reader, writer):
    """Finish a SOCKS5 handshake whose first byte has been read. Whatever address is asked for, this server answers."""
    (method_count,) = await reader.readexactly(1)
    await reader.readexactly(method_count)
    writer.write(b"\x05\x00")  # No authentication is needed.
    await reader.read(300)  # This is the request to connect, which is never longer.
    writer.write(b"\x05\x00\x00\x01" + bytes(6))  # It succeeded, from the address 0.0.0.0 and the port 0.


async def _play(reply, request, reader, writer):
    """Carry out a reply's steps, and return whether the connection can be used again."""
    # The head is held back until the first bytes, so that a reply that begins with a wait sends nothing at all.
    unsent_head = _response_head(reply)
    for step in reply.steps:
        if isinstance(step, bytes):
            writer.write(unsent_head + _http_chunk(step))
            unsent_head = b""
            await writer.drain()
        elif isinstance(step, threading.Event):
            await asyncio.to_thread(step.wait, _LONGEST_EVENT_WAIT_S)
        elif step == HANG:
            with suppress(OSError):
                await reader.read()
            request.closed.set()
            return False
        elif step == CUT:
            return False
        else:
            await asyncio.sleep(step)

    end_of_body = b"" if request.method == "HEAD" else b"0\r\n\r\n"
    writer.write(unsent_head + end_of_body)
    return True


def _response_head(reply):
    headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked"} | reply.headers
    header_lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {reply.status} X\r\n{header_lines}\r\n".encode()


def _http_chunk(data):
    # A chunk of no bytes would end the body.
    if not data:
        return b""
    return b"%x\r\n%s\r\n" % (len(data), data)
