"""Translates the failures of the SDK and of Gemini into our errors, each with a hint and a rule for retrying."""

import re
import ssl
from typing import Any

import httpx2
from google.auth import exceptions as auth_exceptions
from google.genai import errors

from ask_google.config.settings import KEY_PAGE, Settings
from ask_google.engines.gemini.access import CREDENTIALS_HINT
from ask_google.engines.protocol import SPEND_RATE_LIMIT
from ask_google.errors import ApiError, AskGoogleError, AuthError, Fault, QuotaError
from ask_google.system.network import network_failure

_NETWORK_FAILURES = (httpx2.RequestError, auth_exceptions.TransportError, ssl.SSLError)
# The SDK raises these for a body that is not JSON, or is JSON of the wrong shape.
_MALFORMED_REPLY_FAILURES = (ValueError, TypeError, AttributeError)
# These are all the exceptions that a request through the SDK is expected to raise.
SDK_FAILURES = (errors.APIError, auth_exceptions.GoogleAuthError, *_NETWORK_FAILURES, *_MALFORMED_REPLY_FAILURES)

# An error quotes at most this much of what the server said.
EXCERPT_CHARS = 300

# Besides a 5xx, a retry may cure a request timeout, a rate limit, and a request that was cancelled on its way.
_TRANSIENT_CLIENT_STATUSES = (408, 429, 499)
# Gemini rejects an invalid request with a 400, and some gateways do so with a 422.
_INVALID_REQUEST_STATUSES = (400, 422)
# The spend limit covers a rolling ten minutes, so room returns gradually. An early retry is refused for free.
_SPEND_LIMIT_RETRY_S = 60
_RATE_LIMIT_WINDOW_S = 60

_REGION_HINT = "Use a supported region with billing on, or Vertex AI (ASK_GOOGLE_PROVIDER=vertex)."
_THINKING_HINT = "Choose another thinking level; low works on every current model."
_PROXY_HINT = "A proxy or sign-in page may be in the way: check the base URL and HTTPS_PROXY."


def translate(error: Exception, model_id: str, settings: Settings) -> AskGoogleError:
    """Return our error for one of the `SDK_FAILURES`. Its message may name `model_id` as the model that failed."""
    if isinstance(error, errors.APIError):
        return _translate_error_reply(error, model_id, settings)
    if isinstance(error, _NETWORK_FAILURES):
        return network_failure(error, "Gemini")
    if isinstance(error, auth_exceptions.GoogleAuthError):
        reason = error.args[0] if error.args else ""
        return AuthError(f"Vertex AI credentials failed: {reason}", CREDENTIALS_HINT)
    if _is_html_page(error):
        return ApiError("The reply was an HTML page, not Gemini's.", _PROXY_HINT, code="NETWORK_ERROR")
    return ApiError("Gemini's reply was malformed.", "Try again.", fault=Fault.TRANSIENT)


def is_broken_connection(error: BaseException | None) -> bool:
    """Return whether the connection was cut, or the stream ended in the middle of an event."""
    return isinstance(error, (*_NETWORK_FAILURES, errors.UnknownApiResponseError))


def is_error_reply(error: Exception) -> bool:
    """Return whether a server answered with an error, or with a web page, instead of Gemini's reply."""
    return isinstance(error, errors.APIError) or _is_html_page(error)


def is_unnamed_quota(message: str) -> bool:
    """Return whether a 429's message says that a quota is exceeded without naming it.

    An ordinary rate limit begins with the same words, and goes on with "Quota exceeded for metric: ...".
    """
    return "exceeded your current quota" in message and "for metric" not in message


def unexplained_rejection(error: AskGoogleError) -> str | None:
    """Return the server's reply if it rejected the request as invalid for no reason that we know, and else None."""
    cause = error.__cause__
    if not isinstance(error, ApiError) or not isinstance(cause, errors.APIError):
        return None
    if cause.code not in _INVALID_REQUEST_STATUSES or _is_mid_stream(cause):
        return None
    has_known_reason = error.hint in (_REGION_HINT, _THINKING_HINT)
    if has_known_reason:
        return None
    return str(cause.details)


def dicts_in(value: object) -> list[dict[str, Any]]:
    """Return the objects in a JSON array, skipping any other item. A value that is not an array has none."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def _is_html_page(error: Exception) -> bool:
    # The SDK quotes a body that is not JSON, as in "Raw response: <html>".
    return re.search(r"Raw response: \s*<", str(error)) is not None


def _is_mid_stream(error: errors.APIError) -> bool:
    """Return whether the error came inside a 200 reply. Its request was accepted, so it may pass if it is repeated."""
    # For such an error, the SDK attaches a wrapper of its own in place of the HTTP response.
    return not isinstance(error.response, httpx2.Response)


def _translate_error_reply(error: errors.APIError, model_id: str, settings: Settings) -> AskGoogleError:
    """Translate a reply whose body should be {"error": {"code": ..., "message": ..., "details": [...]}}."""
    # An error inside a stream has only the code that its JSON gives, which may be missing.
    status = error.code if isinstance(error.code, int) else 500
    is_transient = status >= 500 or status in _TRANSIENT_CLIENT_STATUSES or _is_mid_stream(error)

    # This is checked before the body, because a 413 often comes from a proxy, in the proxy's format.
    if status == 413:
        return ApiError("The request was too large (413).", "Send less context, or fewer or smaller attachments.")

    body = error.details.get("error") if isinstance(error.details, dict) else None
    if not isinstance(body, dict):
        excerpt = settings.scrubber.line(str(body or error.message or ""), EXCERPT_CHARS)
        return _foreign_reply_error(status, excerpt, is_transient=is_transient)

    message = str(body.get("message", ""))
    excerpt = settings.scrubber.line(message, EXCERPT_CHARS)
    details = dicts_in(body.get("details"))
    reasons = {str(detail.get("reason")) for detail in details}

    # Google answers an invalid key with a 400, so only its reason tells it from an invalid request.
    if status in (401, 403) or "API_KEY_INVALID" in reasons:
        return _auth_error(status, excerpt, reasons, settings)
    if status in (402, 429):
        return _quota_error(status, message, excerpt, details, model_id)
    if status == 404:
        return _missing_model_error(model_id, excerpt, settings)
    if status == 503:
        return ApiError(f"{model_id} is overloaded (503): {excerpt}", "Try again soon.", fault=Fault.OVERLOADED)
    if is_transient:
        return ApiError(f"Gemini failed ({status}): {excerpt}", "Try again.", fault=Fault.TRANSIENT)
    if body.get("status") == "FAILED_PRECONDITION":
        return ApiError(f"Gemini does not serve this region or account: {excerpt}", _REGION_HINT)

    if "thinking level" in excerpt.lower():
        hint = _THINKING_HINT
    else:
        hint = "Check the model id and the size of the context."
    return ApiError(f"Gemini rejected the request ({status}): {excerpt}", hint)


def _foreign_reply_error(status: int, excerpt: str, *, is_transient: bool) -> ApiError:
    """Return the error for a reply that is not in Gemini's format, such as a proxy's."""
    if excerpt.startswith("<"):
        message = f"HTTP {status} with an HTML page that is not Gemini's."
    elif excerpt:
        message = f"HTTP {status} with a reply that is not Gemini's: {excerpt}"
    else:
        message = f"HTTP {status} with a reply that is not Gemini's."
    fault = Fault.TRANSIENT if is_transient else Fault.FINAL
    return ApiError(message, _PROXY_HINT, fault=fault, code="NETWORK_ERROR")


def _missing_model_error(model_id: str, excerpt: str, settings: Settings) -> ApiError:
    if settings.provider == "vertex" and settings.vertex_location != "global":
        hint = f"It may not be served in {settings.vertex_location}: set ASK_GOOGLE_VERTEX_LOCATION=global."
    else:
        hint = "Choose a current one with --model, ASK_GOOGLE_MODEL_FLASH or ASK_GOOGLE_MODEL_FLASH_LITE."
    message = f"Model {model_id} is not available: {excerpt}"
    return ApiError(message, hint, fault=Fault.MODEL_MISSING, code="MODEL_NOT_FOUND")


def _auth_error(status: int, excerpt: str, reasons: set[str], settings: Settings) -> AuthError:
    if settings.provider == "vertex":
        return AuthError(
            f"Vertex AI refused the Application Default Credentials ({status}): {excerpt}",
            f"Enable Vertex AI in {settings.vertex_project}, and grant them roles/aiplatform.user.",
        )

    if "SERVICE_DISABLED" in reasons:
        hint = "Enable the Generative Language API in that key's project."
    elif status == 403:
        # The cause is a restriction or a suspended project, which a new key may not cure.
        hint = f"Check the key's restrictions and its project, or replace it, at {KEY_PAGE}."
    else:
        hint = f"Replace it with a key from {KEY_PAGE}."
    return AuthError(f"Google refused the key from {settings.api_key_origin} ({status}): {excerpt}", hint)


def _quota_error(status: int, message: str, excerpt: str, details: list[dict[str, Any]], model_id: str) -> QuotaError:
    """Tell which of Google's limits was reached, going from those on the whole account to those on one model.

    Even an ordinary rate limit has the words "quota" and "billing" in its message, so those tell nothing.
    """
    delay_s = _retry_delay_s(details)
    quota_ids = _violated_quota_ids(details)

    if "spend-based rate limit" in message.lower():
        return QuotaError(
            "The account has reached Google's spend-based rate limit, on what it spends in any ten minutes.",
            "Try again in a few minutes. It covers every model, and a higher usage tier raises it.",
            fault=Fault.RATE_LIMITED,
            retry_after_s=delay_s or _SPEND_LIMIT_RETRY_S,
            code=SPEND_RATE_LIMIT,
        )
    if status == 402 or "prepayment credits" in message:
        return QuotaError("The project's prepaid credit is used up.", "Add credit in Google AI Studio.", code="BILLING")
    if "spending cap" in message and "billing account" in message.lower():
        return QuotaError(
            f"The billing account has reached the monthly spending cap of its usage tier: {excerpt}",
            "Google sets this cap, and it pauses all of the account's projects. "
            "Wait until the 1st, or move to a higher usage tier.",
            code="BILLING",
        )
    if "spending cap" in message:
        return QuotaError(
            f"The project has reached its monthly spending cap: {excerpt}",
            "Raise the cap in Google AI Studio, or wait for next month.",
            code="BILLING",
        )

    # A quota of zero and a daily quota are checked before the rate limit. They suggest a delay as it does, but the
    # request would fail again after that delay.
    if re.search(r"\blimit: 0\b", message):
        return QuotaError(
            f"This key has no quota for {model_id}.",
            "Turn on billing for its project, or choose another model.",
            fault=Fault.MODEL_QUOTA,
            code="BILLING",
        )
    if any("PerDay" in quota_id for quota_id in quota_ids):
        return QuotaError(
            f"The daily quota for {model_id} is used up.",
            "It resets at midnight Pacific time. Until then, choose another model, or raise the project's tier.",
            fault=Fault.MODEL_QUOTA,
        )
    if delay_s is not None or any("PerMinute" in quota_id for quota_id in quota_ids):
        suggested_wait_s = delay_s or _RATE_LIMIT_WINDOW_S
        return QuotaError(
            f"The rate limit for {model_id} is reached.",
            f"Try again in {suggested_wait_s:.0f} s, or ask fewer questions at once.",
            fault=Fault.RATE_LIMITED,
            retry_after_s=delay_s or 0,
        )

    # The refusal of a search names no quota and no delay. Its details have only a link to help, or it has none.
    if details or is_unnamed_quota(message):
        return QuotaError(
            f"Google Search grounding seems over its quota, or the key is on the free tier, which has none: {excerpt}",
            "Turn on billing for the key's project. "
            "If it is on, wait for the daily search quota to reset at midnight Pacific time.",
            code="BILLING",
        )
    return QuotaError(
        f"Google refused a request to {model_id} (429): {excerpt}", "Try again soon.", fault=Fault.OVERLOADED
    )


def _retry_delay_s(details: list[dict[str, Any]]) -> float | None:
    """Return the wait that an error's details ask for, which they write as "48s" or "1.5s"."""
    for detail in details:
        if delay := re.fullmatch(r"(?P<seconds>\d+(?:\.\d+)?)s", str(detail.get("retryDelay"))):
            return float(delay["seconds"])
    return None


def _violated_quota_ids(details: list[dict[str, Any]]) -> list[str]:
    """Return the ids of the quotas that an error's details name, such as "GenerateRequestsPerDayPerProject"."""
    quota_ids = []
    for detail in details:
        for violation in dicts_in(detail.get("violations")):
            quota_ids.append(str(violation.get("quotaId")))
    return quota_ids
