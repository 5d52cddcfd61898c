"""Asks Google where its redirect links lead. The pages behind the links are never contacted."""

import asyncio
from collections.abc import Iterable

import httpx2

from ask_google.errors import ConfigError
from ask_google.models import REDIRECTS
from ask_google.safety.scrubbing import web_url
from ask_google.system.clock import RunningClock

_LONGEST_WAIT_S = 3
_MOST_LINKS_AT_ONCE = 100


async def real_urls(urls: Iterable[str], http: httpx2.AsyncClient, time_left_s: float) -> dict[str, str]:
    """Return the page's URL for each redirect link among `urls`, leaving out any that is not resolved in time."""
    distinct_links = [url for url in dict.fromkeys(urls) if url.startswith(REDIRECTS)]
    links = distinct_links[:_MOST_LINKS_AT_ONCE]
    timeout_s = min(_LONGEST_WAIT_S, time_left_s)
    page_urls = await asyncio.gather(*(_resolve(link, http, timeout_s) for link in links))
    return {link: page_url for link, page_url in zip(links, page_urls, strict=True) if page_url}


async def _resolve(link: str, http: httpx2.AsyncClient, timeout_s: float) -> str | None:
    try:
        async with RunningClock().timeout(timeout_s):
            response = await http.head(link)
    except (TimeoutError, ConfigError, httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        # The redirect link still serves as the source's address, so no failure here is worth losing an answer for.
        return None
    if not response.has_redirect_location:
        return None
    return web_url(response.headers["location"])
