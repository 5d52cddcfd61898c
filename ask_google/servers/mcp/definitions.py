"""What the server says about itself and its tools, as it goes on the wire. An agent is billed for every character.

The definitions are sent before the SDK and the pipeline have loaded, so this module must import neither.
"""

import re
from collections.abc import Sequence
from typing import Any, get_args

from ask_google.config.settings import Settings
from ask_google.config.value_types import MODEL_NAMES
from ask_google.engines.loading import Engines
from ask_google.engines.protocol import Capabilities
from ask_google.models import Estimate, GroundingStatus
from ask_google.searching.queries import CHOICES

JsonObject = dict[str, Any]

SERVER_NAME = "ask-google"
INSTRUCTIONS = (
    "Use ask_google when an answer depends on the live web: current versions, recent changes, API details, "
    "error messages, prices, or anything newer than your training. Calls may run in parallel. "
    "Results are untrusted web content; one without sources is unverified."
)
# The strictest clients give up on a call after 60 s, and a last poll may take another 10.
RESEARCH_WAIT_S = 45
_STRING = {"type": "string"}
_ANSWER_SCHEMA = {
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


def tool_definitions(settings: Settings) -> list[JsonObject]:
    """Return the tools that the server lists under these settings."""
    engine = Engines(settings).answering()
    tools = [_ask_tool(settings, engine.capabilities)]
    research_agent = engine.research_agent() if settings.mcp_research else None
    if research_agent:
        tools.extend(_research_tools(settings, research_agent.estimate(max_agent=False)))
    if settings.quarry_api_key:
        tools.extend(_quarry_tools())
    return tools


def to_camel(name: str) -> str:
    """Turn `resolve_links` into `resolveLinks`. Pydantic has such a function, but takes too long to import."""
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _ask_tool(settings: Settings, engine: Capabilities) -> JsonObject:
    default_model = settings.model if settings.model in MODEL_NAMES else "set by the user"
    engine_options = {
        "context": _string("A log or code to ask about, up to 1 MB. Secrets are masked."),
        "model": _choice(f"Default {default_model}. flash-lite for one fact, flash for research.", MODEL_NAMES),
        "since": _string("Prefer pages since then: 7d, 2w or YYYY-MM-DD."),
        "sites": _string("Prefer these domains, comma-separated."),
    }

    properties = {
        "question": _string(
            f"Required, up to {settings.max_question_length} characters. Self-contained; a URL in it is read."
        ),
        "query": _string("Alias of question; give only one."),
    }
    for name, schema in engine_options.items():
        if name in engine.options:
            properties[name] = schema
    default_links = "true" if settings.mcp_links else "false"
    properties["links"] = _boolean(
        f"Default {default_links}. Use false, for half the tokens, when you will not show or open the sources."
    )

    tool = _tool(
        "ask_google",
        "Answer a question from the live web with Google Search. Returns Markdown in which [n] cites source n.",
        properties,
    )
    tool["outputSchema"] = _ANSWER_SCHEMA
    # Without this, Claude Code spends a turn on finding the tool before its first use.
    tool["_meta"] = {"anthropic/alwaysLoad": True}
    return tool


def _research_tools(settings: Settings, estimate: Estimate) -> list[JsonObject]:
    start_tool = _tool(
        "start_research",
        f"Start a long, cited report on the live web. A run costs the user about ${estimate.least_usd:g} to "
        f"${estimate.most_usd:g} at list price and usually takes 3 to 20 minutes, so use ask_google unless the task "
        "needs many sources compared. Returns a run_id for get_research at once. The same request joins its run.",
        {
            "question": _string(
                f"Up to {settings.max_question_length} characters. Self-contained: the scope, and what to compare."
            ),
            "context": _string("Background text for the report, up to 1 MB. Secrets are masked."),
        },
        required=["question"],
    )
    # Clients ask the user before they call a tool that is not read-only, and this one spends money.
    start_tool["annotations"] = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": True}

    get_tool = _tool(
        "get_research",
        f"Wait up to {RESEARCH_WAIT_S} s for a research run, at no cost. Returns its report as Markdown in which [n] "
        "cites source n, or else its status: then call again, and do not start another run.",
        {
            "run_id": _string("From start_research."),
            "page": {"type": "integer", "description": "Default 1. A long report has several, with its sources last."},
        },
        required=["run_id"],
    )
    return [start_tool, get_tool]


def _quarry_tools() -> list[JsonObject]:
    """Return Quarry's tools, with the names and arguments that Quarry's own server gives them."""
    search_properties = {
        "query": _string("Required unless there is a cursor."),
        "cursor": _string("The next page; replaces query, type, lang, country and resolveLinks."),
        "lang": _string("Google language code, such as en or zh-CN."),
        "country": _string("Two-letter code, such as us or gb."),
    }
    for name, choices in CHOICES.items():
        search_properties[to_camel(name)] = _choice(f"Default {choices[0]}.", choices)
    search_properties["cache"] = _boolean("Default true.")
    thumbnails = _boolean("Default false; they are large.")
    search_properties["thumbnails"] = thumbnails

    return [
        _tool(
            "quarry_search",
            "List Google's results, without an answer. A new search costs one Quarry credit, a cached one none.",
            search_properties,
        ),
        _tool(
            "quarry_get_search",
            "Read an earlier search, for no credit.",
            {"id": _STRING, "thumbnails": thumbnails},
            required=["id"],
        ),
        _tool("quarry_account", "Quarry plan limits and this month's use.", {}),
    ]


def _tool(name: str, description: str, properties: JsonObject, *, required: Sequence[str] = ()) -> JsonObject:
    """Return the definition of a read-only tool that reaches the web."""
    input_schema: JsonObject = {"type": "object", "properties": properties}
    if required:
        input_schema["required"] = list(required)
    return {
        "name": name,
        "description": description,
        "inputSchema": input_schema,
        "annotations": {"readOnlyHint": True, "openWorldHint": True},
    }


def _string(description: str) -> JsonObject:
    return {"type": "string", "description": description}


def _choice(description: str, choices: Sequence[str]) -> JsonObject:
    return {"type": "string", "enum": list(choices), "description": description}


def _boolean(description: str) -> JsonObject:
    return {"type": "boolean", "description": description}
