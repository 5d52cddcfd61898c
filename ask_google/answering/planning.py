"""Turns a question and a chosen model into the first plan of requests."""

from ask_google.answering.policy import Plan
from ask_google.answering.routing import route_without_model
from ask_google.answering.routing_rules import is_arithmetic
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Engine, Request
from ask_google.models import Question


def needs_routing(question: Question, engine: Engine) -> bool:
    """Return whether the choice of model is left to us, on an engine that has models to choose from."""
    return question.model == "auto" and "model" in engine.capabilities.options


def first_request(question: Question, settings: Settings, engine: Engine) -> Request:
    """Return the first request, for a preview. Its model stays `auto` if only the router model could choose one."""
    model = question.model
    if needs_routing(question, engine):
        if route := route_without_model(question, settings):
            model = route.model
    return first_plan(question, model, settings, engine).request(question)


def first_plan(question: Question, model: str, settings: Settings, engine: Engine) -> Plan:
    """Return the plan that a question begins with, once its model has been chosen."""
    target = engine.target(question, model)
    if not engine.capabilities.may_retry:
        return Plan(target, fallback=None, retries_left=0, requests_left=0, asks_again=False)

    fallback = None
    # A model that the user pinned is never swapped for another.
    if needs_routing(question, engine):
        other_tier = "flash-lite" if model == "flash" else "flash"
        fallback = engine.target(question, other_tier)
    return Plan(
        target,
        fallback=fallback,
        retries_left=settings.max_retries,
        # Beside the retries, there is room for one hedge, failover or second try.
        requests_left=settings.max_retries + 1,
        asks_again=settings.ask_again and _is_worth_asking_again(question),
    )


def _is_worth_asking_again(question: Question) -> bool:
    """Return whether an answer without sources is worth the price of a second request."""
    if question.task != "search" or is_arithmetic(question.text):
        return False
    return question.require_sources or not question.is_long
