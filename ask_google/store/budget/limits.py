"""Works out how much is left of the daily and monthly search limits. Nothing here reads or writes a file."""

from datetime import date
from typing import Literal, NamedTuple

from ask_google.config.settings import USD_PER_SEARCH, Settings
from ask_google.errors import QuotaError
from ask_google.store.budget.daily_usage import DailyUsage, total_of

# Google offers no cap on the searches of a request, so each open one reserves as many as a broad answer takes.
SEARCHES_PER_REQUEST = 12

Period = Literal["daily", "monthly"]


class Budget(NamedTuple):
    """One limit, and the searches that count against it."""

    period: Period
    limit: int
    spent: int
    assumed: int  # This is the part of `spent` that Google has not reported.
    reserved: int  # Open requests have reserved these, on top of `spent`.

    @property
    def unspent(self) -> int:
        """How many searches would be left if no open request made any."""
        return max(self.limit - self.spent, 0)

    @property
    def left(self) -> int:
        """How many searches are neither spent nor reserved."""
        return max(self.unspent - self.reserved, 0)

    @property
    def summary(self) -> str:
        """A clause that says what is left, such as "40 of today's 1,000 are left"."""
        verb = "is" if self.left == 1 else "are"
        return f"{self.left:,} of {self._possessive} {self.limit:,} {verb} left"

    @property
    def hint(self) -> str:
        """What the user can do when this limit is reached."""
        reset = "midnight" if self.period == "daily" else "the month ends"
        name = f"ASK_GOOGLE_{self.period.upper()}_SEARCH_LIMIT"
        return (
            f"Raise {name} in the environment or ~/.env (0 is no limit), or wait until {reset}. "
            f"The list price of 1,000 searches is ${1000 * USD_PER_SEARCH:.0f}."
        )

    def refusal(self, message: str) -> QuotaError:
        """Return the error for a request that this limit has no room for."""
        if self.assumed:
            verb = "is" if self.assumed == 1 else "are"
            message += f" Of the searches so far, {self.assumed:,} {verb} assumed, because Google gave no count."
        return QuotaError(message, self.hint, code=f"{self.period.upper()}_LIMIT")

    def raise_if_spent(self) -> None:
        """Raise a `QuotaError` if the spent searches have reached the limit. Reserved ones may yet be given back."""
        if self.spent >= self.limit:
            searches = f"{self._possessive.capitalize()} {self.spent:,} searches"
            raise self.refusal(f"{searches} have reached the {self.period} limit of {self.limit:,}.")

    @property
    def _possessive(self) -> str:
        return "today's" if self.period == "daily" else "this month's"


def tightest_budget(settings: Settings, days: list[DailyUsage], reserved: int, today: date) -> Budget | None:
    """Return the limit that has the fewest searches left, or None if no limit is on."""

    def budget_for(period: Period, limit: int, date_prefix: str) -> Budget:
        total = total_of([usage for usage in days if usage.day.startswith(date_prefix)])
        return Budget(period, limit, spent=total.searches, assumed=total.assumed_searches, reserved=reserved)

    budgets = []
    # The monthly limit comes first so that it is named when both are spent, since midnight would not help then.
    if settings.monthly_search_limit:
        budgets.append(budget_for("monthly", settings.monthly_search_limit, f"{today:%Y-%m}"))
    if settings.daily_search_limit:
        budgets.append(budget_for("daily", settings.daily_search_limit, today.isoformat()))
    return min(budgets, key=lambda budget: budget.unspent, default=None)
