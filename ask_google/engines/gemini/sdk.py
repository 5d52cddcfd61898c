"""Sets up the google-genai client, and sends calls with it.

Answers use `streamGenerateContent` rather than the newer Interactions API. Its citations can be checked against the
text that they quote, it has a date filter, its errors can be told apart, and it stores no interaction.
"""

import warnings
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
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
from ask_google.engines.gemini.failures import SDK_FAILURES, is_broken_connection, is_error_reply, translate
from ask_google.engines.gemini.fallbacks import Fallbacks
from ask_google.engines.gemini.transport import Transport
from ask_google.engines.protocol import Draft, Request
from ask_google.errors import AskGoogleError, AuthError
from ask_google.models import Message, Question
from ask_google.system import network

_VERTEX_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
# With either of these features on, the SDK may send further requests by itself, and each of them is billed.
_NO_AUTOMATIC_REQUESTS: dict[str, Any] = {
    "automatic_continuation": False,
    "automatic_function_calling": {"disable": True},
}


class GeminiClient:
    """Sends calls through the SDK, reads their replies into drafts, and raises our errors in place of the SDK's."""

    def __init__(self, settings: Settings, transport: Transport) -> None:
        self._settings = settings
        self._transport = transport
        self._fallbacks = Fallbacks()
        # Google keeps adding enum values. We handle those that the SDK does not know, so its warnings are noise.
        warnings.filterwarnings("ignore", r".* is not a valid ", module=r"google\.genai\.")

        http_options = types.HttpOptions(
            httpx_async_client=transport.http,
            # By default, the SDK would send the request that starts a paid research run up to five times.
            retry_options=types.HttpRetryOptions(attempts=1),
            # We use neither the SDK's blocking client nor its WebSockets, but it would load the CAs anew for each.
            httpx_client=httpx2.Client(verify=transport.tls, trust_env=False),
            async_client_args={"ssl": transport.tls},
        )
        self._sdk = _create_sdk_client(settings, http_options)

    def raw_interactions(self) -> Any:
        """Return the SDK's Interactions API, which is slow to load.

        Its replies are left as JSON, so that one field of an unexpected type cannot cost a run's id or its report.
        """
        return self._sdk.aio.interactions.with_raw_response

    def build_deferred_models(self) -> None:
        """Build the pydantic models that the SDK builds on first use, so that a call need not wait for them."""
        sample_request = Request(Question(text="warm-up"), model_id="", thinking="low")
        _sdk_arguments(answer_call(sample_request, self._settings))
        types.GenerateContentResponse.model_rebuild()

    async def stream(self, call: Call, draft: Draft, on_event: Callable[[str], None]) -> None:
        """Stream a call's reply into the draft, passing each event's text to `on_event`. Raise unless it completes."""

        async def stream_once(reduced_call: Call) -> None:
            async with self._request_scope(reduced_call.model_id, draft):
                events = await self._sdk.aio.models.generate_content_stream(**_sdk_arguments(reduced_call))
                async for event in events:
                    new_text = read_event(event, draft)
                    on_event(new_text)

        try:
            await self._fallbacks.run(stream_once, call, draft)
        except AskGoogleError as error:
            if not _came_after_the_answer(error, draft):
                raise
        finally:
            # A complete reply is still used if it is cancelled while its connection lingers, so this always runs.
            add_url_results(draft)
        require_complete(draft)

    async def send(self, call: Call, draft: Draft) -> None:
        """Read a call's reply into the draft in one piece, without streaming."""

        async def send_once(reduced_call: Call) -> None:
            async with self._request_scope(reduced_call.model_id, draft):
                reply = await self._sdk.aio.models.generate_content(**_sdk_arguments(reduced_call))
                read_event(reply, draft)

        await self._fallbacks.run(send_once, call, draft)

    @asynccontextmanager
    async def _request_scope(self, model_id: str, draft: Draft) -> AsyncIterator[None]:
        """Wrap one request: close its response, translate its failure, and note whether it may be billed."""

        def note_sent() -> None:
            draft.may_be_billed = True

        await self._transport.wait_for_early_connection()
        async with network.watching_requests(on_sent=note_sent):
            try:
                yield
            except SDK_FAILURES as error:
                # Google does not bill a request that it answers with an error.
                if is_error_reply(error):
                    draft.may_be_billed = False
                raise translate(error, model_id, self._settings) from error


def _create_sdk_client(settings: Settings, http_options: types.HttpOptions) -> genai.Client:
    """Create the SDK's client with every choice spelled out, since it reads its own variables for any that is not."""
    no_replays = DebugConfig(client_mode=None)
    if settings.provider == "vertex":
        http_options.api_version = "v1beta1"
        http_options.base_url = settings.vertex_base_url
        return genai.Client(
            vertexai=True,
            credentials=_vertex_credentials(),
            project=settings.vertex_project,
            location=settings.vertex_location,
            debug_config=no_replays,
            http_options=http_options,
        )

    # The SDK's default is v1, which lacks the `-latest` aliases and the preview models.
    http_options.api_version = "v1beta"
    http_options.base_url = settings.gemini_base_url
    return genai.Client(vertexai=False, api_key=settings.api_key, debug_config=no_replays, http_options=http_options)


def _vertex_credentials() -> Credentials:
    try:
        credentials, _project = google.auth.default(scopes=_VERTEX_SCOPES)
    except GoogleAuthError as error:
        raise AuthError(f"No usable credentials for Vertex AI: {error.args[0]}", CREDENTIALS_HINT) from error
    return credentials


def _came_after_the_answer(error: AskGoogleError, draft: Draft) -> bool:
    """Return whether a stream failed only after its whole answer had arrived, so that the failure does not matter."""
    # An error without a cause is our own verdict on the reply, such as that its finish reason is a bad one.
    if not draft.ended or error.__cause__ is None:
        return False
    if is_broken_connection(error.__cause__):
        return True
    # Gemini can send STOP early and then an error. The sources come last, so only they show that nothing is missing.
    return bool(draft.pages)


def _sdk_arguments(call: Call) -> dict[str, Any]:
    """Return the call as the keyword arguments of the SDK's `generate_content` and `generate_content_stream`."""
    config = types.GenerateContentConfig(**call.config, **_NO_AUTOMATIC_REQUESTS)
    contents = [_sdk_content(message) for message in call.messages]
    return {"model": call.model_id, "contents": contents, "config": config}


def _sdk_content(message: Message) -> types.Content:
    parts = [types.Part.from_bytes(data=file.data, mime_type=file.mime_type) for file in message.attachments]
    parts.append(types.Part(text=message.text))
    return types.Content(role=message.role, parts=parts)
