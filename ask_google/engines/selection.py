"""The engines that the settings name. Creating one loads no SDK."""

from ask_google.config.settings import Settings
from ask_google.config.value_types import one_of
from ask_google.engines.browser.engine import BrowserEngine
from ask_google.engines.gemini.engine import GeminiEngine
from ask_google.engines.protocol import Engine, SearchEngine

# The default engine answers through Gemini and lists through Quarry.
SEARCH_ENGINE = one_of("quarry", "browser", gemini="quarry")


class Engines:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._gemini, self._browser = GeminiEngine(settings), BrowserEngine(settings)
        self._quarry: SearchEngine | None = None
        self.answering: Engine = self._browser if settings.engine == "browser" else self._gemini

    def searching(self, name: str | None) -> SearchEngine:
        if (name or self._settings.engine) == "browser":
            return self._browser
        from ask_google.engines.quarry.engine import QuarryEngine

        self._quarry = self._quarry or QuarryEngine(self._settings)
        return self._quarry

    async def aclose(self) -> None:
        await self._gemini.aclose()
        await self._browser.aclose()
        if self._quarry:
            await self._quarry.aclose()
