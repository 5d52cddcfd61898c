"""The browser engine. It is cheap to create: Playwright and the parsers load on first use."""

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
    # No retries: a person may be solving a challenge, and Google must not see a burst.
    capabilities = Capabilities("browser", "The browser engine", frozenset({"system", "earlier", "require_sources"}))
    search_capabilities = capabilities._replace(options=frozenset({"lang", "country"}))

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._google = Background(self._load)

    def check_set_up(self) -> str:
        return str(find_browser(self._settings))

    def _load(self) -> "Google":
        executable = find_browser(self._settings)
        from ask_google.engines.browser.querying import Google
        from ask_google.engines.browser.session import BrowserSession

        return Google(self._settings, BrowserSession(self._settings, executable))

    @property
    def waiting_for(self) -> str:
        return google.waiting_for if (google := self._google.if_built) else ""

    def start_loading(self) -> None:
        self._google.start()

    async def prepare(self) -> None:
        await self._google.get()

    async def aclose(self) -> None:
        if google := self._google.if_built:
            await google.session.aclose()

    def preview(self, request: Request) -> Preview:
        return Preview({"engine": "browser"}, (Message("user", ai_mode_parameters(request.question)["q"]),))

    async def price(self, draft: Draft, searches: int) -> Usage:
        return Usage()

    async def answer(self, request: Request, draft: Draft, on_event: Callable[[str], None], listener: Listener) -> None:
        await (await self._google.get()).answer(request.question, draft, listener)
        on_event(draft.text)

    async def search(self, query: SearchQuery, listener: Listener) -> Results:
        return await (await self._google.get()).search(query, listener)

    async def set_up(self, listener: Listener) -> None:
        await (await self._google.get()).set_up(listener)
