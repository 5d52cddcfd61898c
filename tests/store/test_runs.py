"""What a research run that has ended counts as."""

from contextlib import closing

import pytest

from ask_google.config.loader import load_config
from ask_google.models import Estimate, Usage
from ask_google.store import runs
from ask_google.store.database import Store
from tests.store.conftest import total


@pytest.mark.parametrize(("are_searches_assumed", "assumed"), [(False, 0), (True, 80)])
def test_a_guess_at_a_runs_searches_stays_assumed_and_is_counted_once(are_searches_assumed, assumed):
    settings = load_config().require()
    usage = Usage(searches=80, input_tokens=5, cost_usd=3)
    with closing(Store(settings)) as store:
        number = runs.claim(store, Estimate("agent", searches=80, least_usd=1, most_usd=3), "digest", settings)
        runs.record_id(store, number, "run")
        for _ in range(2):
            runs.record_end(
                store, "run", "completed", usage, stays_open=True, are_searches_assumed=are_searches_assumed
            )
    assert total()["searches"] == 80
    assert total()["assumed_searches"] == assumed
    assert total()["cost_usd"] == pytest.approx(3)
