"""Estimates what a request or a research run cost, from the list prices that ship in genai-prices."""

from datetime import datetime

import genai_prices

from ask_google.config.settings import USD_PER_SEARCH
from ask_google.engines.protocol import Tokens
from ask_google.models import Usage

# genai-prices lists no research agent. These are the rates reported for them, with no discount for cached tokens.
_AGENT_USD_PER_INPUT_TOKEN = 2 / 1_000_000
_AGENT_USD_PER_OUTPUT_TOKEN = 12 / 1_000_000


def priced(model_id: str, tokens: Tokens, searches: int, when: datetime | None = None) -> Usage:
    """Return a request's usage, with its cost at the prices of `when`, which is now by default."""
    cost_usd = _listed_cost_usd(model_id, tokens, searches, when)
    return Usage(searches=searches, input_tokens=tokens.input, output_tokens=tokens.output, cost_usd=cost_usd)


def priced_run(agent: str, tokens: Tokens, searches: int) -> Usage:
    """Return a research run's usage, with its cost."""
    cost_usd = _listed_cost_usd(agent, tokens, searches, when=None)
    if cost_usd is None and agent.startswith("deep-research-"):
        input_usd = tokens.input * _AGENT_USD_PER_INPUT_TOKEN
        output_usd = tokens.output * _AGENT_USD_PER_OUTPUT_TOKEN
        cost_usd = input_usd + output_usd + searches * USD_PER_SEARCH
    return Usage(searches=searches, input_tokens=tokens.input, output_tokens=tokens.output, cost_usd=cost_usd)


def _listed_cost_usd(model_id: str, tokens: Tokens, searches: int, when: datetime | None) -> float | None:
    """Return the cost by the price list, or None if the list lacks a price that is needed."""
    try:
        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            cache_read_tokens=tokens.cached,
            output_tokens=tokens.output,
            web_searches=searches,
        )
        price = genai_prices.calc_price(usage, model_id, provider_id="google", genai_request_timestamp=when)
    except (LookupError, ValueError):
        return None
    # The library counts searches as free on a model that lists no price for them.
    if searches and price.model_price.web_searches_kcount is None:
        return None
    return float(price.total_price)
