"""Turns a tier or a model id into a target: the model to call, its thinking level, and how long to wait for it."""

from typing import NamedTuple

from ask_google.config.settings import Settings
from ask_google.engines.protocol import Target
from ask_google.models import Question

# A healthy model can search and think for this long before it writes a word.
_LEAST_QUIET_S = 120
# At these levels the first event normally comes within seconds. None leaves the level to the model.
_QUICK_THINKING_LEVELS = (None, "minimal", "low")


class _TierProfile(NamedTuple):
    """What is particular to one tier."""

    model_setting: str
    thinking_setting: str
    alias: str  # Google points this id at the tier's newest model.
    hedge_after_ms: int
    # A model that thinks more searches more often, so a second try for sources goes one level above the default.
    second_try_thinking: str


_TIER_PROFILES = {
    "flash": _TierProfile(
        model_setting="model_flash",
        thinking_setting="thinking_flash",
        alias="gemini-flash-latest",
        hedge_after_ms=15_000,
        second_try_thinking="medium",
    ),
    "flash-lite": _TierProfile(
        model_setting="model_flash_lite",
        thinking_setting="thinking_flash_lite",
        alias="gemini-flash-lite-latest",
        hedge_after_ms=8_000,
        second_try_thinking="low",
    ),
}


def target(question: Question, model: str, settings: Settings) -> Target:
    """Return the target for `model`, which is either a tier or a full model id."""
    quiet_s = max(_LEAST_QUIET_S, settings.stall_ms / 1000)
    tier = _TIER_PROFILES.get(model)
    if tier is None:
        return Target(name=model, model_id=model, thinking=question.thinking, quiet_s=quiet_s)

    model_id = settings.model_id(model)
    thinking = question.thinking or getattr(settings, tier.thinking_setting)
    user_chose_model = tier.model_setting in settings.origins
    user_chose_thinking = question.thinking is not None or tier.thinking_setting in settings.origins

    # A model that the user chose is never swapped for another, and Vertex AI has no aliases.
    may_use_alias = not user_chose_model and settings.provider != "vertex"
    # The default level of a model that the user chose may be higher than the one that we would raise it to.
    is_level_unknown = user_chose_model and thinking is None
    may_raise_thinking = not user_chose_thinking and not is_level_unknown

    return Target(
        name=model,
        model_id=model_id,
        thinking=thinking,
        alias=tier.alias if may_use_alias else None,
        hedge_after_s=_hedge_after_s(question, thinking, tier, settings),
        quiet_s=quiet_s,
        note=f"{model} is {model_id}" if user_chose_model else "",
        second_try_thinking=tier.second_try_thinking if may_raise_thinking else None,
    )


def _hedge_after_s(question: Question, thinking: str | None, tier: _TierProfile, settings: Settings) -> float | None:
    """Return how long to wait for a first event before sending a second request, or None to send no second one."""
    # A large prompt or longer thinking makes a late first event normal, and a second request expensive.
    has_large_prompt = question.has_context or question.attachments or question.is_long
    if has_large_prompt or thinking not in _QUICK_THINKING_LEVELS:
        return None
    if settings.hedge_ms is None:
        return tier.hedge_after_ms / 1000
    # A setting of zero turns hedging off.
    if settings.hedge_ms == 0:
        return None
    return settings.hedge_ms / 1000
