"""The SDK's Interactions calls, and their failures in our terms."""

from collections.abc import Awaitable
from typing import Any

from google.auth.exceptions import GoogleAuthError
from google.genai import errors
from google.genai._interactions_errors import APIConnectionError, APIError, APIStatusError

from ask_google.config.settings import Settings
from ask_google.engines.gemini.failures import SDK_FAILURES, translate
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
        except APIStatusError as error:
            raise self._refusal(error, new_agent) from error
        except (APIError, *SDK_FAILURES) as error:
            cause = _transport_failure(error)
            raise translate(cause, "The research agent", self._settings) from cause

    def _refusal(self, error: APIStatusError, new_agent: str | None) -> AskGoogleError:
        body = error.body if isinstance(error.body, dict | list) else {"message": str(error.body)}
        known = translate(
            errors.APIError(error.response.status_code, body, error.response), "the research agent", self._settings
        )
        said = body.get("error") if isinstance(body, dict) else None
        message = self._settings.scrubber.line(str(said.get("message", "")), 300) if isinstance(said, dict) else ""
        if known.fault is Fault.MODEL_MISSING and new_agent:
            hint = "Name a current one in ASK_GOOGLE_RESEARCH_AGENT or ASK_GOOGLE_RESEARCH_AGENT_MAX."
            return ApiError(f"The agent {new_agent} is not available: {message}", hint, code="MODEL_NOT_FOUND")
        if known.fault is Fault.MODEL_MISSING:
            hint = "Check the id, and use the key or project that started it."
            return ApiError("Google knows no such run, or no longer keeps it.", hint, code="RUN_NOT_FOUND")
        if error.status_code == 429 and known.fault is Fault.OVERLOADED:  # this API's 429 has no details
            hint = "Research needs a key with billing on. If it is on, try again later."
            return QuotaError(
                f"Google's quota for research is reached (429): {message}", hint, fault=Fault.RATE_LIMITED
            )
        if error.status_code == 400 and type(known) is ApiError and known.code is None:
            known.hint = "Check the agent's id, the region, and the size of the context: it takes 131,072 tokens."
        return known


def _transport_failure(error: Exception) -> Exception:
    while isinstance(error, APIConnectionError) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    return error


def was_not_accepted(cause: BaseException | None) -> bool:
    """A 5xx, or a line that broke later, may have come after the run began."""
    if isinstance(cause, APIStatusError):
        return cause.response.status_code < 500 and cause.status_code not in _UNSURE_STATUSES
    return isinstance(cause, GoogleAuthError) or was_never_sent(cause)
