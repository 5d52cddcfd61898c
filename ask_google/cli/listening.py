"""Runs an HTTP server for a command, and tells the user how to reach it."""

from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from ask_google.cli.console import note
from ask_google.cli.event_loop import run
from ask_google.config.settings import Settings

if TYPE_CHECKING:
    from ask_google.servers.listening import HttpListener

DEFAULT_HOST = "127.0.0.1"
MAX_PORT = 65535


def listen_and_serve(
    serve: Callable[["HttpListener"], Coroutine[Any, Any, None]], settings: Settings, *, host: str, port: int, path: str
) -> None:
    """Open the port, print the server's URL and token on stderr, and serve until a signal says to stop."""
    # The MCP server on stdio shares its command with an HTTP server, and must not wait for the web libraries.
    from ask_google.servers.listening import listen

    with listen(host, port, settings) as listener:
        note(f"Listening on {listener.url}{path}")
        # A token that the user chose is a secret, so only the place where it is set is shown.
        note(f"Bearer token: {settings.origins.get('server_token', listener.token)}")
        run(serve(listener))
