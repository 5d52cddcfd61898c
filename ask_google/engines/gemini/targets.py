"""Gemini's tiers: each one's model, alias, thinking level and usual delays."""

from ask_google.config.settings import Settings
from ask_google.config.value_types import TIERS
from ask_google.engines.protocol import Target
from ask_google.models import Question

_HEDGE_AFTER_MS = {"flash": 15_000, "flash-lite": 8_000}
_QUICK_THINKING = (None, "minimal", "low")
# A model that thinks more searches more often, so the second try for sources goes one step above the tier's default.
_SECOND_TRY_THINKING = {"flash": "medium", "flash-lite": "low"}
_QUIET_S = 120  # a healthy model can search and think for this long without a word


def target(question: Question, model: str, settings: Settings) -> Target:
    quiet_s = max(_QUIET_S, settings.stall_ms / 1000)
    if model not in TIERS:
        return Target(model, model, question.thinking, quiet_s=quiet_s)
    field, model_id = model.replace("-", "_"), settings.model_id(model)
    is_reassigned = f"model_{field}" in settings.origins
    thinking = question.thinking or getattr(settings, f"thinking_{field}")
    is_thinking_chosen = question.thinking is not None or f"thinking_{field}" in settings.origins
    # Another model's own level may be higher than the one that we would raise it to.
    is_level_unknown = is_reassigned and thinking is None
    keeps_thinking = is_thinking_chosen or is_level_unknown
    # A large prompt or longer thinking makes a late first event normal, and a second request expensive.
    is_quick = thinking in _QUICK_THINKING and not (question.has_context or question.attachments or question.is_long)
    hedge_ms = _HEDGE_AFTER_MS[model] if settings.hedge_ms is None else settings.hedge_ms
    return Target(
        model,
        model_id,
        thinking,
        alias=None if is_reassigned or settings.provider == "vertex" else f"gemini-{model}-latest",
        hedge_after_s=hedge_ms / 1000 if hedge_ms and is_quick else None,
        quiet_s=quiet_s,
        note=f"{model} is {model_id}" if is_reassigned else "",
        second_try_thinking=None if keeps_thinking else _SECOND_TRY_THINKING[model],
    )
