"""The HTTP client that every engine uses, and its failures in our terms."""

import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, suppress
from contextvars import ContextVar
from typing import Any

import httpx2

from ask_google.errors import ApiError, Fault
from ask_google.system.certificates import verification_hint
from ask_google.system.event_stream import only_data
from ask_google.system.proxies import ProxyRouter

# Room for the longest reply with its framing. Past this, one endless line is filling memory.
_MAX_BODY_BYTES = 32_000_000
_CONNECT_TIMEOUT_S = 15
# Long enough to span an agent's pauses; much longer, and a NAT may have dropped the connection unseen.
_KEEP_ALIVE_S = 180

# google-genai leaves an abandoned stream open, so each attempt collects its responses here and closes them.
open_responses: ContextVar[AsyncExitStack | None] = ContextVar("open_responses", default=None)
# This is called when a request begins to leave, so that a caller who is then cancelled knows whether it did.
on_request_sent: ContextVar[Callable[[], None] | None] = ContextVar("on_request_sent", default=None)


class _SendTrace:
    """Notes whether a request has begun to leave, through httpx2's `trace` extension."""

    def __init__(self) -> None:
        self.was_sent = False
        self._on_sent = on_request_sent.get()

    async def __call__(self, event: str, details: dict[str, Any]) -> None:
        if not event.endswith(".send_request_headers.started"):
            return
        # The request that asks a proxy for a tunnel is traced too, and carries nothing of ours.
        if details["request"].method == b"CONNECT":
            return
        self.was_sent = True
        if self._on_sent:
            self._on_sent()


class _Body(httpx2.AsyncByteStream):
    """A response's body, decompressed first so that the cap counts what reaches memory."""

    def __init__(self, response: httpx2.Response) -> None:
        self._source = httpx2.Response(
            response.status_code, headers=response.headers, stream=response.stream, request=response.request
        )

    def __aiter__(self) -> AsyncIterator[bytes]:
        source = self._source
        is_events = source.headers.get("content-type", "").lower().startswith("text/event-stream")
        return only_data(self._capped()) if is_events and source.is_success else self._capped()

    async def _capped(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._source.aiter_bytes():
            size += len(chunk)
            if size > _MAX_BODY_BYTES:
                raise ApiError(
                    f"The reply passed {_MAX_BODY_BYTES:,} bytes, so reading stopped.", "Ask a narrower question."
                )
            yield chunk

    async def aclose(self) -> None:
        await self._source.aclose()


async def _limit_connecting(request: httpx2.Request) -> None:
    # google-genai sets every timeout to None on each request. Reading is bounded by our deadlines.
    request.extensions["timeout"] = httpx2.Timeout(None, connect=_CONNECT_TIMEOUT_S).as_dict()


async def _trace_sending(request: httpx2.Request) -> None:
    request.extensions["trace"] = _SendTrace()


async def _watch(response: httpx2.Response) -> None:
    response.stream = _Body(response)
    response.headers.pop("content-encoding", None)
    if (stack := open_responses.get()) is not None:
        stack.push_async_callback(response.aclose)


def http_client(tls: ssl.SSLContext) -> httpx2.AsyncClient:
    """A client that never follows a redirect, which could carry a key to another host."""
    # The pool scans its idle connections for every request, so only some are kept.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=_KEEP_ALIVE_S)
    return httpx2.AsyncClient(
        transport=ProxyRouter(verify=tls, limits=limits),
        event_hooks={"request": [_limit_connecting, _trace_sending], "response": [_watch]},
    )


def was_never_sent(error: BaseException | None) -> bool:
    """Return whether the error proves that its request never left for the server."""
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return True
    # A proxy that closes the connection before its tunnel is open raises the same errors as a cut reply.
    if isinstance(error, httpx2.RequestError):
        with suppress(RuntimeError):  # An error that belongs to no request raises this.
            trace = error.request.extensions.get("trace")
            return isinstance(trace, _SendTrace) and not trace.was_sent
    return False


def network_failure(error: Exception, service: str) -> ApiError:
    causes: list[BaseException] = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)

    def caused_by(kind: type[BaseException]) -> bool:
        return any(isinstance(cause, kind) for cause in causes)

    detail = str(error) or type(error).__name__
    fault, hint = Fault.TRANSIENT, "Check the network, the base URL and any proxy variables."
    if untrusted := [cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)]:
        message, fault = f"The TLS certificate of {service} is not trusted: {detail}", Fault.FINAL
        hint = verification_hint(untrusted)
    elif isinstance(error, httpx2.ProxyError):
        message, hint = f"The proxy refused to reach {service}: {detail}", "Check HTTPS_PROXY and ALL_PROXY."
    elif caused_by(socket.gaierror):
        message = f"The DNS look-up for {service} failed: {detail}"
    elif not was_never_sent(error):
        message, hint = f"The connection to {service} was cut: {detail}", "Try again."
    elif caused_by(ssl.SSLError):
        message = f"The TLS handshake with {service} failed: {detail}"
    else:
        message = f"Could not connect to {service}: {detail}"
    return ApiError(message, hint, fault=fault, code="NETWORK_ERROR")
