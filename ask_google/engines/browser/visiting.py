"""Opens a Google page and waits until it has settled, and finds out where Google's wrapped links lead."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urlencode, urljoin, urlsplit

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page as Tab

from ask_google.config.settings import Settings
from ask_google.engines.browser import selectors
from ask_google.engines.browser.ai_mode import AiAnswer
from ask_google.engines.browser.pages import CHALLENGES, Blocker, PageContent, read_page
from ask_google.engines.browser.wrapped_links import is_on_google, is_wrapper
from ask_google.errors import ApiError
from ask_google.models import Listener, Status
from ask_google.safety.scrubbing import web_url

_POLL_S = 0.2
# An answer is taken once it has not changed for this long, which is longer if the page has not said that it is ready.
_READY_ANSWER_SETTLES_S = 0.3
_OTHER_ANSWER_SETTLES_S = 5
_LINK_TIMEOUT_MS = 3000
# Either of these may be a page that is still loading, or that is about to lead on by itself.
_TEMPORARY_BLOCKERS = (Blocker.UNKNOWN, Blocker.INTERSTITIAL)


async def visit(tab: Tab, parameters: dict[str, str], settings: Settings, listener: Listener) -> PageContent:
    """Open a search, and return what its page shows once that has settled.

    In a window, a CAPTCHA or a consent form is left for the user, and the wait goes on. Headless, it is returned.
    """
    url = f"{settings.browser_base_url}/search?{urlencode(parameters)}"
    # Zero turns Playwright's timeout off, since the caller has a deadline.
    await tab.goto(url, wait_until="domcontentloaded", timeout=0)

    stall_s = settings.stall_ms / 1000
    previous_content: PageContent | None = None
    changed_at = time.monotonic()
    while True:
        content = await _read_tab(tab)
        has_changed = content != previous_content
        if has_changed:
            previous_content = content
            changed_at = time.monotonic()
        unchanged_s = time.monotonic() - changed_at

        if isinstance(content, list):
            return content
        if isinstance(content, AiAnswer):
            settles_s = _READY_ANSWER_SETTLES_S if content.is_ready else min(_OTHER_ANSWER_SETTLES_S, stall_s)
            if unchanged_s >= settles_s:
                return content
        elif content in _TEMPORARY_BLOCKERS:
            if unchanged_s >= stall_s:
                raise ApiError(
                    f"Google showed {content.value}.",
                    "Its markup may have changed; look at it with `ask-google browser-setup`.",
                )
        elif content in CHALLENGES and not settings.browser_headless:
            if has_changed:
                await tab.bring_to_front()
                listener(Status(f"Google shows {content.value}: deal with it in the browser window", notable=True))
        else:
            return content
        await asyncio.sleep(_POLL_S)


async def follow_wrappers(tab: Tab, urls: list[str]) -> dict[str, str | None]:
    """Return where each wrapped link among `urls` leads, with None for any that could not be followed.

    The links are followed one at a time, because a burst of requests looks like a bot.
    """
    destinations: dict[str, str | None] = {url: None for url in urls if is_wrapper(url, tab.url)}
    for wrapper in destinations:
        # A wrapper on another host is left as it is, so that we contact no site but the one that the tab has open.
        if urlsplit(wrapper).netloc != urlsplit(tab.url).netloc:
            continue
        with suppress(PlaywrightError, ValueError):
            location = await _redirect_location(tab, wrapper)
            if not is_on_google(location, tab.url):
                destinations[wrapper] = web_url(location)
            elif urlsplit(location).path.startswith(selectors.CAPTCHA_PATH):
                # Google suspects a bot, and more requests would confirm that.
                break
    return destinations


async def _redirect_location(tab: Tab, url: str) -> str:
    """Return the address to which a URL redirects, without going there. With no redirect, it is the URL itself."""
    response = await tab.request.get(url, max_redirects=0, timeout=_LINK_TIMEOUT_MS)
    location = urljoin(url, response.headers.get("location", ""))
    await response.dispose()
    return location


async def _read_tab(tab: Tab) -> PageContent:
    try:
        html = await tab.content()
    except PlaywrightError as error:
        # A tab has no content while it is between two pages.
        if "navigating" in error.message:
            return Blocker.UNKNOWN
        raise
    # Parsing a large page would hold up the event loop.
    return await asyncio.to_thread(read_page, html, tab.url)
