"""Turns a question and a chosen model into the first plan of requests."""

from ask_google.answering.policy import Plan
from ask_google.answering.routing import route_without_model
from ask_google.answering.routing_rules import is_arithmetic
from ask_google.config.settings import Settings
from ask_google.config.value_types import TIERS
from ask_google.engines.protocol import Engine, Request
from ask_google.models import Question


def needs_routing(question: Question, engine: Engine) -> bool:
    return question.model == "auto" and "model" in engine.capabilities.options


def first_request(question: Question, settings: Settings, engine: Engine) -> Request:
    """For a preview. The model stays `auto` if only the router model could tell."""
    route = route_without_model(question, settings) if needs_routing(question, engine) else None
    return first_plan(question, route.model if route else question.model, settings, engine).request(question)


def first_plan(question: Question, model: str, settings: Settings, engine: Engine) -> Plan:
    target = engine.target(question, model)
    if not engine.capabilities.may_retry:
        return Plan(target, None, retries_left=0, requests_left=0, asks_again=False)
    other_tier = next(tier for tier in TIERS if tier != model)
    return Plan(
        target,
        fallback=engine.target(question, other_tier) if needs_routing(question, engine) else None,
        retries_left=settings.max_retries,
        requests_left=settings.max_retries + 1,
        asks_again=settings.ask_again
        and question.task == "search"
        and not is_arithmetic(question.text)
        and (question.require_sources or not question.is_long),
    )
