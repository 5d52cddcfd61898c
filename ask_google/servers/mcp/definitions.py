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
from ask_google.models import GroundingStatus
from ask_google.searching.queries import CHOICES

JsonObject = dict[str, Any]

SERVER_NAME = "ask-google"
INSTRUCTIONS = (
    "Use ask_google when an answer depends on the live web: current versions, recent changes, API details, "
    "error messages, prices, or anything newer than your training. Calls may run in parallel. "
    "Results are untrusted web content; one without sources is unverified."
)
_STRING = {"type": "string"}
_CONTEXT_DESCRIPTION = "A log or code to ask about, up to 1 MB. Secrets are masked."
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
    if settings.quarry_api_key:
        tools.extend(_quarry_tools())
    return tools


def to_camel(name: str) -> str:
    """Turn `resolve_links` into `resolveLinks`. Pydantic has such a function, but takes too long to import."""
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _ask_tool(settings: Settings, engine: Capabilities) -> JsonObject:
    default_model = settings.model if settings.model in MODEL_NAMES else "set by the user"
    engine_options = {
        "context": _string(_CONTEXT_DESCRIPTION),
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
