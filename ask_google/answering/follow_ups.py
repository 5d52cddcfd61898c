"""A follow-up that only rewords or translates an answer needs no search, and keeps that answer's sources."""

from dataclasses import replace

from ask_google.answering.policy import Candidate
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Engine
from ask_google.models import CitedAnswer, Question

_NOTE = "reworded, with the earlier answer's sources"


def may_be_rewording(question: Question, candidate: Candidate, settings: Settings, engine: Engine) -> bool:
    """Return whether to ask the router model if an unsourced reply only rewords the answer before it."""
    has_router = "model" in engine.capabilities.options and settings.router_enabled and settings.router_mode != "local"
    if not has_router:
        return False
    # New material, or a wish for certain sources, shows that the follow-up wants new facts.
    if question.context or question.attachments or question.schema or question.sites or question.since:
        return False
    is_follow_up = question.task == "search" and bool(question.earlier)
    return is_follow_up and not candidate.cited.sources


def with_verdict(question: Question, candidate: Candidate, *, is_rewording: bool | None) -> Candidate:
    """Apply the router model's verdict to a reply. `is_rewording` is None if the router gave no verdict."""
    if is_rewording is None:
        # Nothing is cited, and nothing more is spent unless sources are required.
        return candidate._replace(is_rewording=False, may_ask_again=question.require_sources)
    if not is_rewording:
        return candidate._replace(is_rewording=False, may_ask_again=True)
    earlier = question.earlier_answer
    inherits_sources = earlier is not None and bool(earlier.sources)
    return candidate._replace(is_rewording=True, may_ask_again=question.require_sources and not inherits_sources)


def with_earlier_sources(answer: CitedAnswer, earlier: CitedAnswer) -> CitedAnswer:
    """Give a reworded answer the sources of the answer that it rewords.

    The markers stay behind, because nothing has checked which of the new sentences a source backs.
    """
    grounding_status = earlier.grounding_status
    if grounding_status == "grounded":
        grounding_status = "sources_only"
    notes = list(answer.diagnostics.notes)
    if earlier.sources:
        notes.append(_NOTE)
    return replace(
        answer,
        sources=earlier.sources,
        earlier_search_at=earlier.searched_at,
        grounding_status=grounding_status,
        warnings=tuple(dict.fromkeys([*earlier.warnings, *answer.warnings])),
        diagnostics=replace(answer.diagnostics, notes=tuple(notes)),
    )
