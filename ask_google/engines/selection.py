"""The engine that the settings name. Creating one loads no SDK."""

from ask_google.config.settings import Settings
from ask_google.engines.gemini.gemini_engine import GeminiEngine
from ask_google.engines.protocol import Engine


def make_engine(settings: Settings) -> Engine:
    if settings.engine == "browser":
        from ask_google.engines.browser.browser_engine import BrowserEngine

        return BrowserEngine(settings)
    return GeminiEngine(settings)
