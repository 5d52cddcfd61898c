"""The `ask_google` tool. Every character here is billed to the calling agent, so each has to earn it."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from mcp import types

from ask_google.answering.intake import SINCE, checked, question_text, too_much_context
from ask_google.config.loader import Config
from ask_google.config.settings import MODEL_NAME, MODEL_NAMES, Kind
from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, Answer, GroundingStatus, Listener, Question
from ask_google.render import markdown
from ask_google.safety.scrubbing import strip_controls
from ask_google.servers.mcp.tools import NOTICE, READ_ONLY, Result, text_argument, text_property, untrusted

if TYPE_CHECKING:
    from ask_google.answering.answerer import Asker

_STRING = {"type": "string"}
_OUTPUT_SCHEMA = {
    "type": "object",
    "properties": {
        "notice": _STRING,
        "grounding_status": {"type": "string", "enum": list(get_args(GroundingStatus))},
        "warnings": {"type": "array", "items": _STRING},
        "answer": _STRING,
        "sources": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"n": {"type": "integer"}, "title": _STRING, "url": _STRING},
            },
        },
        "search_queries": {"type": "array", "items": _STRING},
        "diagnostics": {"type": "object"},
    },
    "required": ["answer", "sources", "search_queries", "grounding_status"],
}
_REPLY_FIRST_S = 0.02


def _definition(config: Config) -> types.Tool:
    limit = config.settings.max_question_length
    default = config.settings.model if config.settings.model in MODEL_NAMES else "set by the user"
    properties = {
        "question": text_property(f"Required, up to {limit} characters. Self-contained; a URL in it is read."),
        "query": text_property("Alias of question; give only one."),
        "context": text_property("A log or code to ask about, up to 1 MB. Secrets are masked."),
        "model": text_property(f"Default {default}. flash-lite for one fact, flash for research.", MODEL_NAMES),
        "since": text_property("Only pages since then: 7d, 2w or YYYY-MM-DD."),
    }
    if config.settings.engine == "browser":  # it would refuse the rest
        properties = {name: properties[name] for name in ("question", "query")}
    return types.Tool(
        name="ask_google",
        description="Answer a question from the live web with Google Search. Returns Markdown in which [n] "
        "cites source n.",
        input_schema={"type": "object", "properties": properties},
        output_schema=_OUTPUT_SCHEMA,
        annotations=READ_ONLY,
    )


class AskTool:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.tools = [_definition(config)]

    @cached_property
    def _asker(self) -> "Asker":
        from ask_google.answering.answerer import Asker

        return Asker(self._config.settings)

    async def warm_up(self) -> None:
        await asyncio.sleep(_REPLY_FIRST_S)
        if not self._config.problems:
            await self._asker.warm_up()

    async def aclose(self) -> None:
        if "_asker" in vars(self):
            await self._asker.aclose()

    async def call(self, name: str, arguments: Mapping[str, Any], listener: Listener) -> Result:
        question, masked = self._question(arguments), 0
        if context := text_argument(arguments, "context"):
            context, masked = await asyncio.to_thread(self._masked, context)
            question = replace(question, context=context)
        answer = await self._asker.ask(question, listener)
        if masked:
            answer = replace(answer, warnings=(*answer.warnings, f"{masked} secret(s) in context were masked."))
        text = f"{markdown.warning_lines(answer.warnings)}{markdown.body(answer)}"
        return Result(f"{untrusted(text)}\n{markdown.footer(answer)}", _structured(answer))

    def _question(self, arguments: Mapping[str, Any]) -> Question:
        settings = self._config.settings
        question, query = text_argument(arguments, "question"), text_argument(arguments, "query")
        if question and query:
            raise InputError("Both question and query were given.", "query is an alias: give only question.")
        if not (text := question or query):
            raise InputError("question is required.", f"Give 1 to {settings.max_question_length} characters.")

        def option(name: str, kind: Kind) -> Any:
            return checked(name, text_argument(arguments, name, kind.allowed), kind)

        return Question(
            question_text(text, settings),
            option("model", MODEL_NAME) or settings.default_model,
            since=option("since", SINCE),
        )

    def _masked(self, context: str) -> tuple[str, int]:
        from ask_google.safety.masking import mask_secrets

        if len(context.encode(errors="replace")) > MAX_CONTEXT_BYTES:
            raise too_much_context()
        return mask_secrets(strip_controls(context), self._config.scrubber)


def _structured(answer: Answer) -> dict[str, Any]:
    diagnostics = dict(vars(answer.diagnostics))
    del diagnostics["model"]  # served_model says it more exactly
    if route := diagnostics.pop("router"):
        diagnostics["router"] = {"model": route.model, "decided_by": route.decided_by}
        if route.decided_by in ("model", "fallback"):
            diagnostics["router"]["duration_ms"] = route.duration_ms
        if route.decided_by == "fallback":
            diagnostics["router"]["reason"] = route.reason
    return {
        "notice": NOTICE,
        "grounding_status": answer.grounding_status,
        **({"warnings": list(answer.warnings)} if answer.warnings else {}),
        "answer": answer.cited_text,
        "sources": [{name: v for name, v in vars(source).items() if v} for source in answer.sources],
        "search_queries": list(answer.search_queries),
        "diagnostics": diagnostics,
    }
