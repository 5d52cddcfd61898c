"""An answer in OpenAI's format, as one body or as the chunks of a stream."""

import time
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from ask_google.models import CitedAnswer, Usage
from ask_google.render import markdown
from ask_google.render.objects import answer_object
from ask_google.safety.scrubbing import first_few

_CHUNK_CHARS = 1000


class Completion:
    """A finished reply. The functions below it build one for each form that a reply can take.

    A *typed* reply is one for a program to parse: JSON, a tool call, or the refusal of either.
    """

    def __init__(self, answer: CitedAnswer, model: str, message: dict[str, Any], *, is_typed: bool = False) -> None:
        self._identity = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
        self._message: dict[str, Any] = {"role": "assistant", "content": None, "annotations": [], **message}
        self._usage = _usage_object(answer.usage)
        # A typed reply has no room for sources and warnings in its content, so they go in a field of ours.
        self._extra_fields = answer_details(answer) if is_typed else {}
        if "tool_calls" in message:
            self._finish_reason = "tool_calls"
        elif answer.cut_off and not is_typed:
            self._finish_reason = "length"
        else:
            self._finish_reason = "stop"

    def body(self) -> dict[str, Any]:
        """Return the reply to a request that did not ask for a stream."""
        return {
            **self._identity,
            "object": "chat.completion",
            "choices": [{"index": 0, "message": self._message, "finish_reason": self._finish_reason}],
            "usage": self._usage,
            **self._extra_fields,
        }

    def chunks(self, *, include_usage: bool) -> Iterator[dict[str, Any]]:
        """Yield the reply as the chunks of a stream."""
        header = {**self._identity, "object": "chat.completion.chunk"}
        for delta in self._deltas():
            yield {**header, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        last_choice = {"index": 0, "delta": {}, "finish_reason": self._finish_reason}
        yield {**header, "choices": [last_choice], **self._extra_fields}
        if include_usage:
            yield {**header, "choices": [], "usage": self._usage}

    def _deltas(self) -> Iterator[dict[str, Any]]:
        """Yield the pieces from which a client puts the message together."""
        if "refusal" in self._message:
            # pydantic-ai asks again if any content arrives apart from a refusal, so it goes in one piece.
            yield self._message
            return

        content = self._message["content"]
        if content is None:
            yield {"role": "assistant", "content": None}
        else:
            yield {"role": "assistant", "content": ""}
            for start in range(0, len(content), _CHUNK_CHARS):
                yield {"content": content[start : start + _CHUNK_CHARS]}
        yield {"annotations": self._message["annotations"]}
        for index, call in enumerate(self._message.get("tool_calls", ())):
            yield {"tool_calls": [{**call, "index": index}]}


def cited_text(answer: CitedAnswer, model: str) -> Completion:
    """Return a reply for a person to read, with the warnings, the cited answer and its sources."""
    return Completion(answer, model, _cited_message(answer))


def plain_text(answer: CitedAnswer, model: str) -> Completion:
    """Return a reply with nothing but the model's text, for a program that uses it as it is, say as a chat's title."""
    return Completion(answer, model, {"content": answer.text})


def json_text(answer: CitedAnswer, model: str, text: str) -> Completion:
    """Return a reply whose content is this JSON text."""
    return Completion(answer, model, {"content": text}, is_typed=True)


def tool_call(answer: CitedAnswer, model: str, name: str, arguments: str, *, with_text: bool) -> Completion:
    """Return a reply that calls a function.

    A client sends the reply's text back with the call's result, so wrong values can be corrected without a new search.
    """
    message = _cited_message(answer) if with_text else {}
    call = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": {"name": name, "arguments": arguments}}
    message["tool_calls"] = [call]
    return Completion(answer, model, message, is_typed=True)


def refusal(answer: CitedAnswer, model: str, missing_fields: Sequence[str], *, is_tool_call: bool) -> Completion:
    """Return a reply that names the required fields for which no value was found."""
    text = (
        f"No value was found for what the schema requires: {first_few(missing_fields)}. "
        "Let such a field be null to get the others."
    )
    # A client that wanted JSON would try to parse any content. One that wanted a call may keep only the content.
    content = text if is_tool_call else None
    return Completion(answer, model, {"refusal": text, "content": content}, is_typed=True)


def answer_details(answer: CitedAnswer) -> dict[str, Any]:
    """Return the extra field `ask_google`, which holds all that `--json` would print."""
    return {"ask_google": answer_object(answer)}


def _usage_object(usage: Usage) -> dict[str, int] | None:
    total_tokens = usage.input_tokens + usage.output_tokens
    if total_tokens == 0:
        return None
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "total_tokens": total_tokens}


def _cited_message(answer: CitedAnswer) -> dict[str, Any]:
    warnings = markdown.warning_lines([*answer.warnings, *markdown.masking_notice(answer)])
    return {"content": warnings + markdown.body(answer), "annotations": _annotations(answer, len(warnings))}


def _annotations(answer: CitedAnswer, text_offset: int) -> list[dict[str, Any]]:
    """Return a `url_citation` for each source of each citation, in content whose text begins at `text_offset`."""
    # A citation's positions are in the text without markers, so each moves past the markers that come before it.
    marker_positions = [marker.position for marker in answer.markers]
    marker_lengths = [len(marker.text) for marker in answer.markers]
    shift_by_marker_count = list(accumulate(marker_lengths, initial=text_offset))

    annotations = []
    for citation in answer.citations:
        passage = answer.text[citation.start : citation.end].rstrip()
        passage_end = citation.start + len(passage)
        # A marker at either edge of the passage stays outside it.
        markers_before_start = bisect_right(marker_positions, citation.start)
        markers_before_end = bisect_left(marker_positions, passage_end)
        span = {
            "start_index": citation.start + shift_by_marker_count[markers_before_start],
            "end_index": passage_end + shift_by_marker_count[markers_before_end],
        }
        for number in citation.sources:
            source = answer.sources[number - 1]
            if source.url:
                url_citation = {**span, "url": source.url, "title": source.title}
                annotations.append({"type": "url_citation", "url_citation": url_citation})
    return annotations
