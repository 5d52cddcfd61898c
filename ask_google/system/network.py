"""Creates the HTTP client that every engine uses, and translates its failures into our errors.

An SDK makes most requests with this client, and hides them from us. So the client's event hooks do what we would
otherwise do around each request: limit the time to connect, cap the reply's size, and note that the request has left.
"""

import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from typing import Any

import httpx2

from ask_google.errors import ApiError, Fault
from ask_google.system.certificates import verification_hint
from ask_google.system.event_stream import normalized_events
from ask_google.system.proxies import ProxyRouter

# This leaves room for the longest reply with its framing. A larger body is likely to be endless, and to fill memory.
_MAX_BODY_BYTES = 32_000_000
_CONNECT_TIMEOUT_S = 15
# This spans the pauses between an agent's questions. After much longer, a NAT may have dropped the connection unseen.
_KEEP_ALIVE_S = 180
# The pool scans all of its idle connections for every request, so it is slow with many.
_MAX_IDLE_CONNECTIONS = 32

# Through these, `watching_requests` reaches the event hooks of the requests that the same task makes.
_open_responses: ContextVar[AsyncExitStack | None] = ContextVar("open_responses", default=None)
_on_request_sent: ContextVar[Callable[[], None] | None] = ContextVar("on_request_sent", default=None)


def http_client(tls: ssl.SSLContext) -> httpx2.AsyncClient:
    """Create an HTTP client. It never follows a redirect, which could carry a key to another host."""
    limits = httpx2.Limits(
        max_connections=None, max_keepalive_connections=_MAX_IDLE_CONNECTIONS, keepalive_expiry=_KEEP_ALIVE_S
    )
    return httpx2.AsyncClient(
        transport=ProxyRouter(verify=tls, limits=limits),
        event_hooks={"request": [_set_connect_timeout, _trace_sending], "response": [_cap_body, _close_later]},
    )


@asynccontextmanager
async def watching_requests(on_sent: Callable[[], None]) -> AsyncIterator[None]:
    """Call `on_sent` when a request made inside this block begins to leave, and close its response after the block.

    With `on_sent`, a caller that is cancelled still knows whether its request left. The closing is for google-genai,
    which leaves a stream that was not read to its end open until the garbage collector finds it.
    """
    async with AsyncExitStack() as responses:
        on_sent_token = _on_request_sent.set(on_sent)
        responses_token = _open_responses.set(responses)
        try:
            yield
        finally:
            _open_responses.reset(responses_token)
            _on_request_sent.reset(on_sent_token)


def was_never_sent(error: BaseException | None) -> bool:
    """Return whether the error proves that its request never left for the server."""
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return True
    if not isinstance(error, httpx2.RequestError):
        return False

    # A proxy that closes the connection before its tunnel is open causes the same errors as a reply that is cut.
    # Only the request's trace tells the two apart.
    trace = error.request.extensions.get("trace")
    return isinstance(trace, _SendTrace) and not trace.was_sent


def network_failure(error: Exception, service: str) -> ApiError:
    """Return our error for a request that failed in the network, saying at which step. `service` names the server."""
    causes = _chain_of_causes(error)
    detail = str(error) or type(error).__name__

    certificate_errors = [cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)]
    if certificate_errors:
        message = f"The TLS certificate of {service} is not trusted: {detail}"
        return ApiError(message, verification_hint(certificate_errors), fault=Fault.FINAL, code="NETWORK_ERROR")

    hint = "Check the network, the base URL and any proxy variables."
    if isinstance(error, httpx2.ProxyError):
        message = f"The proxy refused to reach {service}: {detail}"
        hint = "Check HTTPS_PROXY and ALL_PROXY."
    elif any(isinstance(cause, socket.gaierror) for cause in causes):
        message = f"The DNS look-up for {service} failed: {detail}"
    elif not was_never_sent(error):
        message = f"The connection to {service} was cut: {detail}"
        hint = "Try again."
    elif any(isinstance(cause, ssl.SSLError) for cause in causes):
        message = f"The TLS handshake with {service} failed: {detail}"
    else:
        message = f"Could not connect to {service}: {detail}"
    return ApiError(message, hint, fault=Fault.TRANSIENT, code="NETWORK_ERROR")


def _chain_of_causes(error: BaseException) -> list[BaseException]:
    """Return the error, then its cause, and so on. The chain stops if it comes back to an earlier error."""
    chain = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__
    return chain


async def _set_connect_timeout(request: httpx2.Request) -> None:
    # google-genai overrides the client's timeouts with None on each request, so this is set on the request too.
    # Reading needs no timeout here, because the caller's deadline bounds it.
    request.extensions["timeout"] = httpx2.Timeout(None, connect=_CONNECT_TIMEOUT_S).as_dict()


async def _trace_sending(request: httpx2.Request) -> None:
    request.extensions["trace"] = _SendTrace()


async def _cap_body(response: httpx2.Response) -> None:
    response.stream = _CappedBody(response)
    # The new stream is already decompressed, and this header would have the response decompress it again.
    response.headers.pop("content-encoding", None)


async def _close_later(response: httpx2.Response) -> None:
    responses = _open_responses.get()
    if responses is not None:
        responses.push_async_callback(response.aclose)


class _SendTrace:
    """Notes whether a request has begun to leave, through httpx2's `trace` extension."""

    def __init__(self) -> None:
        self.was_sent = False
        self._on_sent = _on_request_sent.get()

    async def __call__(self, event: str, details: dict[str, Any]) -> None:
        if not event.endswith(".send_request_headers.started"):
            return
        # The request that asks a proxy for a tunnel is traced too, and carries nothing of ours.
        if details["request"].method == b"CONNECT":
            return
        self.was_sent = True
        if self._on_sent:
            self._on_sent()


class _CappedBody(httpx2.AsyncByteStream):
    """A response's body that raises once it is too large. It is decompressed first, so the cap bounds memory."""

    def __init__(self, response: httpx2.Response) -> None:
        # A second response over the same stream does the decompressing.
        self._source = httpx2.Response(
            response.status_code, headers=response.headers, stream=response.stream, request=response.request
        )

    def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = self._capped_chunks()
        content_type = self._source.headers.get("content-type", "").lower()
        # Gemini labels the plain JSON of an error as an event stream too, so the status must be checked.
        if content_type.startswith("text/event-stream") and self._source.is_success:
            return normalized_events(chunks)
        return chunks

    async def _capped_chunks(self) -> AsyncIterator[bytes]:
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
