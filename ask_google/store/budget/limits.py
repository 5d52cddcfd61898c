"""The daily and monthly search limits, and how much of them is left. Pure."""

from datetime import date
from typing import Literal, NamedTuple

from ask_google.config.settings import FREE_SEARCHES_PER_MONTH, Settings
from ask_google.errors import QuotaError
from ask_google.store.budget.daily_usage import Day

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
    hint: str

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
            message += f" Of the searches so far, {self.assumed:,} {verb} assumed, for want of a count from Google."
        return QuotaError(message, self.hint, code=f"{self.period.upper()}_LIMIT")

    def raise_if_spent(self) -> None:
        if self.spent >= self.limit:
            searches = f"{_POSSESSIVES[self.period].capitalize()} {self.spent:,} searches"
            raise self.refusal(f"{searches} have reached the {self.period} limit of {self.limit:,}.")


def monthly_limit(settings: Settings) -> int:
    """Whoever has set the daily limit has chosen a budget, so the default is then off."""
    is_off = "daily_search_limit" in settings.origins and "monthly_search_limit" not in settings.origins
    return 0 if is_off else settings.monthly_search_limit


def tightest_budget(settings: Settings, days: list[Day], reserved: int, today: date) -> Budget | None:
    """None if no limit is on. When both are spent it is the monthly one, since waiting for midnight would not help."""
    limits: list[tuple[Period, int, str]] = [
        ("monthly", monthly_limit(settings), f"{today:%Y-%m}"),
        ("daily", settings.daily_search_limit, today.isoformat()),
    ]
    budgets = [
        Budget(
            period,
            limit,
            sum(day.searches for day in days if day.day.startswith(prefix)),
            sum(day.assumed_searches for day in days if day.day.startswith(prefix)),
            reserved,
            _hint(settings, period),
        )
        for period, limit, prefix in limits
        if limit
    ]
    return min(budgets, key=lambda budget: max(budget.limit - budget.spent, 0), default=None)


def _hint(settings: Settings, period: Period) -> str:
    reset = "midnight" if period == "daily" else "the month ends"
    name = f"ASK_GOOGLE_{period.upper()}_SEARCH_LIMIT"
    hint = f"Raise {name} in the environment or ~/.env (0 is no limit), or wait until {reset}."
    if settings.origins.keys() & {"daily_search_limit", "monthly_search_limit"}:
        return hint
    if period == "daily":
        hint += " Raising it also turns off the monthly limit, unless you set ASK_GOOGLE_MONTHLY_SEARCH_LIMIT."
    return f"{hint} Google bills the searches past {FREE_SEARCHES_PER_MONTH:,} a month."
