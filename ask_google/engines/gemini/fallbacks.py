"""Sends a call again without an optional field that the endpoint has rejected.

An answer can do without two fields of its config: `store`, which turns Google's logging off, and `tool_config`, which
asks for the model's tool calls. A gateway or a model may reject either with a 400. Google does not bill a 400, so
trying again without the field is free.
"""

import re
from collections.abc import Awaitable, Callable, Hashable

from ask_google.engines.gemini.calls import Call
from ask_google.engines.gemini.failures import unexplained_rejection
from ask_google.engines.protocol import Draft
from ask_google.errors import AskGoogleError

_OPTIONAL_FIELDS = ("store", "tool_config")
_STORE_WARNING = "The endpoint refused `store: false`, so this went without it, and Google may log it for 55 days."
_SINCE_HINT = "The time filter may be the cause: try without --since (`since` in Python and MCP)."

# This matches the word by itself, as in "unknown field store", but not in "restore", "no-store" or "/store/".
_STORE_AS_WORD = r"(?<![\w/-])store(?![\w/-])"
# This matches the word in any kind of quotes, which may be escaped: "store", 'store', `store` or \"store\".
_STORE_IN_QUOTES = r"[\"'`]store\\*[\"'`]"
# This matches the field with its value, as in a copy of our request: "store": false
_ECHOED_STORE = re.compile(_STORE_IN_QUOTES + r": ?[Ff]alse")


class Fallbacks:
    """Leaves rejected fields out of calls. A field counts as rejected once a call has been accepted without it."""

    def __init__(self) -> None:
        self._rejections: set[Hashable] = set()

    async def run(self, send: Callable[[Call], Awaitable[None]], call: Call, draft: Draft) -> None:
        """Send the call, and send it again with one field fewer for as long as a field may be why it is rejected."""
        omitted_fields = {field for field in _OPTIONAL_FIELDS if _rejection_key(field, call) in self._rejections}
        try:
            while True:
                reduced_call = _without_fields(call, omitted_fields)
                try:
                    await send(reduced_call)
                    return
                except AskGoogleError as error:
                    suspect_field = _suspect_field(error, reduced_call)
                    if suspect_field is None:
                        _add_time_filter_hint(error, call)
                        raise
                    omitted_fields.add(suspect_field)
        finally:
            # Any progress shows that the call was accepted, even if its reply then failed or was cancelled.
            if draft.progress:
                self._rejections.update(_rejection_key(field, call) for field in omitted_fields)
                if "store" in omitted_fields:
                    draft.warnings.append(_STORE_WARNING)


def _rejection_key(field: str, call: Call) -> Hashable:
    """Return a key that is the same for all the calls in which the endpoint would treat this field alike."""
    # Whether `store` is accepted depends on the endpoint alone.
    if field == "store":
        return field
    # Tool calls may be rejected for one model only, or only in a follow-up.
    is_follow_up = len(call.messages) > 1
    return (field, call.model_id, is_follow_up)


def _without_fields(call: Call, fields: set[str]) -> Call:
    config = {name: value for name, value in call.config.items() if name not in fields}
    return call._replace(config=config)


def _suspect_field(error: AskGoogleError, call: Call) -> str | None:
    """Return the optional field that may have caused the error, or None if leaving one out would not help."""
    error_body = unexplained_rejection(error)
    if error_body is None:
        return None
    # Leaving `store` out costs the user privacy, so the error must name it. A mere guess is enough for `tool_config`.
    if "store" in call.config and _blames_store(error_body, call):
        return "store"
    if "tool_config" in call.config:
        return "tool_config"
    return None


def _blames_store(error_body: str, call: Call) -> bool:
    """Return whether an error names the `store` field, other than by repeating the request, as a gateway may."""
    error_body = _ECHOED_STORE.sub("", error_body)
    prompt_texts = [call.system_instruction, *(message.text for message in call.messages)]
    # If the prompt has the word, as in "Where is the nearest store?", a bare mention may be a copy of the prompt.
    if any("store" in text for text in prompt_texts):
        return re.search(_STORE_IN_QUOTES, error_body) is not None
    return re.search(_STORE_AS_WORD, error_body) is not None


def _add_time_filter_hint(error: AskGoogleError, call: Call) -> None:
    """Say so if the time filter may be why a call was rejected. The user asked for it, so it is never left out."""
    if "time_range_filter" in call.search_options and unexplained_rejection(error) is not None:
        error.hint = f"{_SINCE_HINT} {error.hint}"
