"""Keeps concurrent questions from sending too much. The questions of one pipeline share these."""

import time

from ask_google.engines.protocol import SPEND_RATE_LIMIT
from ask_google.errors import AskGoogleError, Fault, QuotaError

_REQUESTS_PER_HEDGE = 10


class Cooldowns:
    """Remembers when each rate-limited model, and the account as a whole, may be asked again."""

    def __init__(self) -> None:
        self._model_until: dict[str, float] = {}
        self._account_limit: AskGoogleError | None = None
        self._account_until = 0.0

    def note(self, model_id: str, error: AskGoogleError) -> None:
        """Remember the wait that an error asks for, if it asks for one."""
        until = time.monotonic() + error.retry_after_s
        if error.code == SPEND_RATE_LIMIT:
            self._account_limit = error
            self._account_until = max(until, self._account_until)
        else:
            self._model_until[model_id] = max(until, self._model_until.get(model_id, 0))

    def left_s(self, model_id: str) -> float:
        """Return the seconds until the model may be asked again, which is 0 if it may be asked now."""
        until = max(self._model_until.get(model_id, 0), self._account_until)
        return max(until - time.monotonic(), 0)

    @property
    def is_account_limited(self) -> bool:
        return time.monotonic() < self._account_until

    def refusal(self, model_id: str) -> QuotaError:
        """Return the error for a request that cannot wait until the cooldown ends."""
        wait_s = self.left_s(model_id)
        limit = self._account_limit
        if limit and self.is_account_limited:
            return QuotaError(limit.message, limit.hint, fault=limit.fault, retry_after_s=wait_s, code=limit.code)
        return QuotaError(
            f"The rate limit for {model_id} is reached.",
            f"Try again in {wait_s:.0f} s.",
            fault=Fault.RATE_LIMITED,
            retry_after_s=wait_s,
        )


class HedgeBudget:
    """Limits hedging, which is sending a second request beside a silent one.

    When every reply is slow, a second request for each would only double the bill.
    """

    def __init__(self) -> None:
        self._requests = 0
        self._hedges = 0

    def count_request(self) -> None:
        """Count a request that is not a hedge. One hedge is allowed for every ten of them, and always at least one."""
        self._requests += 1

    def take(self) -> bool:
        """Use up one hedge, and return whether there was one left."""
        allowed = max(self._requests // _REQUESTS_PER_HEDGE, 1)
        if self._hedges >= allowed:
            return False
        self._hedges += 1
        return True
