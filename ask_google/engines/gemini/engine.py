"""The Gemini engine. It is cheap to create: the SDK loads on first use, or in a warm-up."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ask_google.config.settings import LIKELY_SEARCHES, Settings
from ask_google.engines.gemini import calls, targets
from ask_google.engines.gemini.access import describe_access, require_access
from ask_google.engines.gemini.deep_research import DeepResearch
from ask_google.engines.protocol import Capabilities, Draft, Engine, Request, ResearchAgent, Target, Tokens
from ask_google.models import Listener, Preview, Question, Tier, Usage
from ask_google.system.concurrency import Background

if TYPE_CHECKING:
    from ask_google.engines.gemini.sdk import GeminiClient

_VERTEX_URL = "https://aiplatform.googleapis.com"
_LIKELY_OUTPUT_TOKENS = 700
_ATTACHMENT_TOKENS = 1120
_OPTIONS = frozenset(
    {
        "model",
        "system",
        "earlier",
        "require_sources",
        "context",
        "attachments",
        "schema",
        "without_search",
        "thinking",
        "resolve_links",
        "sites",
        "exclude_sites",
    }
)
_GEMINI_API = Capabilities("gemini", "Gemini", _OPTIONS | {"since"}, is_billed=True, may_retry=True)
_VERTEX_AI = Capabilities(
    "gemini",
    "Vertex AI",
    _OPTIONS,
    hint="It has no time filter: name the period in the question, or use the Gemini API.",
    is_billed=True,
    may_retry=True,
)


def _load_pricer() -> Callable[[str, Tokens, int], Usage]:
    from ask_google.engines.gemini.pricing import priced  # with genai-prices

    priced(Settings.model_flash, Tokens(), 1)  # its first call reads the price list
    return priced


class GeminiEngine(Engine):
    likely_searches = LIKELY_SEARCHES

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = Background(self._connect)
        self._pricer = Background(_load_pricer)
        on_vertex = settings.provider == "vertex"
        self.capabilities = _VERTEX_AI if on_vertex else _GEMINI_API
        self.needs_api_key = not on_vertex
        self.url = (settings.vertex_base_url or _VERTEX_URL) if on_vertex else settings.gemini_base_url

    def check_set_up(self) -> str:
        return describe_access(self._settings)

    def target(self, question: Question, model: str) -> Target:
        return targets.target(question, model, self._settings)

    def _connect(self) -> "GeminiClient":
        require_access(self._settings)
        from ask_google.engines.gemini.sdk import GeminiClient

        return GeminiClient(self._settings)

    def start_loading(self) -> None:
        self._client.start()

    async def prepare(self) -> None:
        await self._client.get()

    async def warm_up(self) -> None:
        (await self._client.get()).build_deferred_models()
        await self._pricer.get()

    def preview(self, request: Request) -> Preview:
        return calls.preview(request, self._settings)

    async def answer(self, request: Request, draft: Draft, on_event: Callable[[str], None], listener: Listener) -> None:
        client = await self._client.get()
        await client.stream(calls.answer_call(request, self._settings), draft, on_event)

    async def price(self, draft: Draft, searches: int) -> Usage:
        return (await self._pricer.get())(draft.model, draft.tokens, searches)

    def likely_cost(self, request: Request) -> float | None:
        call = calls.answer_call(request, self._settings)
        characters = len(call.config["system_instruction"] or "") + sum(len(each.text) for each in call.messages)
        tokens = Tokens(characters // 4 + _ATTACHMENT_TOKENS * len(request.question.attachments), _LIKELY_OUTPUT_TOKENS)
        model_id = self._settings.model_flash if call.model_id == "auto" else call.model_id
        return self._pricer.start().result()(model_id, tokens, self.likely_searches).cost_usd

    def research_agent(self) -> ResearchAgent:
        return DeepResearch(self._settings, self._client)

    async def pick_tier(self, question: Question, draft: Draft) -> Tier | None:
        await (await self._client.get()).send(calls.router_call(question, self._settings), draft)
        return calls.chosen_tier(draft.text)

    async def is_rewording(self, question: Question, draft: Draft) -> bool | None:
        await (await self._client.get()).send(calls.follow_up_call(question, self._settings), draft)
        return {"rewording": True, "new facts": False}.get(calls.choice(draft.text, "asks_for"))

    async def real_urls(self, urls: Iterable[str], time_left_s: float) -> dict[str, str]:
        from ask_google.engines.gemini.redirects import real_urls

        # The SDK adds credentials to each of its own requests, so this client carries none.
        return await real_urls(urls, (await self._client.get()).http, time_left_s)

    async def aclose(self) -> None:
        if client := self._client.if_built:
            await client.http.aclose()
