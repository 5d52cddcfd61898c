"""Estimates a request's cost from the prices that ship in genai-prices."""

from datetime import datetime

import genai_prices

from ask_google.config.settings import USD_PER_SEARCH
from ask_google.engines.protocol import Tokens
from ask_google.models import Usage

# genai-prices lists no research agent. These are the rates reported for them, with no discount for cached tokens.
_AGENT_USD_PER_INPUT_TOKEN = 2e-6
_AGENT_USD_PER_OUTPUT_TOKEN = 12e-6


def priced_run(agent: str, tokens: Tokens, searches: int) -> Usage:
    cost_usd = _cost_usd(agent, tokens, searches, None)
    if cost_usd is None and agent.startswith("deep-research-"):
        cost_usd = tokens.input * _AGENT_USD_PER_INPUT_TOKEN + tokens.output * _AGENT_USD_PER_OUTPUT_TOKEN
        cost_usd += searches * USD_PER_SEARCH
    return Usage(searches, tokens.input, tokens.output, cost_usd)


def priced(model_id: str, tokens: Tokens, searches: int, when: datetime | None = None) -> Usage:
    return Usage(searches, tokens.input, tokens.output, _cost_usd(model_id, tokens, searches, when))


def _cost_usd(model_id: str, tokens: Tokens, searches: int, when: datetime | None) -> float | None:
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
