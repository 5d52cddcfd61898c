"""Opens a Google page and waits until it can be read."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urlencode, urljoin, urlsplit

from playwright.async_api import Error, Page

from ask_google.config.settings import Settings
from ask_google.engines.browser import selectors
from ask_google.engines.browser.ai_mode import AiAnswer
from ask_google.engines.browser.pages import CHALLENGES, Blocker, Reading, read_page
from ask_google.engines.browser.wrapped_links import is_on_google, is_wrapper
from ask_google.errors import ApiError
from ask_google.models import Listener, Status
from ask_google.safety.scrubbing import web_url

_POLL_S = 0.2
_STEADY_WHEN_READY_S = 0.3
_STEADY_OTHERWISE_S = 5
_LINK_TIMEOUT_MS = 3000


async def visit(page: Page, parameters: dict[str, str], settings: Settings, listener: Listener) -> Reading:
    """The page once it is steady. A challenge is returned only when headless: otherwise we wait it out."""
    url = f"{settings.browser_base_url}/search?{urlencode(parameters)}"
    await page.goto(url, wait_until="domcontentloaded", timeout=0)
    timeout_s = settings.stall_ms / 1000
    last: Reading | None = None
    since = time.monotonic()
    while True:
        reading = await _read(page)
        if reading != last:
            last, since = reading, time.monotonic()
            if reading in CHALLENGES and not settings.browser_headless:
                assert isinstance(reading, Blocker)
                await page.bring_to_front()
                listener(Status(f"Google shows {reading.value}: deal with it in the browser window", notable=True))
        steady_s = time.monotonic() - since
        if isinstance(reading, AiAnswer):
            if steady_s >= (_STEADY_WHEN_READY_S if reading.is_ready else min(_STEADY_OTHERWISE_S, timeout_s)):
                return reading
        elif reading in (Blocker.UNKNOWN, Blocker.INTERSTITIAL):
            if steady_s >= timeout_s:
                assert isinstance(reading, Blocker)
                raise ApiError(
                    f"Google showed {reading.value}.",
                    "Its markup may have changed; look at it with `ask-google browser-setup`.",
                )
        elif reading not in CHALLENGES or settings.browser_headless:
            return reading
        await asyncio.sleep(_POLL_S)


async def _read(page: Page) -> Reading:
    try:
        html = await page.content()
    except Error as error:
        if "navigating" not in error.message:
            raise
        return Blocker.UNKNOWN
    return await asyncio.to_thread(read_page, html, page.url)


async def follow_wrappers(page: Page, urls: list[str]) -> dict[str, str | None]:
    """Where each opaque wrapper leads, or None. One at a time, because a burst looks like a bot."""
    found: dict[str, str | None] = {url: None for url in urls if is_wrapper(url, page.url)}
    for url in found:
        if urlsplit(url).netloc != urlsplit(page.url).netloc:
            continue
        with suppress(Error, ValueError):
            response = await page.request.get(url, max_redirects=0, timeout=_LINK_TIMEOUT_MS)
            location = urljoin(url, response.headers.get("location", ""))
            await response.dispose()
            if not is_on_google(location, page.url):
                found[url] = web_url(location)
            elif urlsplit(location).path.startswith(selectors.CAPTCHA_PATH):
                break
    return found
