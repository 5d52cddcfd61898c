"""Chooses the tier for an `auto` question: locally where the case is clear, else by the router model."""

import time
from collections.abc import Awaitable, Callable

from ask_google.answering.routing_rules import classify
from ask_google.config.settings import Settings
from ask_google.errors import AskGoogleError
from ask_google.models import Question, Route, Tier
from ask_google.system.clock import RunningClock


def route_without_model(question: Question, settings: Settings) -> Route | None:
    """The decision, if it needs no network."""
    if question.model != "auto":
        return Route(question.model, "disabled", "the model is pinned")
    if not settings.router_enabled:
        return Route("flash", "disabled", "the router is off")
    if question.attachments:  # the router model would not see them
        return Route("flash", "local", "it comes with an image or a PDF")
    if settings.router_mode == "model":
        return None
    if pick := classify(question):
        return Route(pick.tier, "local", pick.reason)
    if settings.router_mode == "local":
        return Route(settings.router_fallback, "fallback", "the local rules are unsure")
    return None


async def route_by_model(
    pick_tier: Callable[[], Awaitable[Tier | None]], settings: Settings, deadline_ms: int
) -> Route:
    started, timeout_ms = time.monotonic(), min(settings.router_timeout_ms, deadline_ms / 2)
    tier = None
    try:
        async with RunningClock().timeout(timeout_ms / 1000):
            tier = await pick_tier()
        reason = f"chosen by {settings.model_id(settings.router_model)}" if tier else "unusable router output"
    except TimeoutError:
        reason = f"the router timed out after {timeout_ms / 1000:g} s"
    except AskGoogleError as error:
        reason = f"the router failed: {error.message}"
    duration_ms = round((time.monotonic() - started) * 1000)
    return Route(tier or settings.router_fallback, "model" if tier else "fallback", reason, duration_ms)
