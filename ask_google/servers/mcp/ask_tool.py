"""The `ask_google` tool. The calling agent is billed for every character of a result, so results are kept short."""

from dataclasses import replace
from typing import Any

from ask_google.answering.options import AskOptions
from ask_google.answering.values import checked
from ask_google.config.value_types import MODEL_NAME
from ask_google.errors import InputError
from ask_google.models import CitedAnswer, Diagnostics, Listener, Route, Source
from ask_google.pipeline import Pipeline
from ask_google.render import markdown
from ask_google.servers.mcp.arguments import Arguments
from ask_google.servers.mcp.failures import explaining_missing_key
from ask_google.servers.mcp.results import UNTRUSTED_NOTICE, ToolResult, marked_untrusted


async def ask_google(pipeline: Pipeline, arguments: Arguments, listener: Listener) -> ToolResult:
    """Answer a question from the live web."""
    question = _read_question(arguments, pipeline.settings.max_question_length)
    with_links = arguments.switch("links")
    if with_links is None:
        with_links = pipeline.settings.mcp_links
    options = AskOptions(
        context=arguments.text("context"),
        # Only a tier is accepted, so that an agent cannot pick a costlier model by its id.
        model=checked("model", arguments.text("model"), MODEL_NAME),
        since=arguments.text("since"),
        sites=arguments.text_or_list("sites"),
    )

    with explaining_missing_key(pipeline):
        answer = await pipeline.ask(question, options, listener)

    answer = replace(answer, warnings=(*arguments.warnings, *answer.warnings, *markdown.masking_notice(answer)))
    if not with_links:
        answer = replace(answer, sources=tuple(replace(source, url=None) for source in answer.sources))
    return ToolResult(_text_form(answer, is_brief=not with_links), _structured_form(answer, is_brief=not with_links))


def _read_question(arguments: Arguments, max_length: int) -> str:
    question = arguments.text("question")
    alias = arguments.text("query")
    if question and alias:
        raise InputError("Both question and query were given.", "query is an alias: give only question.")
    text = question or alias
    if not text:
        raise InputError("question is required.", f"Give 1 to {max_length} characters.")
    return text


def _text_form(answer: CitedAnswer, *, is_brief: bool) -> str:
    lines = [marked_untrusted(markdown.warning_lines(answer.warnings) + markdown.body(answer))]
    if is_brief:
        lines.extend(answer.diagnostics.notes)
    else:
        lines.append(markdown.summary_line(answer))
    return "\n".join(lines)


def _structured_form(answer: CitedAnswer, *, is_brief: bool) -> dict[str, Any]:
    # A model reads the fields in this order, so whatever qualifies the answer comes before it.
    result: dict[str, Any] = {"notice": UNTRUSTED_NOTICE, "grounding_status": answer.grounding_status}
    if answer.warnings:
        result["warnings"] = list(answer.warnings)
    result["answer"] = answer.cited_text
    result["sources"] = [_source_object(source) for source in answer.sources]
    result["search_queries"] = list(answer.search_queries)

    diagnostics = {} if is_brief else _diagnostics_object(answer.diagnostics)
    if answer.diagnostics.notes:
        diagnostics["notes"] = list(answer.diagnostics.notes)
    if diagnostics:
        result["diagnostics"] = diagnostics
    return result


def _source_object(source: Source) -> dict[str, Any]:
    """Return the fields of a source that have a value."""
    return {name: value for name, value in vars(source).items() if value}


def _diagnostics_object(diagnostics: Diagnostics) -> dict[str, Any]:
    result: dict[str, Any] = {
        "requested_model": diagnostics.requested_model,
        "served_model": diagnostics.served_model,
        "attempts": diagnostics.attempts,
        "duration_ms": diagnostics.duration_ms,
    }
    if diagnostics.router:
        result["router"] = _route_object(diagnostics.router)
    return result


def _route_object(route: Route) -> dict[str, Any]:
    result: dict[str, Any] = {"model": route.model, "decided_by": route.decided_by}
    if route.decided_by in ("model", "fallback"):
        result["duration_ms"] = route.duration_ms
    if route.decided_by == "fallback":
        result["reason"] = route.reason
    return result
