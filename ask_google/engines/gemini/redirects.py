"""Swaps Google's redirect links for the addresses of the pages, which are never contacted."""

import asyncio
from collections.abc import Iterable

import httpx2

from ask_google.errors import ConfigError
from ask_google.models import REDIRECTS
from ask_google.safety.scrubbing import web_url
from ask_google.system.clock import RunningClock

_TIMEOUT_S = 3
_MOST_LINKS = 100


async def real_urls(urls: Iterable[str], http: httpx2.AsyncClient, time_left_s: float) -> dict[str, str]:
    redirects = list(dict.fromkeys(url for url in urls if url.startswith(REDIRECTS)))[:_MOST_LINKS]
    found = await asyncio.gather(*(_location(url, http, min(_TIMEOUT_S, time_left_s)) for url in redirects))
    return {url: real for url, real in zip(redirects, found, strict=True) if real}


async def _location(url: str, http: httpx2.AsyncClient, timeout_s: float) -> str | None:
    try:
        async with RunningClock().timeout(timeout_s):
            response = await http.head(url)
    except (TimeoutError, ConfigError, httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        return None
    return web_url(response.headers["location"]) if response.has_redirect_location else None
