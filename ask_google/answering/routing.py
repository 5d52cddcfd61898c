"""Chooses the tier for an `auto` question, where the settings or the local rules make the case clear."""

from ask_google.answering.routing_rules import classify
from ask_google.config.settings import Settings
from ask_google.models import Question, Route


def route_without_model(question: Question, settings: Settings) -> Route | None:
    """Return the route if it can be chosen with no request, or None if the router model must choose."""
    if question.model != "auto":
        return Route(question.model, "disabled", "the model is pinned")
    if not settings.router_enabled:
        return Route("flash", "disabled", "the router is off")
    if question.attachments:  # The router model would not see them.
        return Route("flash", "local", "it comes with an image or a PDF")
    if settings.router_mode == "model":
        return None
    if choice := classify(question):
        return Route(choice.tier, "local", choice.reason)
    if settings.router_mode == "local":
        return Route(settings.router_fallback, "fallback", "the local rules are unsure")
    return None
