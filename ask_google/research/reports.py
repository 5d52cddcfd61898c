"""Turns an ended research run into a `CitedAnswer`, through the same citing and assembly as any other answer."""

from collections.abc import Mapping
from dataclasses import replace

from ask_google.answering.assembly import assemble, to_candidate
from ask_google.config.settings import Settings
from ask_google.engines.protocol import MAX_REPLY_CHARS, Draft, ResearchAgent, RunState, reply_too_long
from ask_google.models import REDIRECT_HOST, CitedAnswer, Diagnostics, Question, Run, Usage
from ask_google.research.cite_tags import read_report
from ask_google.safety.masking import mask_secrets

_LONGEST_AGENT_NAME = 80
_OUTCOMES_BY_STATUS = {"completed": "completed", "failed": "failed", "cancelled": "was cancelled"}


def run_usage(state: RunState, run: Run, agent: ResearchAgent) -> Usage:
    """Return what an ended run used. Where Google gives no count of searches, the likely number is assumed."""
    if state.tokens is None:
        return Usage(searches=_likely_searches(run, agent), cost_usd=None)

    if state.searches is not None:
        searches = state.searches
    elif _has_links_from_searches(state):
        searches = _likely_searches(run, agent)
    else:
        searches = 0
    return agent.price(run.agent, state.tokens, searches)


def _likely_searches(run: Run, agent: ResearchAgent) -> int:
    is_max_agent = run.agent == agent.estimate(max_agent=True).agent
    return agent.estimate(max_agent=is_max_agent).searches


def _has_links_from_searches(state: RunState) -> bool:
    """Return whether the report has one of Google's redirect links, which only a search produces."""
    if REDIRECT_HOST in state.text:
        return True
    return any(REDIRECT_HOST in page.url for _, page in state.annotations)


def echoed_question(state: RunState, run: Run, settings: Settings) -> Question:
    """Return a run's question as Google echoes it, for a run that this process did not start."""
    text = settings.scrubber.text(state.question).strip()
    if not text or len(text) > settings.max_question_length:
        return Question(text=f"Research run {run.id}")
    # Another client may have sent it without masking.
    masked = mask_secrets(text, settings.scrubber, typed=True)
    return Question(text=masked.text)


def read_draft(state: RunState, run: Run, usage: Usage) -> Draft:
    """Return a run's report in the form in which an engine gives an ordinary reply."""
    if len(state.text) > MAX_REPLY_CHARS:
        raise reply_too_long()
    report = read_report(state.text, state.annotations)

    draft = Draft(state.agent or run.agent, pages=list(report.pages), supports=list(report.supports))
    draft.write(report.text)
    # The agent does not list its queries, so only the count shows whether it searched.
    draft.used_search = usage.searches > 0
    if state.status != "completed":
        draft.warnings.append(f"The report is partial: {how_it_ended(state)}")
    if usage.searches and state.searches is None:
        draft.warnings.append(f"Google reported no count of searches, so the usual {usage.searches} are assumed.")
    return draft


def how_it_ended(state: RunState) -> str:
    """Return words such as "the run failed. Out of capacity.", which can follow a colon."""
    outcome = _OUTCOMES_BY_STATUS.get(state.status, "ended early")
    return f"the run {outcome}. {state.reason}".rstrip()


def report_answer(
    question: Question,
    draft: Draft,
    run: Run,
    usage: Usage,
    warnings: list[str],
    settings: Settings,
    real_urls: Mapping[str, str],
) -> CitedAnswer:
    """Cite a report's draft, and return it as an answer. `real_urls` has the page behind each resolved link."""
    agent = settings.scrubber.line(run.agent, _LONGEST_AGENT_NAME)
    duration_s = max(run.ended_at - run.started_at, 0) if run.ended_at else 0
    diagnostics = Diagnostics(
        requested_model=agent,
        model=agent,
        served_model=draft.model,
        attempts=1,
        duration_ms=round(duration_s * 1000),
        notes=(settings.key_notice,) if settings.key_notice else (),
    )
    candidate = to_candidate(question, draft, settings.scrubber, real_urls)
    answer = assemble(question, candidate, usage, diagnostics, warnings, settings.scrubber)
    return replace(answer, cut_off=run.status != "completed", asked_at=run.started_at, run_id=run.id)
