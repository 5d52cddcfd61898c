"""The HTTP client that the SDK sends through. It does not need the SDK, so it can connect while that is imported."""

import asyncio
import time
from contextlib import suppress

import httpx2

from ask_google.config.settings import Settings
from ask_google.system.certificates import create_tls_context
from ask_google.system.network import http_client, watching_requests


class Transport:
    """An HTTP client and its TLS context. Neither holds a key: the SDK adds that to each of its own requests."""

    def __init__(self, settings: Settings) -> None:
        ca_file_origin = settings.origins.get("ssl_cert_file")
        self.tls = create_tls_context(settings.ssl_cert_file, settings.ssl_cert_dir, ca_file_origin)
        self.http = http_client(self.tls)
        # This is how long the early connection took to open. It is set only while its HEAD awaits a reply.
        self._handshakes_s: float | None = None
        self._connect_has_ended = asyncio.Event()

    async def connect(self, url: str) -> None:
        """Leave an open connection in the pool. httpx2 can only do that by making a request, so this sends a HEAD."""
        started = time.monotonic()

        def note_sent() -> None:
            self._handshakes_s = time.monotonic() - started

        try:
            # The real request will meet the same failure, and report it.
            with suppress(httpx2.HTTPError, httpx2.InvalidURL):
                async with watching_requests(on_sent=note_sent):
                    await self.http.head(url)
        finally:
            self._handshakes_s = None
            self._connect_has_ended.set()

    async def wait_for_early_connection(self) -> None:
        """Wait for the reply to the HEAD that `connect` has sent, but no longer than a new connection would take.

        Until that reply comes, the connection is busy, and a request would open another one.
        """
        if self._handshakes_s is None:
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(self._connect_has_ended.wait(), self._handshakes_s)
