"""Each call to Gemini as plain data, which is both sent and previewed. It loads no SDK, so --dry-run is quick."""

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

# Exactly 24 hours is a 400.
_SHORTEST_WINDOW = timedelta(hours=25)


class Call(NamedTuple):
    model_id: str
    messages: list[Message]
    config: dict[str, Any]  # the SDK's GenerateContentConfig


def answer_call(request: Request, settings: Settings) -> Call:
    question = request.question
    config = _search_config(question, settings) if question.task == "search" else _plain_config(question)
    messages = prompts.messages(question, insist_on_search=request.insist_on_search)
    return Call(request.model_id, messages, config | _thinking(request.thinking) | _unlogged(settings))


def _plain_config(question: Question) -> dict[str, Any]:
    config: dict[str, Any] = {"system_instruction": prompts.system_instruction(question) or None}
    if question.task != "chat":
        config["response_mime_type"] = "application/json"
    if question.task != "chat" and question.schema:
        config["response_json_schema"] = (
            extraction_schema(question.schema) if question.task == "extract" else question.schema
        )
    return config


def _search_config(question: Question, settings: Settings) -> dict[str, Any]:
    search: dict[str, Any] = {"time_range_filter": _time_window(question.since)} if question.since else {}
    if question.excluded_sites and settings.provider == "vertex":  # the Gemini API has no such filter
        search["exclude_domains"] = list(question.excluded_sites)
    config: dict[str, Any] = {
        "system_instruction": prompts.system_instruction(question),
        "tools": [{"google_search": search}, *([{"url_context": {}}] if question.reads_urls else [])],
    }
    if settings.provider != "vertex":
        # When the metadata goes missing, the tool calls are the only record of the searches.
        config["tool_config"] = {"include_server_side_tool_invocations": True}
    return config


def router_call(question: Question, settings: Settings) -> Call:
    return _choice_call(question, prompts.ROUTER_INSTRUCTION, "model", TIERS, settings)


def follow_up_call(question: Question, settings: Settings) -> Call:
    return _choice_call(question, prompts.FOLLOW_UP_INSTRUCTION, "asks_for", ("rewording", "new facts"), settings)


def _choice_call(question: Question, instruction: str, name: str, choices: Sequence[str], settings: Settings) -> Call:
    schema = {"type": "object", "properties": {name: {"type": "string", "enum": list(choices)}}, "required": [name]}
    model_id = settings.model_id(settings.router_model)
    config = {
        "system_instruction": instruction,
        "response_mime_type": "application/json",
        "response_json_schema": schema,
        "max_output_tokens": 512,
    }
    is_lite = model_id == settings.model_flash_lite  # which does not think unless asked to
    config |= _thinking(None if is_lite else "low") | _unlogged(settings)
    return Call(model_id, [Message("user", prompts.router_message(question))], config)


def choice(reply: str, name: str) -> str:
    try:
        return str(json.loads(reply)[name])
    except (ValueError, LookupError, TypeError):
        return ""


def chosen_tier(reply: str) -> Tier | None:
    chosen = choice(reply, "model")
    return next((tier for tier in TIERS if tier == chosen), None)


def preview(request: Request, settings: Settings) -> Preview:
    call = answer_call(request, settings)
    tools = {name: options for tool in call.config.get("tools", ()) for name, options in tool.items()}
    search = tools.get("google_search", {})
    fields = {
        "model": call.model_id,
        "router_message": call.model_id == "auto" and router_call(request.question, settings).messages[0].text,
        "tools": ", ".join(tools),
        "since": search.get("time_range_filter", {}).get("start_time"),
        "exclude_domains": ", ".join(search.get("exclude_domains", ())),
        "thinking": call.config.get("thinking_config", {}).get("thinking_level", "").lower(),
        "system_instruction": call.config.get("system_instruction"),
    }
    return Preview({name: value for name, value in fields.items() if value}, tuple(call.messages))


def _unlogged(settings: Settings) -> dict[str, Any]:
    """A new paid project logs each request for 55 days unless told not to. Vertex AI has no such field."""
    return {} if settings.provider == "vertex" else {"store": False}


def _thinking(level: str | None) -> dict[str, Any]:
    return {"thinking_config": {"thinking_level": level.upper()}} if level else {}


def _time_window(since: timedelta | date) -> dict[str, str]:
    end = datetime.now(UTC).replace(microsecond=0)  # fractions of a second are a 400
    start = end - since if isinstance(since, timedelta) else datetime.combine(since, time()).astimezone(UTC)
    return {"start_time": min(start, end - _SHORTEST_WINDOW).isoformat(), "end_time": end.isoformat()}
