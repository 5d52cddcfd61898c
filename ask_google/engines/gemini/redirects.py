"""Swaps Google's redirect links for the addresses of the pages, which are never contacted."""

import asyncio
from collections.abc import Sequence

import httpx2

from ask_google.engines.protocol import Page
from ask_google.safety.scrubbing import web_url

REDIRECT_HOST = "vertexaisearch.cloud.google.com"
_TIMEOUT_S = 3
_MOST_LINKS = 100


async def resolve_links(pages: Sequence[Page], http: httpx2.AsyncClient, time_left_s: float) -> list[Page]:
    prefix = f"https://{REDIRECT_HOST}/"
    redirects = list(dict.fromkeys(page.url for page in pages if page.url.startswith(prefix)))[:_MOST_LINKS]
    found = await asyncio.gather(*(_location(url, http, min(_TIMEOUT_S, time_left_s)) for url in redirects))
    real = dict(zip(redirects, found, strict=True))
    return [page._replace(url=real.get(page.url) or page.url) for page in pages]


async def _location(url: str, http: httpx2.AsyncClient, timeout_s: float) -> str | None:
    try:
        async with asyncio.timeout(timeout_s):
            response = await http.head(url)
    except (TimeoutError, httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        return None
    return web_url(response.headers["location"]) if response.has_redirect_location else None
