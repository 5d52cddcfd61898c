"""Checks that Google accepts an API key, by asking for the list of models, which is free."""

import httpx2
from google.genai import errors

from ask_google.config.settings import Settings
from ask_google.engines.gemini.failures import SDK_FAILURES, translate
from ask_google.engines.gemini.transport import Transport
from ask_google.errors import ApiError, deadline_passed
from ask_google.system.clock import RunningClock

_LONGEST_WAIT_MS = 30_000
# Google answers an invalid key with a 400, a key of a retired type with a 401, and a restricted one with a 403.
_REFUSED_KEY_STATUSES = (400, 401, 403)


async def check_key(settings: Settings) -> None:
    """Raise an `AuthError` if Google refuses the key in the settings, and another error if it cannot be checked."""
    timeout_ms = min(settings.timeout_ms, _LONGEST_WAIT_MS)
    http = Transport(settings).http
    try:
        async with RunningClock().timeout(timeout_ms / 1000), http:
            response = await http.get(
                f"{settings.gemini_base_url}/v1beta/models",
                params={"pageSize": 1},
                headers={"x-goog-api-key": settings.api_key or ""},
            )
        if response.status_code in _REFUSED_KEY_STATUSES:
            # Raising the SDK's error gives the refusal the same message as it would have for a question.
            await errors.APIError.raise_for_async_response(response)
    except TimeoutError:
        raise deadline_passed(timeout_ms) from None
    except SDK_FAILURES as error:
        raise translate(error, model_id="", settings=settings) from error

    if not _is_list_of_models(response):
        raise ApiError(
            f"The key could not be checked: the reply (HTTP {response.status_code}) was not a list of models.",
            "Try again, or check GOOGLE_GEMINI_BASE_URL and any proxy variables.",
        )


def _is_list_of_models(response: httpx2.Response) -> bool:
    if not response.is_success:
        return False
    try:
        models = response.json()["models"]
    except (ValueError, LookupError, TypeError):
        return False
    return isinstance(models, list)
