"""Batches, servers and research at once, on one store, while everything fails that can."""

import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from ask_google.config.settings import LIKELY_SEARCHES
from tests.conftest import KEY, cli
from tests.simulation.chaos import LARGEST_ANSWER, Chaos
from tests.simulation.users import BatchUser, McpUser, OpenAiUser, ResearchUser

USERS = {"jsonl": BatchUser, "csv": BatchUser, "mcp": McpUser, "openai": OpenAiUser, "research": ResearchUser}
_AMPLE_LIMIT = 2000  # The users cannot reach this limit.


def least_count(charge, outputs):
    """Return a delivered answer's searches. Of any other request, no more than the likely number may be known."""
    if charge.answer and charge.answer in outputs:
        return charge.searches
    return min(charge.searches, LIKELY_SEARCHES)


def assert_nothing_is_lost_or_paid_for_twice(user, all_charges):
    """Only a kill may lose an answer, and then only those that were under way."""
    charges = [charge for charge in all_charges if charge.question in user.questions]
    answered = [charge for charge in charges if charge.answer]
    delivered = [charge for charge in answered if charge.answer in user.output]
    lost = [charge for charge in answered if charge.answer not in user.output]
    for charge in lost:
        assert charge.process is user.killed_process
    assert len(lost) <= user.jobs

    # Even a run whose id was lost is not started again, so all of a research user's charges count.
    paid = charges if isinstance(user, ResearchUser) else delivered
    paid_questions = [charge.question for charge in paid]
    assert len(paid_questions) == len(set(paid_questions))


@pytest.mark.parametrize(
    ("seed", "period", "limit", "hedge_ms"),
    [(1, "MONTHLY", 220, 0), (2, "DAILY", _AMPLE_LIMIT, 0), (3, "DAILY", 400, 1)],
)
def test_failure_never_counts_past_the_limit_or_loses_what_was_paid_for(env, home, seed, period, limit, hedge_ms):
    random = Random(seed)
    users = [kind(name, random) for name, kind in USERS.items()]
    env(GOOGLE_API_KEY=KEY, ASK_GOOGLE_INITIAL_RETRY_DELAY_MS=1, **{f"ASK_GOOGLE_{period}_SEARCH_LIMIT": limit})
    env(ASK_GOOGLE_HEDGE_MS=hedge_ms)
    with Chaos(seed, users, home / "state" / "store.sqlite3") as google, ThreadPoolExecutor(len(users)) as threads:
        env(GOOGLE_GEMINI_BASE_URL=google.url)
        futures = [threads.submit(user.work) for user in users]
        for future in futures:
            future.result()

    counted = json.loads(cli("usage", "--json").stdout)["total"]["searches"]
    outputs = "".join(user.output for user in users)
    assert 0 < counted < limit + LARGEST_ANSWER
    assert counted >= sum(least_count(charge, outputs) for charge in google.charges)
    if hedge_ms:
        # A hedged question pays twice on purpose.
        return
    for user in users:
        assert_nothing_is_lost_or_paid_for_twice(user, google.charges)
        # This shows that the assertions above did not hold only because nothing happened.
        if limit == _AMPLE_LIMIT and not isinstance(user, ResearchUser):
            assert user.killed_process
            assert user.output
