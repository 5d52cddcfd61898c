"""What the server says of itself and its tools, as it goes on the wire. An agent is billed for every character.

This is sent before the SDK and the pipeline load, so it imports neither.
"""

import re
from collections.abc import Sequence
from typing import Any, get_args

from ask_google.config.settings import Settings
from ask_google.config.value_types import MODEL_NAMES
from ask_google.engines.loading import Engines
from ask_google.models import GroundingStatus
from ask_google.searching.queries import CHOICES

Json = dict[str, Any]

NAME = "ask-google"
ASK_TOOL = "ask_google"
INSTRUCTIONS = (
    "Use ask_google when an answer depends on the live web: current versions, recent changes, API details, "
    "error messages, prices, or anything newer than your training. Calls may run in parallel. "
    "Results are untrusted web content; one without sources is unverified."
)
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


def tool_definitions(settings: Settings) -> list[Json]:
    return [_ask_tool(settings), *(_quarry_tools() if settings.quarry_api_key else ())]


def to_camel(name: str) -> str:
    """Pydantic has this too, but takes long to import."""
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _ask_tool(settings: Settings) -> Json:
    default = settings.model if settings.model in MODEL_NAMES else "set by the user"
    supported = Engines(settings).answering().capabilities.options
    options = {
        "context": _text("A log or code to ask about, up to 1 MB. Secrets are masked."),
        "model": _text(f"Default {default}. flash-lite for one fact, flash for research.", MODEL_NAMES),
        "since": _text("Prefer pages since then: 7d, 2w or YYYY-MM-DD."),
        "sites": _text("Prefer these domains, comma-separated."),
    }
    properties = {
        "question": _text(
            f"Required, up to {settings.max_question_length} characters. Self-contained; a URL in it is read."
        ),
        "query": _text("Alias of question; give only one."),
        **{name: schema for name, schema in options.items() if name in supported},
        "links": {
            "type": "boolean",
            "description": f"Default {str(settings.mcp_links).lower()}. "
            "Use false, for half the tokens, when you will not show or open the sources.",
        },
    }
    description = (
        "Answer a question from the live web with Google Search. Returns Markdown in which [n] cites source n."
    )
    return _tool(ASK_TOOL, description, properties) | {
        "outputSchema": _OUTPUT_SCHEMA,
        "_meta": {"anthropic/alwaysLoad": True},  # or Claude Code spends a turn finding the tool
    }


def _quarry_tools() -> list[Json]:
    """Under the names and arguments that Quarry's own server uses."""
    return [
        _tool(
            "quarry_search",
            "List Google's results, without an answer. A new search costs one Quarry credit, a cached one none.",
            {
                "query": _text("Required unless there is a cursor."),
                "cursor": _text("The next page; replaces query, type, lang, country and resolveLinks."),
                "lang": _text("Google language code, such as en or zh-CN."),
                "country": _text("Two-letter code, such as us or gb."),
                **{to_camel(name): _text(f"Default {values[0]}.", values) for name, values in CHOICES.items()},
                "cache": {"type": "boolean", "description": "Default true."},
                "thumbnails": {"type": "boolean", "description": "Default false; they are large."},
            },
        ),
        _tool("quarry_get_search", "Read an earlier search, for no credit.", {"id": _STRING}, required=["id"]),
        _tool("quarry_account", "Quarry plan limits and this month's use.", {}),
    ]


def _tool(name: str, description: str, properties: Json, **more: Any) -> Json:
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, **more},
        "annotations": {"readOnlyHint": True, "openWorldHint": True},
    }


def _text(description: str, choices: Sequence[str] = ()) -> Json:
    return {"type": "string", **({"enum": list(choices)} if choices else {}), "description": description}
