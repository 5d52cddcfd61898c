"""Runs the browser on a profile of our own, which is locked against other ask-google processes."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import filelock
from playwright.async_api import BrowserContext, Playwright, async_playwright
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page as Tab

from ask_google.config.settings import Settings
from ask_google.errors import ApiError, ConfigError
from ask_google.models import Listener, Status

_LONGEST_PROFILE_WAIT_S = 10
_PROFILE_POLL_S = 0.25


class BrowserSession:
    """One browser, which starts when it is first needed, serves every query, and starts again if it has died."""

    def __init__(self, settings: Settings, executable: Path) -> None:
        self._settings = settings
        self._executable = executable
        self._profile = settings.browser_profile or settings.state_folder / "browser-profile"
        self._profile_lock = filelock.FileLock(self._profile / "ask-google.lock", thread_local=False)
        self._tab_lock = asyncio.Lock()
        self._last_visit_at = float("-inf")
        self._playwright: Playwright | None = None
        self._context: BrowserContext | None = None

    @asynccontextmanager
    async def tab(self, listener: Listener) -> AsyncIterator[Tab]:
        """Lend the browser's tab to one caller at a time, and translate any error of Playwright's while it is lent."""
        async with self._tab_lock:
            try:
                yield await self._working_tab(listener)
            except PlaywrightError as error:
                # The message may end in the page's URL, as in "net::ERR_FAILED at https://...", which has the query.
                reason = _first_line(error).partition(" at http")[0]
                raise ApiError(
                    f"The browser failed: {reason}",
                    "Check the network and try again; a closed browser is started anew.",
                    code="NETWORK_ERROR",
                ) from None

    async def pace(self) -> None:
        """Wait until the least time between two queries has passed since the last one."""
        next_visit_at = self._last_visit_at + self._settings.browser_pace_ms / 1000
        await asyncio.sleep(next_visit_at - time.monotonic())
        self._last_visit_at = time.monotonic()

    async def aclose(self) -> None:
        """Close the browser, and release its profile."""
        with suppress(PlaywrightError):
            if self._context:
                await self._context.close()
            if self._playwright:
                await self._playwright.stop()
        self._context = None
        self._playwright = None
        self._profile_lock.release()

    async def _working_tab(self, listener: Listener) -> Tab:
        """Return a tab of the running browser, or of a new one if none is running."""
        if self._context:
            try:
                tab = await _first_tab(self._context)
                await tab.goto("about:blank")  # This fails if the browser has died.
                return tab
            except PlaywrightError:
                with suppress(PlaywrightError):
                    await self._context.close()

        await self._lock_profile(listener)
        listener(Status("Starting the browser"))
        self._context = await self._launch()
        return await _first_tab(self._context)

    async def _launch(self) -> BrowserContext:
        if self._playwright is None:
            self._playwright = await async_playwright().start()
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        try:
            return await self._playwright.chromium.launch_persistent_context(
                self._profile,
                executable_path=self._executable,
                headless=self._settings.browser_headless,
                no_viewport=True,
                # Playwright turns the sandbox off by default. We want it on, but Chromium refuses to run it as root.
                chromium_sandbox=not is_root,
                # We handle Ctrl-C ourselves, and close the browser then.
                handle_sigint=False,
            )
        except PlaywrightError as error:
            if "XServer" in error.message or "$DISPLAY" in error.message:
                raise ConfigError(
                    "There is no display for the browser's window.",
                    "Run it on a desktop, or set ASK_GOOGLE_BROWSER_HEADLESS=true.",
                ) from None
            raise ConfigError(
                f"{self._executable} did not start: {_first_line(error)}",
                f"Close any other browser on {self._profile}, or set ASK_GOOGLE_BROWSER_EXECUTABLE.",
            ) from None

    async def _lock_profile(self, listener: Listener) -> None:
        # The wait ends well before the timeout, so that the user learns of the other process and not just of a timeout.
        timeout_s = self._settings.timeout_ms / 1000
        give_up_at = time.monotonic() + min(_LONGEST_PROFILE_WAIT_S, timeout_s / 2)
        while not self._profile_lock.is_locked:
            try:
                self._profile.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._profile_lock.acquire(blocking=False)
            except filelock.Timeout:
                if time.monotonic() > give_up_at:
                    raise ConfigError(
                        f"Another ask-google process is using the browser profile {self._profile}.",
                        "Stop it, or give this one its own ASK_GOOGLE_BROWSER_PROFILE.",
                    ) from None
                listener(Status("Waiting for the browser profile"))
                await asyncio.sleep(_PROFILE_POLL_S)
            except OSError as error:
                raise ConfigError(
                    f"The browser profile {self._profile} cannot be used: {error.strerror}.",
                    "Set ASK_GOOGLE_BROWSER_PROFILE to a folder that you can write.",
                ) from error


async def _first_tab(context: BrowserContext) -> Tab:
    if context.pages:
        return context.pages[0]
    return await context.new_page()


def _first_line(error: PlaywrightError) -> str:
    """Return an error's message without the log of calls that Playwright adds below it."""
    return error.message.splitlines()[0]
