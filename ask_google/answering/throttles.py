"""What keeps concurrent questions from sending too much. One client's questions share these."""

import time

from ask_google.engines.protocol import SPEND_RATE_LIMIT
from ask_google.errors import AskGoogleError, Fault, QuotaError

_REQUESTS_PER_HEDGE = 10


class Cooldowns:
    """When each rate-limited model, and the account as a whole, may be asked again."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}
        self._account_limit: AskGoogleError | None = None
        self._account_until = 0.0

    def note(self, model_id: str, error: AskGoogleError) -> None:
        until = time.monotonic() + error.retry_after_s
        if error.code == SPEND_RATE_LIMIT:
            self._account_limit, self._account_until = error, max(until, self._account_until)
        else:
            self._until[model_id] = max(until, self._until.get(model_id, 0))

    def left_s(self, model_id: str) -> float:
        return max(max(self._until.get(model_id, 0), self._account_until) - time.monotonic(), 0)

    @property
    def is_account_limited(self) -> bool:
        return time.monotonic() < self._account_until

    def refusal(self, model_id: str) -> QuotaError:
        """For a request that cannot wait its turn."""
        wait_s = self.left_s(model_id)
        if self.is_account_limited and (limit := self._account_limit):
            return QuotaError(limit.message, limit.hint, fault=limit.fault, retry_after_s=wait_s, code=limit.code)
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
