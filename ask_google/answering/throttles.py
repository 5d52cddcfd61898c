"""What keeps concurrent questions from sending too much. One client's questions share these."""

import time

from ask_google.errors import AskGoogleError, Fault, QuotaError

_REQUESTS_PER_HEDGE = 10


class Cooldowns:
    """When each rate-limited model may be asked again."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def note(self, model_id: str, error: AskGoogleError) -> None:
        if error.retry_after_s > self.left_s(model_id):
            self._until[model_id] = time.monotonic() + error.retry_after_s

    def left_s(self, model_id: str) -> float:
        return max(self._until.get(model_id, 0) - time.monotonic(), 0)

    def refusal(self, model_id: str) -> QuotaError:
        """For a request that cannot wait its turn."""
        wait_s = self.left_s(model_id)
        return QuotaError(
            f"The rate limit for {model_id} is reached.",
            f"Try again in {wait_s:.0f} s.",
            fault=Fault.RATE_LIMITED,
            retry_after_s=wait_s,
        )


class HedgeBudget:
    """When every reply is slow, a second request for each would only double the bill."""

    def __init__(self) -> None:
        self.requests = 0  # not counting hedges
        self._hedges = 0

    def take(self) -> bool:
        is_allowed = self._hedges < max(self.requests // _REQUESTS_PER_HEDGE, 1)
        self._hedges += is_allowed
        return is_allowed
