"""Sends a call again without the optional fields that an endpoint rejects. A 400 is not billed."""

import re
from collections.abc import Awaitable, Callable

from ask_google.engines.gemini.calls import Call
from ask_google.engines.gemini.failures import unexplained_rejection
from ask_google.engines.protocol import Draft
from ask_google.errors import AskGoogleError

_STORE_WARNING = "The endpoint refused `store: false`, so this went without it, and Google may log it for 55 days."
_SINCE_HINT = "The time filter may be the cause: try without --since (`since` in Python and MCP)."
_STORE = r"(?<![\w/-])store(?![\w/-])"
_QUOTED_STORE = r"[\"'`]store\\*[\"'`]"
_ECHOED_STORE = re.compile(_QUOTED_STORE + r": ?[Ff]alse")


class Fallbacks:
    """Remembers a field as rejected once a call has been accepted without it."""

    def __init__(self) -> None:
        self._rejected: set[tuple[object, ...]] = set()

    async def run(self, send: Callable[[Call], Awaitable[None]], call: Call, draft: Draft) -> None:
        # `store` depends on the endpoint alone. Tool calls may fail for one model, or only in a follow-up.
        scopes = {"store": ("store",), "tool_config": ("tool_config", call.model_id, len(call.messages) > 1)}
        left_out = {name for name, scope in scopes.items() if scope in self._rejected}
        while True:
            attempt = call._replace(config={name: value for name, value in call.config.items() if name not in left_out})
            try:
                return await send(attempt)
            except AskGoogleError as error:
                suspect = _suspect_field(error, attempt)
                if not suspect:
                    if _has_time_filter(call) and unexplained_rejection(error) is not None:
                        error.hint = f"{_SINCE_HINT} {error.hint}"
                    raise
                left_out.add(suspect)
            finally:
                if draft.progress:
                    self._rejected.update(scopes[name] for name in left_out)
                    draft.warnings += [_STORE_WARNING] if "store" in left_out else []


def _has_time_filter(call: Call) -> bool:
    tools = call.config.get("tools", ())
    return any("time_range_filter" in tool.get("google_search", {}) for tool in tools)


def _suspect_field(error: AskGoogleError, call: Call) -> str | None:
    if (body := unexplained_rejection(error)) is None:
        return None
    if "store" in call.config and _names_store(body, call):
        return "store"
    return "tool_config" if "tool_config" in call.config else None


def _names_store(body: str, call: Call) -> bool:
    """A gateway may repeat the whole request in its error, and that must not cost the user their privacy."""
    texts = [call.config.get("system_instruction") or "", *(message.text for message in call.messages)]
    name = _QUOTED_STORE if any("store" in text for text in texts) else _STORE
    return bool(re.search(name, _ECHOED_STORE.sub("", body)))
