"""Makes an ended research run an Answer, through the same citing and assembly as any other."""

from collections.abc import Mapping
from dataclasses import replace

from ask_google.answering.assembly import assemble, to_candidate
from ask_google.config.settings import Settings
from ask_google.engines.agents import RunState
from ask_google.engines.protocol import MAX_REPLY_CHARS, Draft, reply_too_long
from ask_google.models import Answer, Diagnostics, Question, Run, Usage
from ask_google.research.cite_tags import Annotation, read_report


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
    real_urls: Mapping[str, str],
    warnings: list[str],
    settings: Settings,
) -> Answer:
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
