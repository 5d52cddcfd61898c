"""Turns a question and a chosen model into the first plan of requests."""

from ask_google.answering.policy import Plan, Target
from ask_google.answering.routing import route_without_model
from ask_google.answering.routing_rules import is_arithmetic
from ask_google.config.settings import Settings
from ask_google.config.value_types import TIERS
from ask_google.engines.protocol import Capabilities, Request
from ask_google.models import Question

_HEDGE_AFTER_MS = {"flash": 15_000, "flash-lite": 8_000}
_QUICK_THINKING = (None, "minimal", "low")
_QUIET_S = 120  # a healthy model can search and think for this long without a word
_LONG_CHARS = 20_000


def needs_routing(question: Question, engine: Capabilities) -> bool:
    return question.model == "auto" and "model" in engine.options


def first_request(question: Question, settings: Settings, engine: Capabilities) -> Request:
    """For a preview. The model stays `auto` if only the router model could tell."""
    route = route_without_model(question, settings) if needs_routing(question, engine) else None
    return first_plan(question, route.model if route else question.model, settings, engine).request(question)


def first_plan(question: Question, model: str, settings: Settings, engine: Capabilities) -> Plan:
    if "model" not in engine.options:
        # A person may be solving a challenge, and Google must not see a burst: one try, and no more.
        return Plan(Target(engine.id, engine.id), None, retries_left=0, requests_left=0, asks_again=False)
    other = next(tier for tier in TIERS if tier != model)
    return Plan(
        _target(question, model, settings, engine),
        fallback=_target(question, other, settings, engine) if question.model == "auto" else None,
        retries_left=settings.max_retries,
        requests_left=settings.max_retries + 1,
        asks_again=settings.ask_again
        and question.task == "search"
        and not is_arithmetic(question.text)
        and (question.require_sources or not _is_long(question)),
    )


def _is_long(question: Question) -> bool:
    """Whether sending it twice would be dear."""
    earlier = sum(len(turn.text) + len(turn.context) for turn in question.earlier)
    pasted = len(question.text) if len(question.text) > _LONG_CHARS else 0
    has_pdf = any(each.mime_type == "application/pdf" for each in question.attachments)  # at 560 tokens a page
    return has_pdf or pasted + len(question.context) + len(question.instruction) + earlier > _LONG_CHARS


def _target(question: Question, model: str, settings: Settings, engine: Capabilities) -> Target:
    quiet_s = max(_QUIET_S, settings.stall_ms / 1000)
    if model not in TIERS:
        return Target(model, model, question.thinking, quiet_s=quiet_s)
    field = model.replace("-", "_")
    has_alias = engine.has_aliases and f"model_{field}" not in settings.origins
    thinking = question.thinking or getattr(settings, f"thinking_{field}")
    # A large prompt or longer thinking makes a late first event normal, and a second request dear.
    is_quick = thinking in _QUICK_THINKING and not (question.has_context or question.attachments or _is_long(question))
    hedge_ms = _HEDGE_AFTER_MS[model] if settings.hedge_ms is None else settings.hedge_ms
    return Target(
        model,
        settings.model_id(model),
        thinking,
        alias=f"gemini-{model}-latest" if has_alias else None,
        hedge_after_s=hedge_ms / 1000 if hedge_ms and is_quick else None,
        quiet_s=quiet_s,
    )
