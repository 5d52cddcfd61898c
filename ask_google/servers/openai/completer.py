"""Chooses the pipeline's calls that answer a chat request. Only a message from the user leads to a search."""

import json
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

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
from ask_google.servers.openai.conversation import Conversation, join_texts
from ask_google.servers.openai.model_names import NO_SEARCH, ModelNames

# Without a limit, LangChain sends a call that fails its validators back thousands of times.
_MAX_TOOL_ROUNDS = 3
_FORMATTING_TRIES = 2
_SHORTEST_TIMEOUT_MS = 1
# Unlike Python's own parser, Pydantic's refuses lone surrogates and very deep nesting, which no reply could carry.
_JSON_PARSER: TypeAdapter[Any] = TypeAdapter(Any)

# A mention of JSON can turn off Gemini's search or its sources, so this instruction avoids the word.
_PROSE_INSTRUCTION = "Write this answer as prose. A later step puts it into any format that was asked for."
_FORMATTING_INSTRUCTION = (
    "The context is a finished answer to the question. Give it as one JSON object, in the shape that was asked for. "
    "Take every value from that answer alone, with null for whatever it does not say."
)
_CORRECTION_INSTRUCTION = "If a tool result in the context finds fault with the values of a call, correct them."
_NOT_SEARCHED_WARNING = "No sources: this replies to a tool result, so no search was made."


class Completer:
    """Answers a conversation in the form that its request asks for."""

    def __init__(self, pipeline: Pipeline, model_names: ModelNames) -> None:
        self._pipeline = pipeline
        self._model_names = model_names

    async def complete(self, chat: Conversation, reply_format: ReplyFormat, requested_name: str | None) -> Completion:
        """Return the reply to a conversation. `requested_name` is the request's `model`."""
        model = self._model_names.resolve(requested_name)
        if reply_format.tool_name and chat.tool_rounds >= _MAX_TOOL_ROUNDS:
            raise InputError(
                f"{reply_format.tool_name} is still required after {chat.tool_rounds} calls for one question.",
                "Check the validators that reject it, or set tool_choice to auto.",
            )

        answer = await self._answer(chat, reply_format, model)

        if chat.tool_exchange:
            # A client may send the reply's model back, and it never chose the small one that reads a tool result.
            model_name = model or "auto"
        else:
            model_name = self._model_names.name_for_reply(answer, model)

        # Without a search there is nothing to cite, so the model's text is passed on unless it has to be checked.
        has_fields = answer.evidence is not None
        if model == NO_SEARCH and not reply_format.is_strict and not has_fields:
            return completion.plain_text(answer, model_name)
        if not reply_format.is_json:
            return completion.cited_text(answer, model_name)
        has_searched = model != NO_SEARCH and not chat.tool_exchange
        return _typed_completion(answer, model_name, reply_format, has_searched=has_searched)

    async def _answer(self, chat: Conversation, reply_format: ReplyFormat, model: str | None) -> CitedAnswer:
        """Get the answer in one of four ways, of which only the last two search."""
        system = chat.system
        if reply_format.tool_description:
            system = _join_lines(system, f"The answer will be used for this: {reply_format.tool_description}")
        options = AskOptions(
            system=system,
            earlier=chat.earlier,
            attachments=chat.attachments,
            context=chat.tool_exchange,
            schema=reply_format.schema,
            allow_long=True,
        )

        if chat.tool_exchange and reply_format.schema is not None:
            return await self._correct_fields(chat, options)
        if chat.tool_exchange or model == NO_SEARCH:
            return await self._answer_without_search(chat, options, as_json=reply_format.is_json)
        if reply_format.is_json and reply_format.schema is None:
            return await self._search_then_format(chat, options, model)
        return await self._pipeline.ask(chat.question, options | {"model": model})

    async def _correct_fields(self, chat: Conversation, options: AskOptions) -> CitedAnswer:
        """Read the fields again from our earlier reply and the tool's complaint about it, with no new search."""
        question = await self._pipeline.read_question(_join_lines(chat.question, _CORRECTION_INSTRUCTION), options)
        earlier_reply = CitedAnswer(question=question.text, text=question.context)
        return await self._pipeline.extract(question, earlier_reply)

    async def _answer_without_search(self, chat: Conversation, options: AskOptions, *, as_json: bool) -> CitedAnswer:
        answer = await self._pipeline.ask(chat.question, options | {"without_search": "json" if as_json else "chat"})
        if chat.tool_exchange:
            return replace(answer, warnings=(_NOT_SEARCHED_WARNING, *answer.warnings))
        return answer

    async def _search_then_format(self, chat: Conversation, options: AskOptions, model: str | None) -> CitedAnswer:
        """Answer a `json_object` request, whose shape only the messages describe. The search is never repeated."""
        self._pipeline.intake.require_support("schema")
        search_options = options | {"model": model, "system": _join_lines(chat.system, _PROSE_INSTRUCTION)}
        answer = await self._pipeline.ask(chat.question, search_options)

        formatting_options = options | {
            "without_search": "json",
            "system": _join_lines(chat.system, _FORMATTING_INSTRUCTION),
            "context": without_escapes(answer.text),
            "attachments": None,
        }
        time_left_ms = self._pipeline.settings.timeout_ms - answer.diagnostics.duration_ms
        for _ in range(_FORMATTING_TRIES):
            timeout_s = max(time_left_ms, _SHORTEST_TIMEOUT_MS) / 1000
            try:
                formatted = await self._pipeline.ask(chat.question, formatting_options | {"timeout": timeout_s})
            except AskGoogleError as error:
                raise ExtractionError(error.message, answer) from error
            answer = replace(answer, usage=answer.usage.plus(formatted.usage))
            time_left_ms -= formatted.diagnostics.duration_ms
            data = _parse_json_or_none(formatted.text)
            if isinstance(data, dict):
                return replace(answer, data=data, evidence={})
        raise ExtractionError("It is not a JSON object.", answer)


def _typed_completion(
    answer: CitedAnswer, model_name: str, reply_format: ReplyFormat, *, has_searched: bool
) -> Completion:
    """Return the answer's fields as JSON text or as a tool call, or a refusal if a required one was not found."""
    data = _copy_of_fields(answer, reply_format)
    if reply_format.is_strict and reply_format.schema:
        missing_fields = remove_forbidden_nulls(data, reply_format.schema)
        if missing_fields:
            return completion.refusal(answer, model_name, missing_fields, is_tool_call=bool(reply_format.tool_name))
    if reply_format.tool_name:
        return completion.tool_call(answer, model_name, reply_format.tool_name, to_json(data), with_text=has_searched)
    return completion.json_text(answer, model_name, to_json(data))


def _copy_of_fields(answer: CitedAnswer, reply_format: ReplyFormat) -> Any:
    """Return the answer's valid JSON value, which the caller may change, or raise ExtractionError if it has none."""
    if answer.evidence is not None:
        return deepcopy(answer.data)
    # A reply that had no search is only text so far, and nothing has validated it.
    data = _parse_json_or_none(answer.text)
    if not isinstance(data, dict | list):
        raise ExtractionError("It is not a JSON object.", answer)
    if reply_format.schema:
        fault = validation_error(data, reply_format.schema)
        if fault:
            raise ExtractionError(fault, answer)
    return data


def _parse_json_or_none(text: str) -> Any:
    try:
        data = _JSON_PARSER.validate_json(text)
        # The parser takes NaN and Infinity, which are not JSON. Writing them strictly raises an error.
        json.dumps(data, allow_nan=False)
    except ValueError:
        return None
    return data


def _join_lines(*texts: str) -> str:
    return join_texts("\n", texts)
