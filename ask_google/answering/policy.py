"""What to do after each request: retry, hedge, fail over, use an alias, ask again, or stop. Pure."""

import enum
from dataclasses import dataclass, replace
from typing import NamedTuple

from ask_google.citations.cited_text import Cited
from ask_google.engines.protocol import SPEND_RATE_LIMIT, Draft, Request, Target
from ask_google.errors import AskGoogleError, AuthError, Fault
from ask_google.models import Question

MOST_SEARCHES = 12  # Once a question counts as this many, it makes no further request.


class Silence(enum.Enum):
    """No request has sent its first event, and the time to hedge has come."""

    SILENCE = enum.auto()


class SourceQuality(enum.IntEnum):
    """How well an answer is backed, from worst to best."""

    NOT_SEARCHED = enum.auto()
    NO_SOURCES = enum.auto()
    OTHER_SITES = enum.auto()
    SOURCED = enum.auto()


class Candidate(NamedTuple):
    """A complete reply."""

    draft: Draft
    cited: Cited
    source_quality: SourceQuality
    is_rewording: bool = False  # of the answer before it
    may_ask_again: bool = True


Outcome = Candidate | AskGoogleError | Silence


class Situation(NamedTuple):
    time_left_s: float
    backoff_s: float
    in_flight: bool  # a request is still open, and has made no progress
    searches: int  # These are the reported and the assumed ones so far.


@dataclass(frozen=True)
class Plan:
    """The request in hand, and what may still follow it."""

    target: Target
    fallback: Target | None  # the other tier, while failing over to it is allowed
    retries_left: int
    requests_left: int  # after this one
    asks_again: bool
    hedged: bool = False
    failed_over: bool = False
    garbled: bool = False
    warnings: tuple[str, ...] = ()  # for the user, if this request is the one that answers
    kept: Candidate | None = None  # the answer without sources that this request tries to better

    @property
    def hedge_after_s(self) -> float | None:
        return None if self.hedged or self.kept or not self.requests_left else self.target.hedge_after_s

    def request(self, question: Question) -> Request:
        target = self.target
        if self.kept is None:
            return Request(question, target.model_id, target.thinking)
        return Request(question, target.model_id, target.second_try_thinking or target.thinking, insist_on_search=True)


class Send(NamedTuple):
    plan: Plan
    status: str
    delay_s: float = 0


class KeepWaiting(NamedTuple):
    plan: Plan


Step = Send | KeepWaiting | Candidate | AskGoogleError


def next_step(plan: Plan, outcome: Outcome, now: Situation) -> Step:
    if plan.kept:
        return better_of(plan.kept, outcome)
    may_send = plan.requests_left > 0 and now.searches < MOST_SEARCHES
    after = replace(plan, requests_left=plan.requests_left - 1)
    if isinstance(outcome, Silence):
        if not may_send:
            return KeepWaiting(replace(plan, hedged=True))
        return Send(replace(after, hedged=True), "No reply yet; starting a second request")
    if isinstance(outcome, Candidate):
        if (
            plan.asks_again
            and outcome.may_ask_again
            and may_send
            and outcome.source_quality < SourceQuality.SOURCED
            and not outcome.draft.cut_off
        ):
            lacking = (
                "No source is on a wanted site"
                if outcome.source_quality is SourceQuality.OTHER_SITES
                else "No sources came back"
            )
            return Send(replace(after, kept=outcome), f"{lacking}; asking again")
        return outcome
    send = _recovery(after, outcome, now.time_left_s, now.backoff_s) if may_send else None
    if send is None and now.in_flight and not isinstance(outcome, AuthError):
        return KeepWaiting(replace(plan, requests_left=0))
    return send or outcome


def better_of(first: Candidate, second: Outcome) -> Candidate:
    if isinstance(second, Candidate) and not second.draft.cut_off and second.source_quality > first.source_quality:
        return second
    return first


def _recovery(plan: Plan, error: AskGoogleError, time_left_s: float, backoff_s: float) -> Send | None:
    target, fault = plan.target, error.fault
    if error.code == SPEND_RATE_LIMIT:  # only the caller knows whether it has minutes to wait
        return None
    if fault is Fault.MODEL_MISSING and target.alias:
        warning = f"{target.model_id} is not available, so {target.alias} was used."
        aliased = target._replace(model_id=target.alias, alias=None)
        plan = replace(plan, target=aliased, warnings=(*plan.warnings, warning))
        return Send(plan, f"{target.model_id} is gone; trying {target.alias}")
    delay_s = error.retry_after_s or backoff_s
    can_retry = (
        error.retryable
        and plan.retries_left > 0
        and delay_s < time_left_s
        and not (fault is Fault.GARBLED and plan.garbled)
    )
    out_of_quota = fault is Fault.MODEL_QUOTA or (fault is Fault.RATE_LIMITED and not can_retry)
    if plan.fallback and (out_of_quota or (fault is Fault.OVERLOADED and not plan.failed_over)):
        trouble = "out of quota" if out_of_quota else "overloaded"
        warning = f"{target.name} was {trouble}, so the question went to {plan.fallback.name}."
        fallback = None if out_of_quota else target
        plan = replace(plan, target=plan.fallback, fallback=fallback, failed_over=True, warnings=(warning,))
        return Send(plan, f"{target.name} is {trouble}; trying {plan.target.name}")
    if not can_retry:
        return None
    plan = replace(plan, retries_left=plan.retries_left - 1, garbled=plan.garbled or fault is Fault.GARBLED)
    return Send(plan, f"{error.message.rstrip('.')}; retrying in {delay_s:.1f} s", delay_s)
