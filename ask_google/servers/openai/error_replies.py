"""Failures in OpenAI's format, each with its HTTP status."""

from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

from ask_google.errors import ExtractionError, as_known_error
from ask_google.render.objects import error_object
from ask_google.safety.scrubbing import Scrubber
from ask_google.servers.openai.completion import answer_details

_STATUS_AND_TYPE_BY_CATEGORY = {
    "INPUT_ERROR": (400, "invalid_request_error"),
    "QUOTA_ERROR": (429, "insufficient_quota"),
    "TIMEOUT_ERROR": (504, "timeout_error"),
    "CONFIG_ERROR": (500, "server_error"),
}
# This includes trouble with our Gemini key, because a 401 would tell the client that its own token is wrong.
_UPSTREAM_STATUS_AND_TYPE = (502, "api_error")


class ErrorReply(NamedTuple):
    status: int
    body: dict[str, Any]


def reply_to_failure(failure: Exception, scrubber: Scrubber) -> ErrorReply:
    """Return the reply to a request that could not be answered."""
    error = as_known_error(failure)
    status, error_type = _STATUS_AND_TYPE_BY_CATEGORY.get(error.category, _UPSTREAM_STATUS_AND_TYPE)
    message = "[{category}] {message} {hint}".format_map(error_object(error, scrubber))
    if isinstance(error, ExtractionError):
        # Some clients repeat any 5xx, whatever its headers say, and this search has been paid for.
        return ErrorReply(422, _error_body(message, error_type, "extraction_failed") | answer_details(error.answer))
    return ErrorReply(status, _error_body(message, error_type, error.category.lower()))


def reply_to_http_error(error: HTTPException) -> ErrorReply:
    """Return the reply to a request that was refused for its token, its path or its size."""
    code = "invalid_api_key" if error.status_code == 401 else f"http_{error.status_code}"
    return ErrorReply(error.status_code, _error_body(error.detail, "invalid_request_error", code))


def _error_body(message: str, error_type: str, code: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": error_type, "param": None, "code": code}}
