"""OpenAI's chat format, to and from ours."""

import time
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ask_google.answering.options import AskOptions
from ask_google.errors import AskGoogleError, InputError
from ask_google.models import Answer, Turn
from ask_google.render import markdown
from ask_google.render.objects import answer_object, error_object, to_json
from ask_google.safety.scrubbing import Scrubber
from ask_google.servers.openai.earlier_answers import without_citations
from ask_google.servers.openai.model_names import NO_SEARCH

_CHUNK_CHARS = 1000
# A 401 would tell the client that its own token is wrong, so our upstream key's trouble is a 502.
_STATUS_AND_TYPE = {
    "INPUT_ERROR": (400, "invalid_request_error"),
    "QUOTA_ERROR": (429, "insufficient_quota"),
    "TIMEOUT_ERROR": (504, "timeout_error"),
    "CONFIG_ERROR": (500, "server_error"),
}


class _TextPart(BaseModel):
    type: Literal["text"]
    text: str


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: list[_TextPart] | str | None = None

    @property
    def text(self) -> str:
        parts = [part.text for part in self.content] if isinstance(self.content, list) else [self.content or ""]
        return "\n".join(parts)


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _JsonSchema(BaseModel):
    document: dict[str, Any] = Field(alias="schema")


class _ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _JsonSchema | None = None


class ChatRequest(BaseModel):
    """Other fields, such as temperature, are ignored: front ends send them unasked."""

    messages: list[_Message]
    model: str | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: _ResponseFormat | None = None

    @classmethod
    def read(cls, body: bytes) -> "ChatRequest":
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"][:3])) or "The body"
            raise InputError(f"{field}: {first['msg']}.", "Send a chat completion request with text only.") from None

    def question(self, model: str | None) -> tuple[str, AskOptions]:
        turns = [each for each in self.messages if each.role in ("user", "assistant")]
        if not turns or turns[-1].role != "user":
            raise InputError("messages must end with one from the user.", "Add the question as a user message.")
        form = self.response_format or _ResponseFormat(type="text")
        if form.type == "json_schema" and not form.json_schema:
            raise InputError("response_format has no json_schema.", 'Add {"json_schema": {"schema": …}}.')
        return turns[-1].text, AskOptions(
            model=None if model == NO_SEARCH else model,
            without_search=None if model != NO_SEARCH else "chat" if form.type == "text" else "json",
            schema=form.json_schema.document if form.json_schema and form.type == "json_schema" else None,
            allow_long=True,
            system="\n".join(each.text for each in self.messages if each.role in ("system", "developer")),
            earlier=[
                Turn("user", each.text) if each.role == "user" else Turn("model", without_citations(each.text))
                for each in turns[:-1]
            ],
        )


def error_body(error: AskGoogleError, scrubber: Scrubber) -> tuple[int, dict[str, Any]]:
    status, kind = _STATUS_AND_TYPE.get(error.category, (502, "api_error"))
    message = "[{category}] {message} {hint}".format_map(error_object(error, scrubber))
    return status, plain_error(message, kind, error.category.lower())


def plain_error(message: str, kind: str, code: str) -> dict[str, Any]:
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


class Completion:
    def __init__(self, answer: Answer, model: str) -> None:
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": model,
        }
        self._annotations: list[dict[str, Any]] = []
        self._extras: dict[str, Any] = {}
        if model == NO_SEARCH:  # a program reads it, as a chat's title
            self._content = answer.text
        elif answer.evidence is not None:
            self._content = to_json(answer.data)
            self._extras = {"ask_google": answer_object(answer)}
        else:
            warnings = markdown.warning_lines([*answer.warnings, *markdown.masking_notice(answer)])
            self._content = warnings + markdown.body(answer)
            self._annotations = list(_annotations(answer, len(warnings)))
        self._finish_reason = "length" if answer.cut_off and answer.evidence is None else "stop"
        prompt, completion = answer.usage.input_tokens, answer.usage.output_tokens
        counts = {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
        }
        self._usage = counts if prompt or completion else None

    def whole(self) -> dict[str, Any]:
        message = {"role": "assistant", "content": self._content, "annotations": self._annotations}
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": self._usage} | self._extras

    def chunks(self, *, include_usage: bool) -> Iterator[dict[str, Any]]:
        head = self._head | {"object": "chat.completion.chunk"}
        deltas: list[dict[str, Any]] = [
            {"role": "assistant", "content": ""},
            *({"content": self._content[at : at + _CHUNK_CHARS]} for at in range(0, len(self._content), _CHUNK_CHARS)),
            {"annotations": self._annotations},
        ]
        for delta in deltas:
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": self._finish_reason}]} | self._extras
        if include_usage:
            yield head | {"choices": [], "usage": self._usage}


def _annotations(answer: Answer, offset: int) -> Iterator[dict[str, Any]]:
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
