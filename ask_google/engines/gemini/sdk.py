"""The google-genai client, and the two calls that we make with it."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import google.auth
import httpx2
from google import genai
from google.auth.credentials import Credentials
from google.auth.exceptions import GoogleAuthError
from google.genai import types
from google.genai.client import DebugConfig

from ask_google.config.settings import TIERS, Settings
from ask_google.engines.gemini import prompts
from ask_google.engines.gemini.access import CREDENTIALS_HINT
from ask_google.engines.gemini.events import read_event, require_complete
from ask_google.engines.gemini.failures import SDK_FAILURES, translate
from ask_google.engines.protocol import Draft, Request
from ask_google.errors import AuthError
from ask_google.models import Question, Tier
from ask_google.system import network

_ONE_PLAIN_CALL: dict[str, Any] = {
    "automatic_continuation": False,  # the SDK would send, and bill, more requests by itself
    "automatic_function_calling": {"disable": True},
}
_ROUTER_SCHEMA = {
    "type": "object",
    "properties": {"model": {"type": "string", "enum": list(TIERS)}},
    "required": ["model"],
}


def _vertex_credentials() -> Credentials:
    try:
        credentials, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
    except GoogleAuthError as error:
        raise AuthError(f"No usable credentials for Vertex AI: {error.args[0]}", CREDENTIALS_HINT) from error
    return credentials


class GeminiClient:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        tls = network.tls_context()
        self.http = network.http_client(tls)
        on_vertex = settings.provider == "vertex"
        access: dict[str, Any] = (
            {
                "credentials": _vertex_credentials(),
                "project": settings.vertex_project,
                "location": settings.vertex_location,
            }
            if on_vertex
            else {"api_key": settings.api_key}
        )
        # Each choice is explicit, because the SDK would otherwise take it from its own variables.
        self._sdk = genai.Client(
            vertexai=on_vertex,
            debug_config=DebugConfig(client_mode=None),
            http_options=types.HttpOptions(
                api_version="v1beta1" if on_vertex else "v1beta",
                base_url=settings.vertex_base_url if on_vertex else settings.gemini_base_url,
                httpx_async_client=self.http,
                # The SDK's other transports go unused; given these, it does not load the CAs for each.
                httpx_client=httpx2.Client(verify=tls, trust_env=False),
                async_client_args={"ssl": tls},
            ),
            **access,
        )

    def rehearse(self) -> None:
        """Have the SDK build the models that it defers, so that the first call does not."""
        _config(Request(Question("warm-up"), ""))
        _contents([("user", "warm-up")])
        types.GenerateContentResponse.model_rebuild()

    async def answer(self, request: Request, draft: Draft, heard: Callable[[str], None]) -> None:
        async with self._attempt(request.model_id):
            events = await self._sdk.aio.models.generate_content_stream(
                model=request.model_id,
                contents=_contents(prompts.messages(request.question)),
                config=_config(request),
            )
            async for event in events:
                heard(read_event(event, draft))
        require_complete(draft)

    async def pick_tier(self, question: Question, draft: Draft) -> Tier | None:
        """The router model's choice, or None if it wrote something else."""
        is_lite = draft.model == self._settings.model_flash_lite  # which does not think unless asked to
        config = types.GenerateContentConfig(
            system_instruction=prompts.ROUTER_INSTRUCTION,
            response_mime_type="application/json",
            response_json_schema=_ROUTER_SCHEMA,
            max_output_tokens=512,
            thinking_config=_thinking(None if is_lite else "low"),
            **_ONE_PLAIN_CALL,
        )
        async with self._attempt(draft.model):
            reply = await self._sdk.aio.models.generate_content(
                model=draft.model, contents=prompts.router_message(question), config=config
            )
            read_event(reply, draft)
        try:
            choice = json.loads(draft.text)["model"]
        except (ValueError, LookupError, TypeError):
            return None
        return next((tier for tier in TIERS if tier == choice), None)

    @asynccontextmanager
    async def _attempt(self, model_id: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as responses:
            responses.callback(network.open_responses.reset, network.open_responses.set(responses))
            try:
                yield
            except SDK_FAILURES as error:
                raise translate(error, model_id, self._settings) from error


def _contents(messages: list[tuple[str, str]]) -> list[types.ContentUnion]:
    return [types.Content(role=role, parts=[types.Part(text=text)]) for role, text in messages]


def _thinking(level: str | None) -> types.ThinkingConfig | None:
    return types.ThinkingConfig(thinking_level=types.ThinkingLevel(level.upper())) if level else None


def _config(request: Request) -> types.GenerateContentConfig:
    question, search = request.question, types.GoogleSearch()
    if question.since:
        start, end = prompts.time_window(question.since)
        search.time_range_filter = types.Interval(start_time=start, end_time=end)
    tools: types.ToolListUnion = [types.Tool(google_search=search)]
    if prompts.reads_urls(question):
        tools.append(types.Tool(url_context=types.UrlContext()))
    return types.GenerateContentConfig(
        system_instruction=prompts.system_instruction(question, insist_on_search=request.insist_on_search),
        tools=tools,
        thinking_config=_thinking(request.thinking),
        **_ONE_PLAIN_CALL,
    )
