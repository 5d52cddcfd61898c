"""How long to wait before a retry."""

import tenacity

from ask_google.config.settings import Settings

_LONGEST_BACKOFF_S = 30


def backoff(settings: Settings) -> tenacity.wait_exponential_jitter:
    first_s = settings.initial_retry_delay_ms / 1000
    return tenacity.wait_exponential_jitter(initial=first_s, jitter=first_s / 2, max=_LONGEST_BACKOFF_S)
