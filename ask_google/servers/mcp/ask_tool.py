"""The `ask_google` tool. Every character here is billed to the calling agent, so each has to earn it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ask_google.answering.options import AskOptions
from ask_google.answering.values import checked
from ask_google.config.value_types import MODEL_NAME
from ask_google.errors import AuthError, InputError
from ask_google.models import CitedAnswer, Diagnostics, Listener
from ask_google.pipeline import Pipeline
from ask_google.render import markdown
from ask_google.servers.mcp.tools import NOTICE, Result, list_argument, switch_argument, text_argument, untrusted


class AskTool:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    async def call(self, name: str, arguments: Mapping[str, Any], listener: Listener) -> Result:
        question, query = text_argument(arguments, "question"), text_argument(arguments, "query")
        if question and query:
            raise InputError("Both question and query were given.", "query is an alias: give only question.")
        if not (text := question or query):
            limit = self._pipeline.settings.max_question_length
            raise InputError("question is required.", f"Give 1 to {limit} characters.")
        links = switch_argument(arguments, "links")
        links = self._pipeline.settings.mcp_links if links is None else links
        options = AskOptions(
            context=text_argument(arguments, "context"),
            # Only a tier: an agent does not get to pick a costlier model.
            model=checked("model", text_argument(arguments, "model"), MODEL_NAME),
            since=text_argument(arguments, "since"),
            sites=list_argument(arguments, "sites"),
        )
        answer = await self._ask(text, options, listener)
        if not links:
            answer = replace(answer, sources=tuple(replace(source, url=None) for source in answer.sources))
        answer = replace(answer, warnings=(*answer.warnings, *markdown.masking_notice(answer)))
        text = f"{markdown.warning_lines(answer.warnings)}{markdown.body(answer)}"
        footer = [markdown.summary_line(answer)] if links else answer.diagnostics.notes
        return Result("\n".join([untrusted(text), *footer]), _structured(answer, is_brief=not links))

    async def _ask(self, text: str, options: AskOptions, listener: Listener) -> CitedAnswer:
        try:
            return await self._pipeline.ask(text, options, listener)
        except AuthError as error:
            if not self._pipeline.lacks_api_key:
                raise
            message = f"{error.message} MCP clients often do not pass on a key that is set in the shell."
            raise AuthError(message, f"{error.hint} Then restart this server.") from error


def _structured(answer: CitedAnswer, *, is_brief: bool) -> dict[str, Any]:
    diagnostics = {} if is_brief else _diagnostics(answer.diagnostics)
    diagnostics |= {"notes": list(answer.diagnostics.notes)} if answer.diagnostics.notes else {}
    return {
        "notice": NOTICE,
        "grounding_status": answer.grounding_status,
        **({"warnings": list(answer.warnings)} if answer.warnings else {}),
        "answer": answer.cited_text,
        "sources": [{name: value for name, value in vars(source).items() if value} for source in answer.sources],
        "search_queries": list(answer.search_queries),
        **({"diagnostics": diagnostics} if diagnostics else {}),
    }


def _diagnostics(details: Diagnostics) -> dict[str, Any]:
    result = {name: getattr(details, name) for name in ("requested_model", "served_model", "attempts", "duration_ms")}
    if route := details.router:
        result["router"] = {"model": route.model, "decided_by": route.decided_by}
        if route.decided_by in ("model", "fallback"):
            result["router"]["duration_ms"] = route.duration_ms
        if route.decided_by == "fallback":
            result["router"]["reason"] = route.reason
    return result
