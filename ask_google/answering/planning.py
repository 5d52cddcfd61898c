"""Turns a question and a chosen model into the first plan of requests."""

from ask_google.answering.policy import Plan, Target
from ask_google.answering.routing import route_without_model
from ask_google.answering.routing_rules import is_time_sensitive
from ask_google.config.settings import TIERS, Settings
from ask_google.engines.protocol import Capabilities, Request
from ask_google.models import Question

_HEDGE_AFTER_MS = {"flash": 15_000, "flash-lite": 8_000}
_LONG_CONVERSATION_CHARS = 20_000


def needs_routing(question: Question, engine: Capabilities) -> bool:
    return question.model == "auto" and "model" in engine.options


def first_request(question: Question, settings: Settings, engine: Capabilities) -> Request:
    """For a preview. The model stays `auto` if only the router model could tell."""
    route = route_without_model(question, settings) if needs_routing(question, engine) else None
    return first_plan(question, route.model if route else question.model, settings, engine).request(question)


def first_plan(question: Question, model: str, settings: Settings, engine: Capabilities) -> Plan:
    if "model" not in engine.options:
        # A person may be solving a challenge, and Google must not see a burst: one try, and no more.
        return Plan(Target(engine.id, engine.id), None, retries_left=0, requests_left=0, needs_sources=False)
    other = next(tier for tier in TIERS if tier != model)
    return Plan(
        _target(question, model, settings, engine),
        spare=_target(question, other, settings, engine) if question.model == "auto" else None,
        retries_left=settings.max_retries,
        requests_left=settings.max_retries + 1,
        needs_sources=bool(question.since) or is_time_sensitive(question.topic),
    )


def _target(question: Question, model: str, settings: Settings, engine: Capabilities) -> Target:
    if model not in TIERS:
        return Target(model, model, question.thinking)
    field = model.replace("-", "_")
    has_alias = engine.has_aliases and f"model_{field}" not in settings.origins
    earlier_chars = len(question.instruction) + sum(len(turn.text) for turn in question.earlier)
    is_large = question.has_context or earlier_chars > _LONG_CONVERSATION_CHARS
    hedge_ms = _HEDGE_AFTER_MS[model] if settings.hedge_ms is None else settings.hedge_ms
    return Target(
        model,
        settings.model_id(model),
        question.thinking or getattr(settings, f"thinking_{field}"),
        alias=f"gemini-{model}-latest" if has_alias else None,
        # A large prompt makes a late first event normal, and a second request dear.
        hedge_after_s=hedge_ms / 1000 if hedge_ms and not is_large else None,
    )
