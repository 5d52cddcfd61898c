"""Chooses the tier for an `auto` question: locally where the case is clear, else by the router model."""

import time
from collections.abc import Awaitable, Callable

from ask_google.answering.routing_rules import classify
from ask_google.config.settings import Settings
from ask_google.errors import AskGoogleError
from ask_google.models import Question, Route, Tier
from ask_google.system.clock import RunningClock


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


async def route_by_model(
    pick_tier: Callable[[], Awaitable[Tier | None]], settings: Settings, deadline_ms: int
) -> Route:
    """Ask the router model. If it fails or is slow, the question goes to the fallback tier."""
    started = time.monotonic()
    timeout_s = min(settings.router_timeout_ms, deadline_ms / 2) / 1000
    tier = None
    failure = "unusable router output"
    try:
        async with RunningClock().timeout(timeout_s):
            tier = await pick_tier()
    except TimeoutError:
        failure = f"the router timed out after {timeout_s:g} s"
    except AskGoogleError as error:
        failure = f"the router failed: {error.message}"

    duration_ms = round((time.monotonic() - started) * 1000)
    if tier is None:
        return Route(settings.router_fallback, "fallback", failure, duration_ms)
    return Route(tier, "model", f"chosen by {settings.model_id(settings.router_model)}", duration_ms)
