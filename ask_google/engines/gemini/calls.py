"""Builds each call to Gemini as plain data, so that a preview shows exactly what would be sent.

This module does not load the SDK, which keeps --dry-run quick.
"""

import json
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from ask_google.config.settings import Settings
from ask_google.config.value_types import TIERS
from ask_google.engines.gemini import prompts
from ask_google.engines.gemini.reply_schemas import extraction_schema
from ask_google.engines.protocol import Request
from ask_google.models import Message, Preview, Question, Tier

# This stands for the model's id in a request that the router has yet to assign to a model.
UNROUTED_MODEL = "auto"

# Gemini rejects a time filter of exactly 24 hours with a 400.
_SHORTEST_TIME_WINDOW = timedelta(hours=25)

# The router model replies with an object of one field, such as {"model": "flash"} or {"asks_for": "rewording"}.
_TIER_FIELD = "model"
_FOLLOW_UP_FIELD = "asks_for"
_REWORDING = "rewording"
_NEW_FACTS = "new facts"
_MAX_ROUTER_OUTPUT_TOKENS = 512  # The model's thinking counts against this limit too.


class Call(NamedTuple):
    """One request to a Gemini model."""

    model_id: str
    messages: list[Message]
    config: dict[str, Any]  # These are the keyword arguments of the SDK's GenerateContentConfig.

    @property
    def system_instruction(self) -> str:
        return self.config.get("system_instruction") or ""

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        """The options of each tool that the call offers, by the tool's name."""
        options_by_name = {}
        for tool in self.config.get("tools", ()):
            options_by_name.update(tool)
        return options_by_name

    @property
    def search_options(self) -> dict[str, Any]:
        """The options of the search tool, which are empty if the call does not offer it."""
        return self.tools.get("google_search", {})


def answer_call(request: Request, settings: Settings) -> Call:
    """Return the call that asks the question, with the search tool unless the question's task needs none."""
    question = request.question
    if question.task == "search":
        config = _config_with_search(question, settings)
    else:
        config = _config_without_search(question)
    config |= _thinking_config(request.thinking)
    config |= _no_logging_config(settings)
    messages = prompts.messages(question, insist_on_search=request.insist_on_search)
    return Call(request.model_id, messages, config)


def preview(request: Request, settings: Settings) -> Preview:
    """Describe the call that would ask the question. Settings that the call does not have are left out."""
    call = answer_call(request, settings)
    router_message = None
    if call.model_id == UNROUTED_MODEL:
        router_message = prompts.router_message(request.question)
    time_window = call.search_options.get("time_range_filter", {})
    thinking = call.config.get("thinking_config", {})

    fields = {
        "model": call.model_id,
        "router_message": router_message,
        "tools": ", ".join(call.tools),
        "since": time_window.get("start_time"),
        "exclude_domains": ", ".join(call.search_options.get("exclude_domains", ())),
        "thinking": thinking.get("thinking_level", "").lower(),
        "system_instruction": call.system_instruction,
    }
    fields_with_values = {name: value for name, value in fields.items() if value}
    return Preview(fields_with_values, tuple(call.messages))


def router_call(question: Question, settings: Settings) -> Call:
    """Return the call that asks the router model which tier should answer the question."""
    return _choice_call(question, prompts.ROUTER_INSTRUCTION, _TIER_FIELD, TIERS, settings)


def read_tier(reply: str) -> Tier | None:
    """Return the tier that the reply to a `router_call` names, or None if it names none."""
    choice = _read_choice(reply, _TIER_FIELD)
    for tier in TIERS:
        if tier == choice:
            return tier
    return None


def follow_up_call(question: Question, settings: Settings) -> Call:
    """Return the call that asks the router model whether a follow-up wants a rewording or new facts."""
    choices = (_REWORDING, _NEW_FACTS)
    return _choice_call(question, prompts.FOLLOW_UP_INSTRUCTION, _FOLLOW_UP_FIELD, choices, settings)


def read_is_rewording(reply: str) -> bool | None:
    """Return whether the reply to a `follow_up_call` chose a rewording, or None if it made no valid choice."""
    choice = _read_choice(reply, _FOLLOW_UP_FIELD)
    if choice not in (_REWORDING, _NEW_FACTS):
        return None
    return choice == _REWORDING


def _config_with_search(question: Question, settings: Settings) -> dict[str, Any]:
    on_vertex = settings.provider == "vertex"

    search_options: dict[str, Any] = {}
    if question.since:
        search_options["time_range_filter"] = _time_window(question.since)
    # Only Vertex AI can exclude domains. On the Gemini API, the SDK raises an error for this option.
    if question.excluded_sites and on_vertex:
        search_options["exclude_domains"] = list(question.excluded_sites)

    tools: list[dict[str, Any]] = [{"google_search": search_options}]
    if question.reads_urls:
        tools.append({"url_context": {}})

    config: dict[str, Any] = {"system_instruction": prompts.system_instruction(question), "tools": tools}
    # Gemini sometimes searches and sends no grounding metadata. Its tool calls are then the only record of the
    # searches, so we ask for them. Vertex AI does not have this option.
    if not on_vertex:
        config["tool_config"] = {"include_server_side_tool_invocations": True}
    return config


def _config_without_search(question: Question) -> dict[str, Any]:
    config: dict[str, Any] = {"system_instruction": prompts.system_instruction(question) or None}
    if question.task == "chat":
        return config

    config["response_mime_type"] = "application/json"
    if question.schema and question.task == "extract":
        config["response_json_schema"] = extraction_schema(question.schema)
    elif question.schema:
        config["response_json_schema"] = question.schema
    return config


def _time_window(since: timedelta | date) -> dict[str, str]:
    """Return the search tool's filter for the period from `since` until now."""
    # Gemini rejects a time that has a fraction of a second with a 400.
    end = datetime.now(UTC).replace(microsecond=0)
    if isinstance(since, timedelta):
        start = end - since
    else:
        local_midnight = datetime.combine(since, time())
        start = local_midnight.astimezone(UTC)
    start = min(start, end - _SHORTEST_TIME_WINDOW)
    return {"start_time": start.isoformat(), "end_time": end.isoformat()}


def _choice_call(question: Question, instruction: str, field: str, choices: Sequence[str], settings: Settings) -> Call:
    """Return a call that has the router model put one of `choices` in `field`."""
    model_id = settings.model_id(settings.router_model)
    config: dict[str, Any] = {
        "system_instruction": instruction,
        "response_mime_type": "application/json",
        "response_json_schema": {
            "type": "object",
            "properties": {field: {"type": "string", "enum": list(choices)}},
            "required": [field],
        },
        "max_output_tokens": _MAX_ROUTER_OUTPUT_TOKENS,
    }
    # Flash-Lite does not think unless it is asked to. Any other model gets the lowest level that they all accept.
    if model_id != settings.model_flash_lite:
        config |= _thinking_config("low")
    config |= _no_logging_config(settings)
    return Call(model_id, [Message("user", prompts.router_message(question))], config)


def _read_choice(reply: str, field: str) -> str | None:
    try:
        return str(json.loads(reply)[field])
    except (ValueError, LookupError, TypeError):
        return None


def _thinking_config(level: str | None) -> dict[str, Any]:
    if not level:
        return {}
    return {"thinking_config": {"thinking_level": level.upper()}}


def _no_logging_config(settings: Settings) -> dict[str, Any]:
    """Return the option that keeps a request out of the project's logs, where a new paid project keeps it 55 days."""
    # Vertex AI does not have this option, and the SDK raises an error for it there.
    if settings.provider == "vertex":
        return {}
    return {"store": False}
