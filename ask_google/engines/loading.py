"""Creates the engines that a pipeline uses, each at most once."""

from pkgutil import resolve_name
from typing import Any

from ask_google.config.settings import Settings
from ask_google.config.value_types import one_of
from ask_google.engines.protocol import Engine, SearchEngine
from ask_google.engines.registry import ANSWER_ENGINES, SEARCH_ENGINES

SEARCH_ENGINE = one_of(
    *SEARCH_ENGINES, **{name: next(iter(SEARCH_ENGINES)) for name in ANSWER_ENGINES if name not in SEARCH_ENGINES}
)


class Engines:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._created: dict[str, Any] = {}

    def answering(self, name: str | None = None) -> Engine:
        engine: Engine = self._get(ANSWER_ENGINES[name or self._settings.engine])
        return engine

    def searching(self, name: str | None = None) -> SearchEngine:
        engine: SearchEngine = self._get(SEARCH_ENGINES[SEARCH_ENGINE.parse(name or self._settings.engine)])
        return engine

    async def aclose(self) -> None:
        for engine in self._created.values():
            await engine.aclose()

    def _get(self, path: str) -> Any:
        if path not in self._created:
            self._created[path] = resolve_name(path)(self._settings)
        return self._created[path]
