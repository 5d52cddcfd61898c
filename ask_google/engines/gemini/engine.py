"""The Gemini engine, as the core sees it. It is cheap to create, because the SDK and the prices load on first use."""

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
    from ask_google.engines.gemini.transport import Transport

_VERTEX_URL = "https://aiplatform.googleapis.com"

# These rough figures serve only to guess a question's cost before it is asked.
_CHARS_PER_TOKEN = 4
_TOKENS_PER_ATTACHMENT = 1120
_LIKELY_OUTPUT_TOKENS = 700

_COMMON_OPTIONS = frozenset(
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
_GEMINI_API = Capabilities(
    id="gemini",
    name="Gemini",
    options=_COMMON_OPTIONS | {"since"},
    is_billed=True,
    may_retry=True,
)
_VERTEX_AI = Capabilities(
    id="gemini",
    name="Vertex AI",
    options=_COMMON_OPTIONS,
    hint="It has no time filter: name the period in the question, or use the Gemini API.",
    is_billed=True,
    may_retry=True,
)


class GeminiEngine(Engine):
    """Answers with Gemini, through the Gemini API or through Vertex AI."""

    likely_searches = LIKELY_SEARCHES

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._transport = Background(self._create_transport)
        self._client = Background(self._create_client)
        self._price_function = Background(_load_price_function)
        if settings.provider == "vertex":
            self.capabilities = _VERTEX_AI
            self.needs_api_key = False
            self.url = settings.vertex_base_url or _VERTEX_URL
        else:
            self.capabilities = _GEMINI_API
            self.needs_api_key = True
            self.url = settings.gemini_base_url

    def check_set_up(self) -> str:
        return describe_access(self._settings)

    def target(self, question: Question, model: str) -> Target:
        return targets.target(question, model, self._settings)

    def start_loading(self) -> None:
        self._client.start()

    async def prepare(self) -> None:
        await self._client.get()

    async def connect(self) -> None:
        # On Vertex AI, no request is certain until the credentials have loaded. Plain HTTP has no slow handshake.
        url = self._settings.gemini_base_url
        if self._settings.provider == "vertex" or not url.startswith("https:"):
            return
        transport = await self._transport.get()
        await transport.connect(url)

    async def warm_up(self) -> None:
        client = await self._client.get()
        client.build_deferred_models()
        await self._price_function.get()

    def preview(self, request: Request) -> Preview:
        return calls.preview(request, self._settings)

    async def answer(self, request: Request, draft: Draft, on_event: Callable[[str], None], listener: Listener) -> None:
        client = await self._client.get()
        call = calls.answer_call(request, self._settings)
        await client.stream(call, draft, on_event)

    async def price(self, draft: Draft, searches: int) -> Usage:
        priced = await self._price_function.get()
        return priced(draft.model, draft.tokens, searches)

    def likely_cost(self, request: Request) -> float | None:
        call = calls.answer_call(request, self._settings)
        prompt_chars = len(call.system_instruction) + sum(len(message.text) for message in call.messages)
        attachment_tokens = _TOKENS_PER_ATTACHMENT * len(request.question.attachments)
        tokens = Tokens(input=prompt_chars // _CHARS_PER_TOKEN + attachment_tokens, output=_LIKELY_OUTPUT_TOKENS)

        model_id = call.model_id
        if model_id == calls.UNROUTED_MODEL:
            # The router may choose either tier, so the guess takes the one that costs more.
            model_id = self._settings.model_flash
        priced = self._price_function.start().result()
        return priced(model_id, tokens, self.likely_searches).cost_usd

    def research_agent(self) -> ResearchAgent:
        return DeepResearch(self._settings, self._client)

    async def pick_tier(self, question: Question, draft: Draft) -> Tier | None:
        client = await self._client.get()
        await client.send(calls.router_call(question, self._settings), draft)
        return calls.read_tier(draft.text)

    async def is_rewording(self, question: Question, draft: Draft) -> bool | None:
        client = await self._client.get()
        await client.send(calls.follow_up_call(question, self._settings), draft)
        return calls.read_is_rewording(draft.text)

    async def real_urls(self, urls: Iterable[str], time_left_s: float) -> dict[str, str]:
        from ask_google.engines.gemini.redirects import real_urls  # This loads the HTTP library.

        transport = await self._transport.get()
        # Sharing this HTTP client sends no key to the links, because the SDK adds it only to its own requests.
        return await real_urls(urls, transport.http, time_left_s)

    async def aclose(self) -> None:
        if transport := self._transport.if_built:
            await transport.http.aclose()

    def _create_transport(self) -> "Transport":
        # The check comes before the imports, so that a missing key is reported without waiting for them.
        require_access(self._settings)
        from ask_google.engines.gemini.transport import Transport

        return Transport(self._settings)

    def _create_client(self) -> "GeminiClient":
        # The transport comes first, so that it can connect while the SDK is imported.
        transport = self._transport.start().result()
        from ask_google.engines.gemini.sdk import GeminiClient

        return GeminiClient(self._settings, transport)


def _load_price_function() -> Callable[[str, Tokens, int], Usage]:
    from ask_google.engines.gemini.pricing import priced  # This loads genai-prices.

    # The first call reads the price list, which is slow, so it is made here rather than on the event loop.
    priced(Settings.model_flash, Tokens(), searches=1)
    return priced
