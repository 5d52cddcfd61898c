"""A follow-up that only rewords or translates an answer needs no search, and keeps that answer's sources."""

from dataclasses import replace

from ask_google.answering.policy import Candidate
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Engine
from ask_google.models import CitedAnswer, Question

_NOTE = "reworded, with the earlier answer's sources"


def may_be_rewording(question: Question, candidate: Candidate, settings: Settings, engine: Engine) -> bool:
    """Whether to ask the router model. New material, or a wish for certain sources, shows that it is none."""
    has_router = "model" in engine.capabilities.options and settings.router_enabled and settings.router_mode != "local"
    is_new = question.context or question.attachments or question.schema or question.sites or question.since
    is_unsourced_follow_up = question.task == "search" and question.earlier and not candidate.cited.sources
    return bool(has_router and is_unsourced_follow_up and not is_new)


def with_verdict(question: Question, candidate: Candidate, *, is_rewording: bool | None) -> Candidate:
    """With no verdict, nothing is cited, and nothing more is spent unless sources are required."""
    lacks_sources = not (is_rewording and question.earlier_answer and question.earlier_answer.sources)
    may_ask_again = is_rewording is False or (question.require_sources and lacks_sources)
    return candidate._replace(is_rewording=bool(is_rewording), may_ask_again=may_ask_again)


def with_earlier_sources(answer: CitedAnswer, earlier: CitedAnswer) -> CitedAnswer:
    """The markers stay behind: nothing has checked which of the new sentences a source backs."""
    return replace(
        answer,
        sources=earlier.sources,
        grounding_status="sources_only" if earlier.grounding_status == "grounded" else earlier.grounding_status,
        warnings=tuple(dict.fromkeys([*earlier.warnings, *answer.warnings])),
        diagnostics=replace(answer.diagnostics, notes=(*answer.diagnostics.notes, *[_NOTE] * bool(earlier.sources))),
    )
