import pytest

from ask_google.system.backoff import retry_delay_s


@pytest.mark.parametrize(("retries_made", "least_s"), [(0, 1), (1, 2), (2, 4), (4, 16)])
def test_the_delay_doubles_and_has_jitter_of_half_the_first_delay(retries_made, least_s):
    delays_s = {retry_delay_s(1000, retries_made=retries_made) for _ in range(50)}
    assert len(delays_s) > 1
    assert min(delays_s) >= least_s
    assert max(delays_s) <= least_s + 0.5


def test_no_delay_is_longer_than_30_seconds():
    assert retry_delay_s(1000, retries_made=10) == 30


def test_a_first_delay_of_zero_never_waits():
    assert retry_delay_s(0, retries_made=3) == 0
