"""Imports and creates the engines that a pipeline uses."""

from pkgutil import resolve_name
from typing import Any

from ask_google.config.settings import Settings
from ask_google.config.value_types import one_of
from ask_google.engines.protocol import Engine, SearchEngine
from ask_google.engines.registry import ANSWER_ENGINES, DEFAULT_SEARCH_ENGINE, SEARCH_ENGINES

# One setting names the engine for both answers and searches, so a search accepts the name of any answer engine.
_SEARCH_ALIASES = {name: DEFAULT_SEARCH_ENGINE for name in ANSWER_ENGINES if name not in SEARCH_ENGINES}
SEARCH_ENGINE = one_of(*SEARCH_ENGINES, **_SEARCH_ALIASES)


class Engines:
    """Creates each engine when it is first asked for. An engine that both answers and searches is created once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._engines_by_path: dict[str, Any] = {}

    def answering(self, name: str | None = None) -> Engine:
        """Return the answer engine of this name, or by default the one in the settings."""
        name = name or self._settings.engine
        engine: Engine = self._get_or_create(ANSWER_ENGINES[name])
        return engine

    def searching(self, name: str | None = None) -> SearchEngine:
        """Return the search engine of this name, or by default the one that goes with the settings."""
        name = name or self._settings.engine
        search_engine_name = SEARCH_ENGINE.parse(name)
        engine: SearchEngine = self._get_or_create(SEARCH_ENGINES[search_engine_name])
        return engine

    async def aclose(self) -> None:
        """Close every engine that was created."""
        for engine in self._engines_by_path.values():
            await engine.aclose()

    def _get_or_create(self, import_path: str) -> Any:
        if import_path not in self._engines_by_path:
            engine_class = resolve_name(import_path)
            self._engines_by_path[import_path] = engine_class(self._settings)
        return self._engines_by_path[import_path]
