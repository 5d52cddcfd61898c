"""What the two HTTP servers share: the listening socket, the bearer token, and the web server that runs an app."""

import hmac
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from ipaddress import ip_address

import uvicorn
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp

from ask_google.config.settings import Settings
from ask_google.errors import ConfigError

_RANDOM_TOKEN_BYTES = 24


@dataclass(frozen=True)
class HttpListener:
    """An open socket, and the bearer token that every request to it must carry."""

    server_socket: socket.socket
    url_host: str  # As it is written in a URL, where an IPv6 address has brackets.
    token: str = field(repr=False)

    @property
    def url(self) -> str:
        port = self.server_socket.getsockname()[1]
        return f"http://{self.url_host}:{port}"

    @property
    def is_loopback(self) -> bool:
        """Whether only programs on this machine can connect."""
        address = self.server_socket.getsockname()[0]
        return ip_address(address).is_loopback

    def require_token(self, request: Request, advice: str) -> None:
        """Raise a 401 error with this advice, unless the request carries the token."""
        scheme, _, sent_token = request.headers.get("authorization", "").partition(" ")
        is_right_token = hmac.compare_digest(sent_token.strip().encode(), self.token.encode())
        if scheme.lower() != "bearer" or not is_right_token:
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    async def serve(self, app: ASGIApp) -> None:
        """Serve the app until this call is cancelled."""
        config = uvicorn.Config(app, log_config=None, server_header=False, ws="none", lifespan="off")
        await _ServerWithoutSignals(config).serve([self.server_socket])


@contextmanager
def listen(host: str, port: int, settings: Settings) -> Iterator[HttpListener]:
    """Open a socket, guarded by the token in the settings or else by a random one. Port 0 picks a free port."""
    is_ipv6 = ":" in host
    family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
    try:
        server_socket = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ConfigError(f"Cannot listen on {host}:{port}: {error.strerror}.", "Try another --port.") from error
    with server_socket:
        # Connections inherit this option. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
        server_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token = settings.server_token or secrets.token_urlsafe(_RANDOM_TOKEN_BYTES)
        yield HttpListener(server_socket, f"[{host}]" if is_ipv6 else host, token)


class _ServerWithoutSignals(uvicorn.Server):
    """A uvicorn server that leaves signals to the command, which stops it by cancelling it."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield
