"""An answer or an error in OpenAI's format, streamed or not."""

import time
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from ask_google.errors import AskGoogleError, ExtractionError
from ask_google.models import CitedAnswer
from ask_google.render import markdown
from ask_google.render.objects import answer_object, error_object
from ask_google.safety.scrubbing import Scrubber, first_few

_CHUNK_CHARS = 1000
# A 401 would tell the client that its own token is wrong, so our upstream key's trouble is a 502.
_STATUS_AND_TYPE = {
    "INPUT_ERROR": (400, "invalid_request_error"),
    "QUOTA_ERROR": (429, "insufficient_quota"),
    "TIMEOUT_ERROR": (504, "timeout_error"),
    "CONFIG_ERROR": (500, "server_error"),
}


def error_body(error: AskGoogleError, scrubber: Scrubber) -> tuple[int, dict[str, Any]]:
    status, kind = _STATUS_AND_TYPE.get(error.category, (502, "api_error"))
    message = "[{category}] {message} {hint}".format_map(error_object(error, scrubber))
    if isinstance(error, ExtractionError):
        # Some clients repeat any 5xx, whatever its headers say, and this search has been paid for.
        return 422, plain_error(message, kind, "extraction_failed") | _details(error.answer)
    return status, plain_error(message, kind, error.category.lower())


def plain_error(message: str, kind: str, code: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


class Completion:
    def __init__(self, answer: CitedAnswer, model: str, message: dict[str, Any], *, is_typed: bool = False) -> None:
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
        self._message: dict[str, Any] = {"role": "assistant", "content": None, "annotations": []} | message
        self._extras = _details(answer) if is_typed else {}
        is_cut_off = answer.cut_off and not is_typed
        self._finish_reason = "tool_calls" if "tool_calls" in message else "length" if is_cut_off else "stop"
        prompt, completion = answer.usage.input_tokens, answer.usage.output_tokens
        counts = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
        self._usage = counts if prompt or completion else None

    def body(self) -> dict[str, Any]:
        choice = {"index": 0, "message": self._message, "finish_reason": self._finish_reason}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": self._usage} | self._extras

    def chunks(self, *, include_usage: bool) -> Iterator[dict[str, Any]]:
        head = self._head | {"object": "chat.completion.chunk"}
        for delta in self._deltas():
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": self._finish_reason}]} | self._extras
        if include_usage:
            yield head | {"choices": [], "usage": self._usage}

    def _deltas(self) -> Iterator[dict[str, Any]]:
        message, content = self._message, self._message["content"]
        if "refusal" in message:  # pydantic-ai asks again if any content comes apart from it
            yield message
            return
        yield {"role": "assistant", "content": content and ""}
        for start in range(0, len(content or ""), _CHUNK_CHARS):
            yield {"content": content[start : start + _CHUNK_CHARS]}
        yield {"annotations": message["annotations"]}
        for index, call in enumerate(message.get("tool_calls", ())):
            yield {"tool_calls": [call | {"index": index}]}


def cited_text(answer: CitedAnswer, model: str) -> Completion:
    return Completion(answer, model, _cited_message(answer))


def plain_text(answer: CitedAnswer, model: str) -> Completion:
    """For a program to read, as it reads a chat's title."""
    return Completion(answer, model, {"content": answer.text})


def json_text(answer: CitedAnswer, model: str, text: str) -> Completion:
    return Completion(answer, model, {"content": text}, is_typed=True)


def tool_call(answer: CitedAnswer, model: str, name: str, arguments: str, *, with_text: bool) -> Completion:
    """The client sends the text back with the call, so that its values can be corrected without a new search."""
    function = {"name": name, "arguments": arguments}
    call = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
    message = (_cited_message(answer) if with_text else {}) | {"tool_calls": [call]}
    return Completion(answer, model, message, is_typed=True)


def refusal(answer: CitedAnswer, model: str, missing: Sequence[str], *, is_tool_call: bool) -> Completion:
    text = (
        f"No value was found for what the schema requires: {first_few(missing)}. "
        "Let such a field be null to get the others."
    )
    # A client that wanted JSON would parse any content. One that wanted a call may keep nothing else.
    return Completion(answer, model, {"refusal": text, "content": text if is_tool_call else None}, is_typed=True)


def _details(answer: CitedAnswer) -> dict[str, Any]:
    return {"ask_google": answer_object(answer)}


def _cited_message(answer: CitedAnswer) -> dict[str, Any]:
    warnings = markdown.warning_lines([*answer.warnings, *markdown.masking_notice(answer)])
    return {"content": warnings + markdown.body(answer), "annotations": list(_annotations(answer, len(warnings)))}


def _annotations(answer: CitedAnswer, offset: int) -> Iterator[dict[str, Any]]:
    """Each citation's span, moved past the warnings and the markers before it."""
    positions = [marker.position for marker in answer.markers]
    shifts = list(accumulate((len(marker.text) for marker in answer.markers), initial=offset))
    for citation in answer.citations:
        start = citation.start
        end = start + len(answer.text[start : citation.end].rstrip())
        span = {
            "start_index": start + shifts[bisect_right(positions, start)],
            "end_index": end + shifts[bisect_left(positions, end)],
        }
        for source in (answer.sources[number - 1] for number in citation.sources):
            if source.url:
                yield {
                    "type": "url_citation",
                    "url_citation": span | {"url": source.url, "title": source.title},
                }
