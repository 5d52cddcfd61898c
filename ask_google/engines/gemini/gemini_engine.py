"""The Gemini engine. It is cheap to create: the SDK loads on first use, or in a warm-up."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ask_google.config.settings import Settings
from ask_google.engines.gemini.access import require_access
from ask_google.engines.protocol import Draft, Request
from ask_google.errors import InputError
from ask_google.models import Listener, Question, Tier
from ask_google.system.concurrency import Background

if TYPE_CHECKING:
    import httpx2

    from ask_google.engines.gemini.sdk import GeminiClient


class GeminiEngine:
    waiting_for = ""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = Background(self._connect)

    def _connect(self) -> "GeminiClient":
        require_access(self._settings)
        from ask_google.engines.gemini.sdk import GeminiClient

        return GeminiClient(self._settings)

    async def prepare(self) -> None:
        await self._client.get()

    async def rehearse(self) -> None:
        (await self._client.get()).rehearse()

    def check(self, question: Question) -> None:
        if question.since and self._settings.provider == "vertex":
            raise InputError(
                "Vertex AI has no time filter, so since cannot be honoured.",
                "Leave it out and name the period in the question, or use the Gemini API.",
            )

    async def answer(self, request: Request, draft: Draft, heard: Callable[[str], None], listener: Listener) -> None:
        await (await self._client.get()).answer(request, draft, heard)

    async def pick_tier(self, question: Question, draft: Draft) -> Tier | None:
        return await (await self._client.get()).pick_tier(question, draft)

    async def http(self) -> "httpx2.AsyncClient":
        """The SDK adds credentials to each of its own requests, so this client carries none."""
        return (await self._client.get()).http

    async def aclose(self) -> None:
        if client := self._client.if_built:
            await client.http.aclose()
