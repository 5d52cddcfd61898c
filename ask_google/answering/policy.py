"""Decides what to do after each request. It only computes, and request_loop.py carries out what it decides.

- A retry repeats a request that failed.
- A hedge sends a second request beside one that is still silent.
- A failover sends the question to the other tier.
- A second try asks again for an answer that came without sources.
"""

import enum
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from ask_google.engines.protocol import SPEND_RATE_LIMIT, Draft, Request, Target
from ask_google.errors import AskGoogleError, AuthError, Fault
from ask_google.models import Question

if TYPE_CHECKING:
    from ask_google.citations.cited_text import CitedText

_MAX_SEARCHES = 12  # Once a question counts as this many, it makes no further request.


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
    """A complete reply, which may become the answer.

    Attributes:
        is_rewording: Whether it only rewords the answer before it, and so takes that answer's sources.
        may_ask_again: Whether a lack of sources is a reason for a second try.
    """

    draft: Draft
    cited: "CitedText"
    source_quality: SourceQuality
    is_rewording: bool = False
    may_ask_again: bool = True


Outcome = Candidate | AskGoogleError | Silence


class Situation(NamedTuple):
    """What the policy needs to know about the moment of a decision.

    Attributes:
        backoff_s: How long a retry waits, unless the error names a wait of its own.
        in_flight: Whether a request is still open. Such a request has made no progress yet.
        searches: How many searches the question counts as so far, reported or assumed.
    """

    time_left_s: float
    backoff_s: float
    in_flight: bool
    searches: int


@dataclass(frozen=True)
class Plan:
    """The current request, and what may still follow it.

    Attributes:
        fallback: The other tier, while a failover to it is allowed.
        requests_left: How many requests of any kind may follow this one.
        asks_again: Whether an answer without sources gets a second try.
        warnings: What to tell the user if this request is the one that answers.
        first_reply: The answer without sources that this request tries to better.
    """

    target: Target
    fallback: Target | None
    retries_left: int
    requests_left: int
    asks_again: bool
    has_hedged: bool = False
    has_failed_over: bool = False
    has_retried_garbled: bool = False
    warnings: tuple[str, ...] = ()
    first_reply: Candidate | None = None

    @property
    def is_second_try(self) -> bool:
        return self.first_reply is not None

    @property
    def hedge_after_s(self) -> float | None:
        """How long the request may be silent before a hedge, or None if there is to be no hedge."""
        if self.has_hedged or self.is_second_try or self.requests_left == 0:
            return None
        return self.target.hedge_after_s

    def request(self, question: Question) -> Request:
        """Return the request to send. A second try insists on a search, and may think one step harder."""
        target = self.target
        if not self.is_second_try:
            return Request(question, target.model_id, target.thinking)
        return Request(question, target.model_id, target.second_try_thinking or target.thinking, insist_on_search=True)


class Send(NamedTuple):
    """Send the plan's request after a delay, and show the status meanwhile."""

    plan: Plan
    status: str
    delay_s: float = 0


class KeepWaiting(NamedTuple):
    """Send nothing, and wait for the request that is still open."""

    plan: Plan


# A candidate or an error ends the question.
Step = Send | KeepWaiting | Candidate | AskGoogleError


def next_step(plan: Plan, outcome: Outcome, now: Situation) -> Step:
    """Return what to do, now that the plan's request has had this outcome."""
    # A second try is the last request, however it ends.
    if plan.first_reply:
        return better_of(plan.first_reply, outcome)

    may_send = plan.requests_left > 0 and now.searches < _MAX_SEARCHES
    next_plan = replace(plan, requests_left=plan.requests_left - 1)
    if isinstance(outcome, Silence):
        if not may_send:
            return KeepWaiting(replace(plan, has_hedged=True))
        return Send(replace(next_plan, has_hedged=True), "No reply yet; starting a second request")

    if isinstance(outcome, Candidate):
        if may_send and plan.asks_again and _deserves_second_try(outcome):
            return _second_try(next_plan, outcome)
        return outcome

    if may_send:
        if recovery := _recovery(next_plan, outcome, now):
            return recovery
    # The other request of a hedge may yet answer, unless the key was refused.
    if now.in_flight and not isinstance(outcome, AuthError):
        return KeepWaiting(replace(plan, requests_left=0))
    return outcome


def better_of(first: Candidate, second: Outcome) -> Candidate:
    """Return the second outcome only if it is a whole answer with better sources than the first."""
    if isinstance(second, Candidate) and not second.draft.cut_off and second.source_quality > first.source_quality:
        return second
    return first


def _deserves_second_try(reply: Candidate) -> bool:
    # A reply that reached the output limit would only reach it again.
    return reply.may_ask_again and reply.source_quality < SourceQuality.SOURCED and not reply.draft.cut_off


def _second_try(plan: Plan, reply: Candidate) -> Send:
    if reply.source_quality is SourceQuality.OTHER_SITES:
        status = "No source is on a wanted site; asking again"
    else:
        status = "No sources came back; asking again"
    return Send(replace(plan, first_reply=reply), status)


def _recovery(plan: Plan, error: AskGoogleError, now: Situation) -> Send | None:
    """Return the request that may get past an error, or None if there is none."""
    # This limit lasts for minutes, and only the caller knows whether it can wait so long.
    if error.code == SPEND_RATE_LIMIT:
        return None
    fault = error.fault
    if fault is Fault.MODEL_MISSING and plan.target.alias:
        return _use_alias(plan, plan.target.alias)

    delay_s = error.retry_after_s or now.backoff_s
    is_garbled_again = fault is Fault.GARBLED and plan.has_retried_garbled
    can_retry = error.retryable and plan.retries_left > 0 and delay_s < now.time_left_s and not is_garbled_again

    is_out_of_quota = fault is Fault.MODEL_QUOTA or (fault is Fault.RATE_LIMITED and not can_retry)
    if plan.fallback and is_out_of_quota:
        return _fail_over(plan, plan.fallback, "out of quota", next_fallback=None)
    if plan.fallback and fault is Fault.OVERLOADED and not plan.has_failed_over:
        # An overload passes, so the question may come back to this tier.
        return _fail_over(plan, plan.fallback, "overloaded", next_fallback=plan.target)

    if not can_retry:
        return None
    plan = replace(plan, retries_left=plan.retries_left - 1)
    if fault is Fault.GARBLED:
        plan = replace(plan, has_retried_garbled=True)
    return Send(plan, f"{error.message.rstrip('.')}; retrying in {delay_s:.1f} s", delay_s)


def _use_alias(plan: Plan, alias: str) -> Send:
    missing_model = plan.target.model_id
    warning = f"{missing_model} is not available, so {alias} was used."
    target = plan.target._replace(model_id=alias, alias=None)
    plan = replace(plan, target=target, warnings=(*plan.warnings, warning))
    return Send(plan, f"{missing_model} is gone; trying {alias}")


def _fail_over(plan: Plan, fallback: Target, trouble: str, *, next_fallback: Target | None) -> Send:
    troubled_tier = plan.target.name
    warning = f"{troubled_tier} was {trouble}, so the question went to {fallback.name}."
    plan = replace(plan, target=fallback, fallback=next_fallback, has_failed_over=True, warnings=(warning,))
    return Send(plan, f"{troubled_tier} is {trouble}; trying {fallback.name}")
