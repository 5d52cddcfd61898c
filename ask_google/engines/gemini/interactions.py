"""Calls the SDK's Interactions API, which runs Deep Research, and translates its failures into our errors."""

from collections.abc import Awaitable
from typing import Any

import httpx2
from google.auth.exceptions import GoogleAuthError
from google.genai import errors

from ask_google.config.settings import Settings
from ask_google.engines.gemini.failures import EXCERPT_CHARS, SDK_FAILURES, is_unnamed_quota, translate
from ask_google.engines.gemini.sdk import GeminiClient
from ask_google.errors import ApiError, AskGoogleError, Fault, QuotaError
from ask_google.system.network import was_never_sent

# A timeout, a conflict or a cancellation is a 4xx that can come after the run has begun.
_INCONCLUSIVE_STATUSES = (408, 409, 499)
_MAX_INPUT_TOKENS = 131_072
_MAX_INPUT_TOKENS_ON_VERTEX = 1_048_576


class Interactions:
    """The three requests that a research run needs. Each returns the JSON of its reply, unchecked."""

    def __init__(self, client: GeminiClient, settings: Settings) -> None:
        self._api = client.raw_interactions()
        self._settings = settings

    async def create(self, body: dict[str, Any]) -> object:
        return await self._send(self._api.create(**body), starting_agent=body["agent"])

    async def get(self, run_id: str) -> object:
        return await self._send(self._api.get(id=run_id, stream=False))

    async def cancel(self, run_id: str) -> object:
        return await self._send(self._api.cancel(id=run_id))

    async def _send(self, request: Awaitable[Any], starting_agent: str | None = None) -> object:
        """Return the JSON of a request's reply. `starting_agent` is given only if the request starts a run."""
        try:
            response = await request
            return await response.json()
        except Exception as error:  # The error classes of this API are private, so we cannot name them.
            cause = await _as_public_failure(error)
            if isinstance(cause, errors.APIError):
                raise self._translate_error_reply(cause, starting_agent) from cause
            raise translate(cause, "The research agent", self._settings) from cause

    def _translate_error_reply(self, reply: errors.APIError, starting_agent: str | None) -> AskGoogleError:
        """Translate an error as if a model had sent it, and then correct what is different for research."""
        error = translate(reply, "the research agent", self._settings)
        excerpt = self._settings.scrubber.line(str(reply.message or ""), EXCERPT_CHARS)

        if error.fault is Fault.MODEL_MISSING and starting_agent:
            hint = "Name a current one in ASK_GOOGLE_RESEARCH_AGENT or ASK_GOOGLE_RESEARCH_AGENT_MAX."
            return ApiError(f"The agent {starting_agent} is not available: {excerpt}", hint, code="MODEL_NOT_FOUND")
        if error.fault is Fault.MODEL_MISSING:
            hint = "Check the id, and use the key or project that started it."
            return ApiError("Google knows no such run, or no longer keeps it.", hint, code="RUN_NOT_FOUND")

        # A 429 from this API never has details, so even a brief rate limit looks like the refusal of a free key.
        looks_like_free_key = error.code == "BILLING" and is_unnamed_quota(excerpt)
        names_no_limit = error.fault is Fault.OVERLOADED or looks_like_free_key
        if reply.code == 429 and names_no_limit:
            return QuotaError(
                f"Google's quota for research is reached (429): {excerpt}",
                "Research needs a key with billing on. If it is on, try again later.",
                fault=Fault.RATE_LIMITED,
            )

        # A refused key is a 400 too, and so is some proxies' error page. The first has a class of its own and the
        # second a code, and each keeps its hint.
        has_specific_cause = type(error) is not ApiError or error.code is not None
        if reply.code == 400 and not has_specific_cause:
            limit = _MAX_INPUT_TOKENS_ON_VERTEX if self._settings.provider == "vertex" else _MAX_INPUT_TOKENS
            error.hint = f"Check the agent's id, the region, and the size of the context: it takes {limit:,} tokens."
        return error


def was_not_accepted(cause: BaseException | None) -> bool:
    """Return whether the cause of a failed `create` proves that no run began.

    A 5xx does not prove it, and neither does a connection that broke after the request had left.
    """
    if isinstance(cause, errors.APIError):
        return cause.code < 500 and cause.code not in _INCONCLUSIVE_STATUSES
    return isinstance(cause, GoogleAuthError) or was_never_sent(cause)


async def _as_public_failure(error: Exception) -> Exception:
    """Return the exception that the rest of the SDK would raise for the same failure as this private one."""
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response) and not response.is_success:
        try:
            await errors.APIError.raise_for_async_response(response)
        except SDK_FAILURES as public_error:
            return public_error

    # Without an error response, the private exception wraps one that we know, such as a network error.
    while not isinstance(error, SDK_FAILURES) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    return error
