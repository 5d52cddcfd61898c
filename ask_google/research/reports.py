"""Makes an ended research run a CitedAnswer, through the same citing and assembly as any other."""

from collections.abc import Mapping
from dataclasses import replace

from ask_google.answering.assembly import assemble, to_candidate
from ask_google.config.settings import Settings
from ask_google.engines.protocol import MAX_REPLY_CHARS, Draft, ResearchAgent, RunState, reply_too_long
from ask_google.models import REDIRECT_HOST, CitedAnswer, Diagnostics, Question, Run, Usage
from ask_google.research.cite_tags import Annotation, read_report
from ask_google.safety.masking import mask_secrets


def run_usage(state: RunState, run: Run, agent: ResearchAgent) -> Usage:
    larger = agent.estimate(max_agent=True)
    likely = (larger if run.agent == larger.agent else agent.estimate(max_agent=False)).searches
    if state.tokens is None:
        return Usage(likely, cost_usd=None)
    if state.searches is not None:
        return agent.price(run.agent, state.tokens, state.searches)
    # The count can be missing although the report's links came from searches.
    links = [state.text, *(page.url for _, page in state.annotations)]
    return agent.price(run.agent, state.tokens, likely if any(REDIRECT_HOST in each for each in links) else 0)


def echoed_question(state: RunState, run: Run, settings: Settings) -> Question:
    """The question of a run that another client started, perhaps without masking."""
    text = settings.scrubber.text(state.question).strip()
    if not 0 < len(text) <= settings.max_question_length:
        return Question(text=f"Research run {run.id}")
    return Question(text=mask_secrets(text, settings.scrubber, typed=True)[0])


def read_draft(state: RunState, run: Run, usage: Usage) -> Draft:
    if len(state.text) > MAX_REPLY_CHARS:
        raise reply_too_long()
    report = read_report(state.text, [Annotation(*each) for each in state.annotations])
    draft = Draft(state.agent or run.agent, pages=list(report.pages), supports=list(report.supports))
    draft.write(report.text)
    draft.used_search = usage.searches > 0  # the agent reports no queries
    if state.status != "completed":
        draft.warnings.append(f"The report is partial: {ending(state)}")
    if usage.searches and state.searches is None:
        draft.warnings.append(f"Google reported no count of searches, so the usual {usage.searches} are assumed.")
    return draft


def ending(state: RunState) -> str:
    how = {"completed": "completed", "failed": "failed", "cancelled": "was cancelled"}.get(state.status, "ended early")
    return f"the run {how}. {state.reason}".rstrip()


def report_answer(
    question: Question,
    draft: Draft,
    run: Run,
    usage: Usage,
    warnings: list[str],
    settings: Settings,
    real_urls: Mapping[str, str],
) -> CitedAnswer:
    agent = settings.scrubber.line(run.agent, 80)
    diagnostics = Diagnostics(
        requested_model=agent,
        model=agent,
        served_model=draft.model,
        attempts=1,
        duration_ms=max(round(((run.ended_at or run.started_at) - run.started_at) * 1000), 0),
        notes=tuple(filter(None, [settings.key_notice])),
    )
    candidate = to_candidate(question, draft, settings.scrubber, real_urls)
    answer = assemble(question, candidate, usage, diagnostics, warnings, settings.scrubber)
    return replace(answer, cut_off=run.status != "completed", asked_at=run.started_at, run_id=run.id)
