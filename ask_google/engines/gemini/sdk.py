"""The google-genai client, and the two calls that we make with it.

Answers use `streamGenerateContent` on `v1beta`, not the Interactions API: its spans can be checked against their text,
it has a date filter and the `-latest` aliases, and it stores no interaction.
"""

import warnings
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

from ask_google.config.settings import Settings
from ask_google.engines.gemini.access import CREDENTIALS_HINT
from ask_google.engines.gemini.calls import Call, answer_call
from ask_google.engines.gemini.events import add_url_results, read_event, require_complete
from ask_google.engines.gemini.failures import SDK_FAILURES, is_broken_connection, is_refusal, translate
from ask_google.engines.gemini.fallbacks import Fallbacks
from ask_google.engines.protocol import Draft, Request
from ask_google.errors import AskGoogleError, AuthError
from ask_google.models import Message, Question
from ask_google.system import network
from ask_google.system.certificates import create_tls_context

_ONE_PLAIN_CALL: dict[str, Any] = {
    "automatic_continuation": False,  # the SDK would send, and bill, more requests by itself
    "automatic_function_calling": {"disable": True},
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
        self._fallbacks = Fallbacks()
        # Google keeps adding enum values. We handle unknown ones, and the SDK would print each.
        warnings.filterwarnings("ignore", r".* is not a valid ", module=r"google\.genai\.")
        tls = create_tls_context(settings.ssl_cert_file, settings.ssl_cert_dir, settings.origins.get("ssl_cert_file"))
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
                retry_options=types.HttpRetryOptions(attempts=1),  # or it would start a research run five times
                # The SDK's other transports go unused; given these, it does not load the CAs for each.
                httpx_client=httpx2.Client(verify=tls, trust_env=False),
                async_client_args={"ssl": tls},
            ),
            **access,
        )

    def raw_interactions(self) -> Any:
        """Slow to load. Its replies stay JSON, so that one odd field cannot cost a run's id or its report."""
        return self._sdk.aio.interactions.with_raw_response

    def build_deferred_models(self) -> None:
        """The SDK builds its pydantic models on first use, which the first call would wait for."""
        _arguments(answer_call(Request(Question(text="warm-up"), "", "low"), self._settings))
        types.GenerateContentResponse.model_rebuild()

    async def stream(self, call: Call, draft: Draft, on_event: Callable[[str], None]) -> None:
        async def stream_once(attempt: Call) -> None:
            async with self._attempt(attempt.model_id, draft):
                async for event in await self._sdk.aio.models.generate_content_stream(**_arguments(attempt)):
                    on_event(read_event(event, draft))

        try:
            await self._fallbacks.run(stream_once, call, draft)
        except AskGoogleError as error:
            if not _is_after_the_end(error.__cause__, draft):
                raise
        finally:
            add_url_results(draft)  # a reply can be complete, and then be cancelled while its connection lingers
        require_complete(draft)

    async def send(self, call: Call, draft: Draft) -> None:
        async def send_once(attempt: Call) -> None:
            async with self._attempt(attempt.model_id, draft):
                read_event(await self._sdk.aio.models.generate_content(**_arguments(attempt)), draft)

        await self._fallbacks.run(send_once, call, draft)

    @asynccontextmanager
    async def _attempt(self, model_id: str, draft: Draft) -> AsyncIterator[None]:
        """Wrap one request: close its response, translate its failure, and note whether it may be billed."""

        def note_sent() -> None:
            draft.may_be_billed = True

        async with AsyncExitStack() as responses:
            responses.callback(network.on_request_sent.reset, network.on_request_sent.set(note_sent))
            responses.callback(network.open_responses.reset, network.open_responses.set(responses))
            try:
                yield
            except SDK_FAILURES as error:
                if is_refusal(error):
                    draft.may_be_billed = False
                raise translate(error, model_id, self._settings) from error


def _is_after_the_end(cause: BaseException | None, draft: Draft) -> bool:
    """An error of Gemini's can follow an early STOP, so only the metadata, which comes last, shows that it is."""
    return draft.ended and (is_broken_connection(cause) or (cause is not None and bool(draft.pages)))


def _content(message: Message) -> types.Content:
    files = [types.Part.from_bytes(data=each.data, mime_type=each.mime_type) for each in message.attachments]
    return types.Content(role=message.role, parts=[*files, types.Part(text=message.text)])


def _arguments(call: Call) -> dict[str, Any]:
    return {
        "model": call.model_id,
        "contents": list(map(_content, call.messages)),
        "config": types.GenerateContentConfig(**call.config, **_ONE_PLAIN_CALL),
    }
