"""The SDK's Interactions calls, and their failures in our terms."""

from collections.abc import Awaitable
from typing import Any

import httpx2
from google.auth.exceptions import GoogleAuthError
from google.genai import errors

from ask_google.config.settings import Settings
from ask_google.engines.gemini.failures import SDK_FAILURES, is_unnamed_quota, translate
from ask_google.engines.gemini.sdk import GeminiClient
from ask_google.errors import ApiError, AskGoogleError, Fault, QuotaError
from ask_google.system.network import was_never_sent

_UNSURE_STATUSES = (408, 409, 499)


class Interactions:
    def __init__(self, client: GeminiClient, settings: Settings) -> None:
        self._api = client.raw_interactions()
        self._settings = settings

    async def create(self, body: dict[str, Any]) -> object:
        return await self._json(self._api.create(**body), body["agent"])

    async def get(self, run_id: str) -> object:
        return await self._json(self._api.get(id=run_id, stream=False))

    async def cancel(self, run_id: str) -> object:
        return await self._json(self._api.cancel(id=run_id))

    async def _json(self, call: Awaitable[Any], new_agent: str | None = None) -> object:
        try:
            return await (await call).json()
        except Exception as error:  # this API's own error classes are private
            cause = await _public_failure(error)
            if isinstance(cause, errors.APIError):
                raise self._refusal(cause, new_agent) from cause
            raise translate(cause, "The research agent", self._settings) from cause

    def _refusal(self, error: errors.APIError, new_agent: str | None) -> AskGoogleError:
        known = translate(error, "the research agent", self._settings)
        message = self._settings.scrubber.line(str(error.message or ""), 300)
        if known.fault is Fault.MODEL_MISSING and new_agent:
            hint = "Name a current one in ASK_GOOGLE_RESEARCH_AGENT or ASK_GOOGLE_RESEARCH_AGENT_MAX."
            return ApiError(f"The agent {new_agent} is not available: {message}", hint, code="MODEL_NOT_FOUND")
        if known.fault is Fault.MODEL_MISSING:
            hint = "Check the id, and use the key or project that started it."
            return ApiError("Google knows no such run, or no longer keeps it.", hint, code="RUN_NOT_FOUND")
        # This API's 429 never has details, so even a passing rate limit looks like the refusal of a free-tier key.
        is_unexplained = known.fault is Fault.OVERLOADED or (known.code == "BILLING" and is_unnamed_quota(message))
        if error.code == 429 and is_unexplained:
            hint = "Research needs a key with billing on. If it is on, try again later."
            return QuotaError(
                f"Google's quota for research is reached (429): {message}", hint, fault=Fault.RATE_LIMITED
            )
        if error.code == 400 and type(known) is ApiError and known.code is None:
            tokens = 1_048_576 if self._settings.provider == "vertex" else 131_072
            known.hint = f"Check the agent's id, the region, and the size of the context: it takes {tokens:,} tokens."
        return known


async def _public_failure(error: Exception) -> Exception:
    """The same failure as the rest of the SDK raises it: by its HTTP response, or else by what caused it."""
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response) and not response.is_success:
        try:
            await errors.APIError.raise_for_async_response(response)
        except SDK_FAILURES as failure:
            return failure
    while not isinstance(error, SDK_FAILURES) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    return error


def was_not_accepted(cause: BaseException | None) -> bool:
    """A 5xx, or a line that broke later, may have come after the run began."""
    if isinstance(cause, errors.APIError):
        return cause.code < 500 and cause.code not in _UNSURE_STATUSES
    return isinstance(cause, GoogleAuthError) or was_never_sent(cause)
