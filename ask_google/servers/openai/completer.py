"""Chooses the pipeline's calls for a chat request. Only a message from the user leads to a search."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from ask_google.answering.options import AskOptions
from ask_google.citations.links import without_escapes
from ask_google.errors import AskGoogleError, ExtractionError, InputError
from ask_google.fields.validation import remove_forbidden_nulls, validation_error
from ask_google.models import CitedAnswer
from ask_google.pipeline import Pipeline
from ask_google.render.objects import to_json
from ask_google.servers.openai import completion
from ask_google.servers.openai.chat_request import ReplyFormat
from ask_google.servers.openai.completion import Completion
from ask_google.servers.openai.conversation import Conversation
from ask_google.servers.openai.model_names import NO_SEARCH, ModelNames

_MAX_TOOL_ROUNDS = 3  # LangChain sends a call that fails its validators back thousands of times
_JSON_TRIES = 2
# A mention of JSON can turn off Gemini's search or its sources, so this one has none.
_PROSE_FIRST = "Write this answer as prose. A later step puts it into any format that was asked for."
_FORMAT_ANSWER = (
    "The context is a finished answer to the question. Give it as one JSON object, in the shape that was asked for. "
    "Take every value from that answer alone, with null for whatever it does not say."
)
_CORRECT_CALL = "If a tool result in the context finds fault with the values of a call, correct them."
_NOT_SEARCHED = "No sources: this replies to a tool result, so no search was made."


class Completer:
    def __init__(self, pipeline: Pipeline, models: ModelNames) -> None:
        self._pipeline = pipeline
        self._models = models

    async def complete(self, chat: Conversation, wanted: ReplyFormat, model_name: str | None) -> Completion:
        model = self._models.meaning(model_name)
        if wanted.tool_name and chat.tool_rounds >= _MAX_TOOL_ROUNDS:
            raise InputError(
                f"{wanted.tool_name} is still required after {chat.tool_rounds} calls for one question.",
                "Check the validators that reject it, or set tool_choice to auto.",
            )
        answer = await self._answer(chat, wanted, model)
        # A client may send the reply's model back, and a tool result's flash-lite was not its choice.
        name = (model or "auto") if chat.tool_exchange else self._models.for_reply(answer, model)
        if model == NO_SEARCH and not (wanted.is_strict or answer.evidence is not None):
            return completion.plain_text(answer, name)
        if not wanted.is_json:
            return completion.cited_text(answer, name)
        data = _json_data(answer, wanted)
        if wanted.is_strict and wanted.schema and (missing := remove_forbidden_nulls(data, wanted.schema)):
            return completion.refusal(answer, name, missing, is_tool_call=bool(wanted.tool_name))
        if wanted.tool_name:
            is_searched = model != NO_SEARCH and not chat.tool_exchange
            return completion.tool_call(answer, name, wanted.tool_name, to_json(data), with_text=is_searched)
        return completion.json_text(answer, name, to_json(data))

    async def _answer(self, chat: Conversation, wanted: ReplyFormat, model: str | None) -> CitedAnswer:
        purpose = wanted.tool_description and f"The answer will be used for this: {wanted.tool_description}"
        options = AskOptions(
            system=_lines(chat.system, purpose),
            earlier=chat.earlier,
            attachments=chat.attachments,
            context=chat.tool_exchange,
            schema=wanted.schema,
            allow_long=True,
        )
        if chat.tool_exchange and wanted.schema is not None:
            question = await self._pipeline.read_question(_lines(chat.question, _CORRECT_CALL), options)
            return await self._pipeline.extract(question, CitedAnswer(question=question.text, text=question.context))
        if chat.tool_exchange or model == NO_SEARCH:
            options["without_search"] = "json" if wanted.is_json else "chat"
            answer = await self._pipeline.ask(chat.question, options)
            return replace(answer, warnings=(_NOT_SEARCHED, *answer.warnings)) if chat.tool_exchange else answer
        if wanted.is_json and wanted.schema is None:
            return await self._search_then_format(chat, options, model)
        return await self._pipeline.ask(chat.question, options | {"model": model})

    async def _search_then_format(self, chat: Conversation, options: AskOptions, model: str | None) -> CitedAnswer:
        """For `json_object`, whose shape only the messages describe. As with a schema, the search is not repeated."""
        pipeline = self._pipeline
        pipeline.intake.require_support("schema")
        answer = await pipeline.ask(
            chat.question, options | {"model": model, "system": _lines(chat.system, _PROSE_FIRST)}
        )
        options = options | {
            "without_search": "json",
            "system": _lines(chat.system, _FORMAT_ANSWER),
            "context": without_escapes(answer.text),
            "attachments": None,
        }
        time_left_ms = pipeline.settings.timeout_ms - answer.diagnostics.duration_ms
        for _ in range(_JSON_TRIES):
            try:
                reply = await pipeline.ask(chat.question, options | {"timeout": max(time_left_ms, 1) / 1000})
            except AskGoogleError as error:
                raise ExtractionError(error.message, answer) from error
            answer = replace(answer, usage=answer.usage.plus(reply.usage))
            time_left_ms -= reply.diagnostics.duration_ms
            if isinstance(data := _parsed(reply.text), dict):
                return replace(answer, data=data, evidence={})
        raise ExtractionError("It is not a JSON object.", answer)


def _json_data(answer: CitedAnswer, wanted: ReplyFormat) -> Any:
    """A copy of the fields. A reply that had no search is only text so far, and nothing has validated it."""
    if answer.evidence is not None:
        return deepcopy(answer.data)
    if not isinstance(data := _parsed(answer.text), dict | list):
        raise ExtractionError("It is not a JSON object.", answer)
    if wanted.schema and (fault := validation_error(data, wanted.schema)):
        raise ExtractionError(fault, answer)
    return data


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return from_json(text, allow_inf_nan=False)
    return None


def _lines(*texts: str | None) -> str:
    return "\n".join(filter(None, texts))
