"""How long to wait before a retry."""

import random

_LONGEST_DELAY_S = 30


def retry_delay_s(first_delay_ms: int, *, retries_made: int) -> float:
    """Return the seconds to wait before the next retry: the first delay, doubled for each retry made, plus jitter."""
    first_delay_s = first_delay_ms / 1000
    # The jitter keeps requests that failed together from being retried together.
    jitter_s = random.uniform(0, first_delay_s / 2)
    return min(first_delay_s * 2.0**retries_made + jitter_s, _LONGEST_DELAY_S)
