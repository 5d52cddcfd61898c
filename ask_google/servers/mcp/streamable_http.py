"""Serves the MCP tools over HTTP, through the SDK's streamable HTTP transport."""

from collections.abc import Sequence

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ask_google.config.loader import Config
from ask_google.models import MAX_CONTEXT_BYTES
from ask_google.servers.listening import HttpListener
from ask_google.servers.mcp.definitions import tool_definitions
from ask_google.servers.mcp.server import ToolServer

MCP_PATH = "/mcp"
# JSON may write one byte of the context as six, as in \u003c. The seventh share is room for the rest of the request.
MAX_BODY_BYTES = 7 * MAX_CONTEXT_BYTES

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
# Docker Desktop and Podman give containers these names for this machine. No website can register a name in .internal.
_NAMES_IN_CONTAINERS = ("host.docker.internal", "host.containers.internal")


async def serve_http(config: Config, listener: HttpListener) -> None:
    """Serve until this call is cancelled."""
    server = ToolServer(config, tool_definitions(config.settings))
    # Sessions are kept, because a client from before 2026-07-28 cancels a call in a second request to its session.
    sessions = StreamableHTTPSessionManager(
        server.sdk_server, security_settings=_header_checks(listener), max_request_body_size=MAX_BODY_BYTES
    )
    app = Starlette(routes=[Route(MCP_PATH, _AuthorizingEndpoint(listener, sessions))])
    server.start_warm_up()
    try:
        async with sessions.run():
            await listener.serve(app)
    finally:
        await server.aclose()


class _AuthorizingEndpoint:
    """An ASGI app that hands a request to the SDK only if it has the token, and before its body is read."""

    def __init__(self, listener: HttpListener, sessions: StreamableHTTPSessionManager) -> None:
        self._listener = listener
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._listener.require_token(Request(scope), "Send this server's token as `Authorization: Bearer TOKEN`.")
        await self._sessions.handle_request(scope, receive, send)


def _header_checks(listener: HttpListener) -> TransportSecuritySettings:
    """Return the rules for Host and Origin, which keep a web page from reaching the server by DNS rebinding."""
    host_names = (*_LOOPBACK_NAMES, *_NAMES_IN_CONTAINERS, listener.url_host)
    origins = [f"http://{name}" for name in _LOOPBACK_NAMES]
    return TransportSecuritySettings(
        # We cannot know the names by which other machines reach this one. A page's request still fails on its Origin.
        validate_host=listener.is_loopback,
        allowed_hosts=_on_any_port(host_names),
        allowed_origins=_on_any_port(origins),
    )


def _on_any_port(addresses: Sequence[str]) -> list[str]:
    """Return the SDK's patterns for each address, both without a port and with any."""
    return [*addresses, *(f"{address}:*" for address in addresses)]
