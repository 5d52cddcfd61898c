"""Holds what all the questions of one pipeline share."""

from ask_google.answering.billing import UsageRecorder
from ask_google.answering.throttles import Cooldowns, HedgeBudget
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Engine
from ask_google.store.budget.search_limiter import SearchLimiter


class SharedState:
    """The engine, the search limits and the rate-limit waits, which outlive any one question."""

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self.settings = settings
        self.engine = engine
        self.limiter = SearchLimiter(settings)
        self.usage = UsageRecorder(engine, self.limiter)
        self.cooldowns = Cooldowns()
        self.hedges = HedgeBudget()
