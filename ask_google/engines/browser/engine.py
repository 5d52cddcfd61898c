"""The browser engine, as the core sees it. It is cheap to create, since Playwright and the parsers load when used."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ask_google.config.settings import Settings
from ask_google.engines.browser.addresses import ai_mode_parameters
from ask_google.engines.browser.discovery import find_browser
from ask_google.engines.protocol import Capabilities, Draft, Engine, Request, SearchEngine
from ask_google.models import Listener, Message, Preview, Usage
from ask_google.models.listings import Results, SearchQuery
from ask_google.system.concurrency import Background

if TYPE_CHECKING:
    from ask_google.engines.browser.querying import Google


class BrowserEngine(Engine, SearchEngine):
    """Answers through Google's AI Mode, and lists results from Google's ordinary search page."""

    capabilities = Capabilities(
        id="browser",
        name="The browser engine",
        options=frozenset({"system", "earlier", "require_sources"}),
        # A slow page may be one on which a person is solving a CAPTCHA, and a burst of retries would invite another.
        may_retry=False,
    )
    search_capabilities = capabilities._replace(options=frozenset({"lang", "country"}))

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._google = Background(self._load_google)

    def check_set_up(self) -> str:
        return str(find_browser(self._settings))

    @property
    def waiting_for(self) -> str:
        google = self._google.if_built
        return google.waiting_for if google else ""

    def start_loading(self) -> None:
        self._google.start()

    async def prepare(self) -> None:
        await self._google.get()

    def preview(self, request: Request) -> Preview:
        query = ai_mode_parameters(request.question)["q"]
        return Preview(fields={"engine": "browser"}, messages=(Message("user", query),))

    async def answer(self, request: Request, draft: Draft, on_event: Callable[[str], None], listener: Listener) -> None:
        google = await self._google.get()
        await google.answer(request.question, draft, listener)
        # The page is read only once it has settled, so the whole answer is one event.
        on_event(draft.text)

    async def price(self, draft: Draft, searches: int) -> Usage:
        return Usage()

    async def search(self, query: SearchQuery, listener: Listener) -> Results:
        google = await self._google.get()
        return await google.search(query, listener)

    async def set_up(self, listener: Listener) -> None:
        """Show Google in the browser until the user closes it, so that they can deal with consent or a CAPTCHA."""
        google = await self._google.get()
        await google.set_up(listener)

    async def aclose(self) -> None:
        if google := self._google.if_built:
            await google.session.aclose()

    def _load_google(self) -> "Google":
        # This comes before the imports, because it explains what to install if their libraries are missing.
        executable = find_browser(self._settings)
        from ask_google.engines.browser.querying import Google
        from ask_google.engines.browser.session import BrowserSession

        return Google(self._settings, BrowserSession(self._settings, executable))
