"""How long to wait before a retry."""

import tenacity

from ask_google.config.settings import Settings

_LONGEST_S = 30


def backoff_s(settings: Settings, *, retries_made: int) -> float:
    first_s = settings.initial_retry_delay_ms / 1000
    state = tenacity.RetryCallState(tenacity.Retrying(), None, (), {})
    state.attempt_number = retries_made + 1
    return tenacity.wait_exponential_jitter(initial=first_s, jitter=first_s / 2, max=_LONGEST_S)(state)
