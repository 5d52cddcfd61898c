"""The browser engine. It is cheap to create: Playwright and the parsers load on first use."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ask_google.config.settings import Settings
from ask_google.engines.browser.discovery import find_browser
from ask_google.engines.protocol import Draft, Request
from ask_google.errors import InputError
from ask_google.listings import Results
from ask_google.models import Listener, Question
from ask_google.safety.scrubbing import Scrubber
from ask_google.system.concurrency import Background

if TYPE_CHECKING:
    from ask_google.engines.browser.querying import Google

_GOOGLE_PARAMETERS = {"query": "q", "lang": "hl", "country": "gl"}
_QUARRY_OPTIONS = {
    "type": "--type",
    "cursor": "--cursor",
    "mode": "--mode",
    "cache": "--no-cache",
    "resolveLinks": "--resolve-links",
    "thumbnails": "--thumbnails",
    "imageFallback": "--image-fallback",
}


class BrowserEngine:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._google = Background(self._load)

    def _load(self) -> "Google":
        executable = find_browser(self._settings)
        from ask_google.engines.browser.querying import Google
        from ask_google.engines.browser.session import Session

        return Google(self._settings, Session(self._settings, executable))

    @property
    def waiting_for(self) -> str:
        return google.waiting_for if (google := self._google.if_built) else ""

    async def prepare(self) -> None:
        await self._google.get()

    async def aclose(self) -> None:
        if google := self._google.if_built:
            await google.session.aclose()

    def check(self, question: Question) -> None:
        given = {
            "model": question.model != "auto",
            "context (stdin or --file)": question.has_context,
            "since": question.since,
            "thinking": question.thinking,
        }
        _refuse([name for name, is_given in given.items() if is_given])

    async def answer(self, request: Request, draft: Draft, heard: Callable[[str], None], listener: Listener) -> None:
        await (await self._google.get()).answer(request.question, draft, listener)
        heard(draft.text)

    async def search(self, parameters: Mapping[str, str | bool], scrubber: Scrubber, listener: Listener) -> Results:
        harmless = (("type", "web"), ("thumbnails", False))
        given = [name for name, value in parameters.items() if (name, value) not in harmless]
        _refuse([_QUARRY_OPTIONS[name] for name in given if name in _QUARRY_OPTIONS])
        address = {"hl": "en"} | {_GOOGLE_PARAMETERS[name]: str(parameters[name]) for name in given}
        return await (await self._google.get()).search(address, scrubber, listener)

    async def set_up(self, listener: Listener) -> None:
        await (await self._google.get()).set_up(listener)


def _refuse(options: list[str]) -> None:
    if options:
        raise InputError(
            f"The browser engine cannot honour {', '.join(options)}.", "Leave it out, or use another engine."
        )
