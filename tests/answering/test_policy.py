from hypothesis import given
from hypothesis import strategies as st

from ask_google.answering.planning import first_plan
from ask_google.answering.policy import Candidate, Send, Silence, Situation, SourceQuality, next_step
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Draft
from ask_google.errors import ApiError, Fault
from ask_google.pipeline import Pipeline

OUTCOMES = [
    Silence.SILENCE,
    Candidate(Draft("m"), None, SourceQuality.NOT_SEARCHED),
    *(ApiError("failed", "", fault=fault) for fault in Fault),
]


def plan_for(tier, settings, **options):
    pipeline = Pipeline(settings)
    return first_plan(pipeline.intake.question("latest Node", options), tier, settings, pipeline._engine)


@given(st.integers(0, 5), st.sampled_from(["auto", "flash"]), st.lists(st.sampled_from(OUTCOMES), min_size=12))
def test_requests_never_pass_max_retries_plus_two_and_a_pinned_tier_stays(retries, model, outcomes):
    plan = plan_for("flash", Settings(max_retries=retries), model=model)
    targets = [plan.target.name]
    for outcome in outcomes:
        if outcome is Silence.SILENCE and plan.hedge_after_s is None:
            continue
        step = next_step(plan, outcome, Situation(time_left_s=100, backoff_s=1, in_flight=False, searches=0))
        if not isinstance(step, Send):
            break
        plan = step.plan
        targets.append(plan.target.name)
    assert len(targets) <= retries + 2
    if model != "auto":
        assert set(targets) == {"flash"}


def test_default_hedge_delays():
    assert plan_for("flash-lite", Settings()).hedge_after_s == 8
    assert plan_for("flash", Settings()).hedge_after_s == 15


def test_a_request_may_be_quiet_for_two_minutes_or_a_longer_stall_setting():
    assert plan_for("flash", Settings()).target.quiet_s == 120
    assert plan_for("gemini-helium", Settings(stall_ms=200_000)).target.quiet_s == 200
