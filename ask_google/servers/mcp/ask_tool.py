"""The `ask_google` tool. Every character here is billed to the calling agent, so each has to earn it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from mcp import types

from ask_google.answering.values import checked
from ask_google.client import Client
from ask_google.config.settings import MODEL_NAME, MODEL_NAMES
from ask_google.errors import InputError
from ask_google.models import Answer, GroundingStatus, Listener
from ask_google.render import markdown
from ask_google.servers.mcp.tools import NOTICE, READ_ONLY, Result, text_argument, text_property, untrusted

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


def _definition(client: Client) -> types.Tool:
    settings = client.settings
    default = settings.model if settings.model in MODEL_NAMES else "set by the user"
    options = {
        "context": text_property("A log or code to ask about, up to 1 MB. Secrets are masked."),
        "model": text_property(f"Default {default}. flash-lite for one fact, flash for research.", MODEL_NAMES),
        "since": text_property("Prefer pages since then: 7d, 2w or YYYY-MM-DD."),
    }
    properties = {
        "question": text_property(
            f"Required, up to {settings.max_question_length} characters. Self-contained; a URL in it is read."
        ),
        "query": text_property("Alias of question; give only one."),
        **{name: schema for name, schema in options.items() if name in client.capabilities.options},
    }
    return types.Tool(
        name="ask_google",
        description="Answer a question from the live web with Google Search. Returns Markdown in which [n] "
        "cites source n.",
        input_schema={"type": "object", "properties": properties},
        output_schema=_OUTPUT_SCHEMA,
        annotations=READ_ONLY,
    )


class AskTool:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.tools = [_definition(client)]

    async def call(self, name: str, arguments: Mapping[str, Any], listener: Listener) -> Result:
        question, query = text_argument(arguments, "question"), text_argument(arguments, "query")
        if question and query:
            raise InputError("Both question and query were given.", "query is an alias: give only question.")
        if not (text := question or query):
            limit = self._client.settings.max_question_length
            raise InputError("question is required.", f"Give 1 to {limit} characters.")
        answer = await self._client.ask(
            text,
            on_progress=listener,
            context=text_argument(arguments, "context"),
            # Only a tier: an agent does not get to pick a dearer model.
            model=checked("model", text_argument(arguments, "model"), MODEL_NAME),
            since=text_argument(arguments, "since"),
        )
        answer = replace(answer, warnings=(*answer.warnings, *markdown.masking_notice(answer)))
        text = f"{markdown.warning_lines(answer.warnings)}{markdown.body(answer)}"
        return Result(f"{untrusted(text)}\n{markdown.footer(answer)}", _structured(answer))


def _structured(answer: Answer) -> dict[str, Any]:
    diagnostics = dict(vars(answer.diagnostics))
    del diagnostics["model"]  # served_model says it more exactly
    if not answer.diagnostics.notes:
        del diagnostics["notes"]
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
