"""One browser on our own locked profile: started on demand, reused, and restarted if it dies."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import filelock
from playwright.async_api import BrowserContext, Error, Page, Playwright, async_playwright

from ask_google.config.settings import Settings
from ask_google.errors import ApiError, ConfigError
from ask_google.models import Listener, Status

_PROFILE_WAIT_S = 10


class BrowserSession:
    def __init__(self, settings: Settings, executable: Path) -> None:
        self._settings = settings
        self._executable = executable
        self._profile = settings.browser_profile or settings.state_folder / "browser-profile"
        self._profile_lock = filelock.FileLock(self._profile / "ask-google.lock", thread_local=False)
        self._turn = asyncio.Lock()
        self._last_visit = float("-inf")
        self._driver: Playwright | None = None
        self._context: BrowserContext | None = None

    @asynccontextmanager
    async def tab(self, listener: Listener) -> AsyncIterator[Page]:
        """The browser's tab, for one caller at a time."""
        async with self._turn:
            try:
                yield await self._live_tab(listener)
            except Error as error:
                # Only the first line: the rest is a call log.
                raise ApiError(
                    f"The browser failed: {error.message.splitlines()[0].partition(' at http')[0]}",
                    "Check the network and try again; a closed browser is started anew.",
                    code="NETWORK_ERROR",
                ) from None

    async def pace(self) -> None:
        await asyncio.sleep(self._last_visit + self._settings.browser_pace_ms / 1000 - time.monotonic())
        self._last_visit = time.monotonic()

    async def aclose(self) -> None:
        with suppress(Error):
            if self._context:
                await self._context.close()
            if self._driver:
                await self._driver.stop()
        self._context = self._driver = None
        self._profile_lock.release()

    async def _live_tab(self, listener: Listener) -> Page:
        if self._context:
            with suppress(Error):
                page = await _first_tab(self._context)
                await page.goto("about:blank")  # fails if the browser has died
                return page
            with suppress(Error):
                await self._context.close()
        await self._lock_profile(listener)
        listener(Status("Starting the browser"))
        self._driver = self._driver or await async_playwright().start()
        try:
            self._context = await self._driver.chromium.launch_persistent_context(
                self._profile,
                executable_path=self._executable,
                headless=self._settings.browser_headless,
                no_viewport=True,
                # Playwright turns the sandbox off unless asked; Chromium refuses it only to root.
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                handle_sigint=False,
            )
        except Error as error:
            if "XServer" in error.message or "$DISPLAY" in error.message:
                raise ConfigError(
                    "There is no display for the browser's window.",
                    "Run it on a desktop, or set ASK_GOOGLE_BROWSER_HEADLESS=true.",
                ) from None
            raise ConfigError(
                f"{self._executable} did not start: {error.message.splitlines()[0]}",
                f"Close any other browser on {self._profile}, or set ASK_GOOGLE_BROWSER_EXECUTABLE.",
            ) from None
        return await _first_tab(self._context)

    async def _lock_profile(self, listener: Listener) -> None:
        give_up = time.monotonic() + min(_PROFILE_WAIT_S, self._settings.timeout_ms / 2000)
        while not self._profile_lock.is_locked:
            try:
                self._profile.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._profile_lock.acquire(blocking=False)
            except filelock.Timeout:
                if time.monotonic() > give_up:
                    raise ConfigError(
                        f"Another ask-google process is using the browser profile {self._profile}.",
                        "Stop it, or give this one its own ASK_GOOGLE_BROWSER_PROFILE.",
                    ) from None
                listener(Status("Waiting for the browser profile"))
                await asyncio.sleep(0.25)
            except OSError as error:
                raise ConfigError(
                    f"The browser profile {self._profile} cannot be used: {error.strerror}.",
                    "Set ASK_GOOGLE_BROWSER_PROFILE to a folder that you can write.",
                ) from error


async def _first_tab(context: BrowserContext) -> Page:
    return context.pages[0] if context.pages else await context.new_page()
