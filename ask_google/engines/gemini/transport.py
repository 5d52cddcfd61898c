"""The HTTP client that the SDK sends through. It does not need the SDK, so it can connect while that is imported."""

from contextlib import suppress

import httpx2

from ask_google.config.settings import Settings
from ask_google.system.certificates import create_tls_context
from ask_google.system.network import http_client


class Transport:
    """An HTTP client and its TLS context. Neither holds a key: the SDK adds that to each of its own requests."""

    def __init__(self, settings: Settings) -> None:
        ca_file_origin = settings.origins.get("ssl_cert_file")
        self.tls = create_tls_context(settings.ssl_cert_file, settings.ssl_cert_dir, ca_file_origin)
        self.http = http_client(self.tls)

    async def connect(self, url: str) -> None:
        """Leave an open connection in the pool. httpx2 can only do that by making a request, so this sends a HEAD."""
        # The real request will meet the same failure, and report it.
        with suppress(httpx2.HTTPError, httpx2.InvalidURL):
            await self.http.head(url)
