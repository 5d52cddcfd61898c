"""Classifies Gemini's failures by status and details. "Quota" and "billing" appear in every 429."""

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
# What the SDK raises for a body that is not JSON, or is JSON of the wrong shape.
_MALFORMED = (ValueError, TypeError, AttributeError)
SDK_FAILURES = (errors.APIError, auth_exceptions.GoogleAuthError, *_NETWORK_FAILURES, *_MALFORMED)
_SPEND_RETRY_S = 60  # the window is a rolling ten minutes, so room returns gradually, and a refusal is free
_REGION_HINT = "Use a supported region with billing on, or Vertex AI (ASK_GOOGLE_PROVIDER=vertex)."
_THINKING_HINT = "Choose another thinking level; low works on every current model."
_PROXY_HINT = "A proxy or sign-in page may be in the way: check the base URL and HTTPS_PROXY."


def translate(error: Exception, model_id: str, settings: Settings) -> AskGoogleError:
    if isinstance(error, errors.APIError):
        return _from_status(error, model_id, settings)
    if isinstance(error, _NETWORK_FAILURES):
        return network_failure(error, "Gemini")
    if isinstance(error, auth_exceptions.GoogleAuthError):
        return AuthError(f"Vertex AI credentials failed: {error.args[0] if error.args else ''}", CREDENTIALS_HINT)
    if _is_html_page(error):
        return ApiError("The reply was an HTML page, not Gemini's.", _PROXY_HINT, code="NETWORK_ERROR")
    return ApiError("Gemini's reply was malformed.", "Try again.", fault=Fault.TRANSIENT)


def is_broken_connection(error: BaseException | None) -> bool:
    """It was cut, or ended in the middle of an event."""
    return isinstance(error, (*_NETWORK_FAILURES, errors.UnknownApiResponseError))


def is_refusal(error: Exception) -> bool:
    """Return whether a server answered with an error, or with a web page, instead of Gemini's reply."""
    return isinstance(error, errors.APIError) or _is_html_page(error)


def _is_html_page(error: Exception) -> bool:
    # The SDK quotes a body that is not JSON, as in "Raw response: <html>".
    return bool(re.search(r"Raw response: \s*<", str(error)))


def unexplained_rejection(error: AskGoogleError) -> str | None:
    """The body of a 400 that our request's optional fields may have caused. Some gateways send 422 instead."""
    cause = error.__cause__
    if not (isinstance(error, ApiError) and isinstance(cause, errors.APIError) and cause.code in (400, 422)):
        return None
    return None if _is_mid_stream(cause) or error.hint in (_REGION_HINT, _THINKING_HINT) else str(cause.details)


def _is_mid_stream(error: errors.APIError) -> bool:
    """Return whether the error came inside a 200 reply. Its request was accepted, so it may pass if it is repeated."""
    return not isinstance(error.response, httpx2.Response)


def _from_status(error: errors.APIError, model_id: str, settings: Settings) -> AskGoogleError:
    status = error.code if isinstance(error.code, int) else 500
    is_transient = status >= 500 or status in (408, 429, 499) or _is_mid_stream(error)
    if status == 413:  # often from a proxy, in its own format
        return ApiError("The request was too large (413).", "Send less context, or fewer or smaller attachments.")
    body = error.details.get("error") if isinstance(error.details, dict) else None
    if not isinstance(body, dict):
        text = settings.scrubber.line(str(body or error.message or ""), 300)
        what, ending = ("an HTML page", ".") if text.startswith("<") else ("a reply", f": {text}" if text else ".")
        fault = Fault.TRANSIENT if is_transient else Fault.FINAL
        return ApiError(
            f"HTTP {status} with {what} that is not Gemini's{ending}", _PROXY_HINT, fault=fault, code="NETWORK_ERROR"
        )

    full_message = str(body.get("message", ""))
    excerpt = settings.scrubber.line(full_message, 300)
    details = dicts_in(body.get("details"))
    reasons = {str(detail.get("reason")) for detail in details}
    if status in (401, 403) or "API_KEY_INVALID" in reasons:
        return _refused(status, excerpt, reasons, settings)
    if status in (402, 429):
        return _exhausted(status, full_message, excerpt, details, model_id)
    if status == 404:
        is_regional = settings.provider == "vertex" and settings.vertex_location != "global"
        return ApiError(
            f"Model {model_id} is not available: {excerpt}",
            f"It may not be served in {settings.vertex_location}: set ASK_GOOGLE_VERTEX_LOCATION=global."
            if is_regional
            else "Choose a current one with --model, ASK_GOOGLE_MODEL_FLASH or ASK_GOOGLE_MODEL_FLASH_LITE.",
            fault=Fault.MODEL_MISSING,
            code="MODEL_NOT_FOUND",
        )
    if status == 503:
        return ApiError(f"{model_id} is overloaded (503): {excerpt}", "Try again soon.", fault=Fault.OVERLOADED)
    if is_transient:
        return ApiError(f"Gemini failed ({status}): {excerpt}", "Try again.", fault=Fault.TRANSIENT)
    if body.get("status") == "FAILED_PRECONDITION":
        return ApiError(f"Gemini does not serve this region or account: {excerpt}", _REGION_HINT)
    hint = _THINKING_HINT if "thinking level" in excerpt.lower() else "Check the model id and the size of the context."
    return ApiError(f"Gemini rejected the request ({status}): {excerpt}", hint)


def dicts_in(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _refused(status: int, excerpt: str, reasons: set[str], settings: Settings) -> AuthError:
    if settings.provider == "vertex":
        return AuthError(
            f"Vertex AI refused the Application Default Credentials ({status}): {excerpt}",
            f"Enable Vertex AI in {settings.vertex_project}, and grant them roles/aiplatform.user.",
        )
    hint = f"Replace it with a key from {KEY_PAGE}."
    if "SERVICE_DISABLED" in reasons:
        hint = "Enable the Generative Language API in that key's project."
    elif status == 403:  # a restriction or a suspended project, which a new key may not cure
        hint = f"Check the key's restrictions and its project, or replace it, at {KEY_PAGE}."
    return AuthError(f"Google refused the key from {settings.api_key_origin} ({status}): {excerpt}", hint)


def is_unnamed_quota(message: str) -> bool:
    """Return whether a 429's message says that a quota is exceeded without naming it.

    An ordinary rate limit begins with the same words, and goes on with "Quota exceeded for metric: ...".
    """
    return "exceeded your current quota" in message and "for metric" not in message


def _exhausted(status: int, message: str, excerpt: str, details: list[dict[str, Any]], model_id: str) -> QuotaError:
    quotas = " ".join(str(v.get("quotaId")) for detail in details for v in dicts_in(detail.get("violations")))
    delays = (re.fullmatch(r"(\d+(?:\.\d+)?)s", str(detail.get("retryDelay"))) for detail in details)
    delay = next((float(match[1]) for match in delays if match), None)
    if "spend-based rate limit" in message.lower():
        return QuotaError(
            "The account has reached Google's spend-based rate limit, on what it spends in any ten minutes.",
            "Try again in a few minutes. It covers every model, and a higher usage tier raises it.",
            fault=Fault.RATE_LIMITED,
            retry_after_s=delay or _SPEND_RETRY_S,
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
    if re.search(r"\blimit: 0\b", message):
        return QuotaError(
            f"This key has no quota for {model_id}.",
            "Turn on billing for its project, or choose another model.",
            fault=Fault.MODEL_QUOTA,
            code="BILLING",
        )
    if "PerDay" in quotas:
        return QuotaError(
            f"The daily quota for {model_id} is used up.",
            "It resets at midnight Pacific time. Until then, choose another model, or raise the project's tier.",
            fault=Fault.MODEL_QUOTA,
        )
    if delay is not None or "PerMinute" in quotas:
        return QuotaError(
            f"The rate limit for {model_id} is reached.",
            f"Try again in {delay or 60:.0f} s, or ask fewer questions at once.",
            fault=Fault.RATE_LIMITED,
            retry_after_s=delay or 0,
        )
    # The refusal of a search has only a Help link, as others may, or it has no details at all.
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
