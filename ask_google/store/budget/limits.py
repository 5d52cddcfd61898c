"""The daily and monthly search limits, and how much of them is left. Pure."""

from datetime import date
from typing import Literal, NamedTuple

from ask_google.config.settings import USD_PER_SEARCH, Settings
from ask_google.errors import QuotaError
from ask_google.store.budget.daily_usage import DailyUsage, total_of

# Google offers no cap on the searches of a request, so each open one reserves as many as a broad answer takes.
SEARCHES_PER_REQUEST = 12

Period = Literal["daily", "monthly"]
_POSSESSIVES = {"daily": "today's", "monthly": "this month's"}


class Budget(NamedTuple):
    """One limit, and the searches that count against it."""

    period: Period
    limit: int
    spent: int
    assumed: int  # This is the part of `spent` that Google has not reported.
    reserved: int  # by open requests

    @property
    def hint(self) -> str:
        """What the user can do when this limit is reached."""
        reset = "midnight" if self.period == "daily" else "the month ends"
        name = f"ASK_GOOGLE_{self.period.upper()}_SEARCH_LIMIT"
        return (
            f"Raise {name} in the environment or ~/.env (0 is no limit), or wait until {reset}. "
            f"The list price of 1,000 searches is ${1000 * USD_PER_SEARCH:.0f}."
        )

    @property
    def left(self) -> int:
        return max(self.limit - self.spent - self.reserved, 0)

    @property
    def summary(self) -> str:
        return f"{self.left:,} of {_POSSESSIVES[self.period]} {self.limit:,} {'is' if self.left == 1 else 'are'} left"

    def refusal(self, message: str) -> QuotaError:
        """Return the error for a request that this limit has no room for."""
        if self.assumed:
            verb = "is" if self.assumed == 1 else "are"
            message += f" Of the searches so far, {self.assumed:,} {verb} assumed, because Google gave no count."
        return QuotaError(message, self.hint, code=f"{self.period.upper()}_LIMIT")

    def raise_if_spent(self) -> None:
        if self.spent >= self.limit:
            searches = f"{_POSSESSIVES[self.period].capitalize()} {self.spent:,} searches"
            raise self.refusal(f"{searches} have reached the {self.period} limit of {self.limit:,}.")


def tightest_budget(settings: Settings, days: list[DailyUsage], reserved: int, today: date) -> Budget | None:
    """Return the limit that has the fewest searches left, or None if no limit is on."""
    budgets = []
    # The monthly limit comes first so that it is named when both are spent, since midnight would not help then.
    if settings.monthly_search_limit:
        month = total_of([day for day in days if day.day.startswith(f"{today:%Y-%m}")])
        budgets.append(
            Budget("monthly", settings.monthly_search_limit, month.searches, month.assumed_searches, reserved)
        )
    if settings.daily_search_limit:
        day = total_of([day for day in days if day.day == today.isoformat()])
        budgets.append(Budget("daily", settings.daily_search_limit, day.searches, day.assumed_searches, reserved))
    return min(budgets, key=lambda budget: max(budget.limit - budget.spent, 0), default=None)
