"""Turns a complete reply into an answer that is cited, scrubbed, and honest about its grounding."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ask_google.answering.follow_ups import with_earlier_sources
from ask_google.answering.policy import Candidate, SourceQuality
from ask_google.answering.redirects import count_redirect_links, with_unresolved_links_warning
from ask_google.answering.sites import on_site, site_warnings
from ask_google.engines.protocol import Draft
from ask_google.models import CitedAnswer, Diagnostics, GroundingStatus, Question, Suggestion, Usage
from ask_google.safety.scrubbing import Scrubber

_MAX_WARNING_CHARS = 1200
_MAX_MODEL_NAME_CHARS = 80
_STATUS_WARNINGS: dict[GroundingStatus, str] = {
    "model_cited": "The sources are links that the model wrote; Google did not confirm them.",
    "no_sources": "No sources: the model searched, but none came back, so this answer is unverified.",
    "not_searched": "No sources: no search was reported, so this answer may be from the model's memory.",
}


def to_candidate(
    question: Question, draft: Draft, scrubber: Scrubber, real_urls: Mapping[str, str] | None = None
) -> Candidate:
    """Cite a complete reply, and judge how well it is sourced. `real_urls` replaces redirect links."""
    # This loads markdown-it, which the first request should not wait for.
    from ask_google.citations.cited_text import CitedText, cite

    is_json = question.task in ("json", "extract") or (question.task == "chat" and _is_json_object(draft.text))
    if is_json:
        # Markdown's escapes would break JSON. Its own escapes keep a tag or an image inert if it is rendered anyway.
        text = scrubber.text(draft.text).replace("<", "\\u003c").replace("![", "!\\u005b")
        uncited = CitedText(text, markers=(), sources=(), citations=(), warnings=[], unconfirmed=frozenset())
        return Candidate(draft, uncited, SourceQuality.NOT_SEARCHED)

    searched = draft.searches > 0
    cited = cite(draft.text, draft.pages, draft.supports, scrubber, searched=searched, real_urls=real_urls or {})
    if not cited.sources:
        quality = SourceQuality.NO_SOURCES if searched else SourceQuality.NOT_SEARCHED
    elif question.sites and not on_site(cited.sources, question):
        quality = SourceQuality.OTHER_SITES
    else:
        quality = SourceQuality.SOURCED
    return Candidate(draft, cited, quality)


def assemble(
    question: Question,
    candidate: Candidate,
    usage: Usage,
    diagnostics: Diagnostics,
    warnings: list[str],
    scrubber: Scrubber,
) -> CitedAnswer:
    """Make the chosen reply into the answer. `warnings` are those that arose on the way to that reply."""
    draft = candidate.draft
    cited = candidate.cited
    is_rewording = candidate.is_rewording or (question.task == "chat" and not cited.sources)
    reworded_answer = question.earlier_answer if is_rewording else None

    all_warnings = [*draft.warnings, *warnings]
    # Nobody expects sources of a reply that was asked for without a search.
    if question.task == "search" or reworded_answer:
        source_warnings = _source_warnings(question, candidate, inherits_sources=reworded_answer is not None)
        all_warnings = [*source_warnings, *all_warnings, *cited.warnings]

    answer = CitedAnswer(
        question=scrubber.text(question.text),
        text=cited.text,
        markers=cited.markers,
        sources=cited.sources,
        citations=cited.citations,
        search_queries=_distinct_texts(scrubber.line(query) for query in draft.queries),
        search_suggestions=_scrubbed_suggestions(draft, scrubber),
        grounding_status=_grounding_status(candidate),
        cut_off=draft.cut_off,
        warnings=_distinct_texts(scrubber.line(warning, _MAX_WARNING_CHARS) for warning in all_warnings),
        usage=usage,
        on_site_sources=on_site(cited.sources, question) if question.sites else None,
        masked=question.masked,
        masked_places=question.masked_places,
        asked_at=time.time() - diagnostics.duration_ms / 1000,
        diagnostics=_scrubbed_diagnostics(diagnostics, scrubber),
    )
    if reworded_answer:
        answer = with_earlier_sources(answer, reworded_answer)
    if question.resolve_links:
        links_left = count_redirect_links(answer.sources)
        answer = replace(answer, warnings=tuple(with_unresolved_links_warning(answer.warnings, links_left)))
    return answer


def with_warnings(answer: CitedAnswer, warnings: Iterable[str], scrubber: Scrubber) -> CitedAnswer:
    """Return the answer with more warnings, leaving out any that it already has."""
    scrubbed = [scrubber.line(warning, _MAX_WARNING_CHARS) for warning in warnings]
    return replace(answer, warnings=_distinct_texts([*answer.warnings, *scrubbed]))


def _source_warnings(question: Question, candidate: Candidate, *, inherits_sources: bool) -> list[str]:
    """Return what a reader should know before trusting the answer and its sources."""
    cited = candidate.cited
    status = _grounding_status(candidate)
    warnings = []
    if status in _STATUS_WARNINGS and not inherits_sources:
        warnings.append(_STATUS_WARNINGS[status])
    if cited.unconfirmed and status != "model_cited":
        noun = "source" if len(cited.unconfirmed) == 1 else "sources"
        numbers = ", ".join(str(number) for number in sorted(cited.unconfirmed))
        warnings.append(f"Links that the model wrote, and Google did not confirm: {noun} {numbers}.")
    if candidate.draft.cut_off:
        warnings.append("The answer is cut off: the model reached its output limit (MAX_TOKENS).")
    return warnings + site_warnings(cited.sources, question)


def _distinct_texts(texts: Iterable[str]) -> tuple[str, ...]:
    """Return each text that is not empty once, in order."""
    return tuple(dict.fromkeys(text for text in texts if text))


def _scrubbed_suggestions(draft: Draft, scrubber: Scrubber) -> tuple[Suggestion, ...]:
    suggestions = []
    for suggestion in draft.suggestions:
        if url := scrubber.url(suggestion.url):
            suggestions.append(Suggestion(scrubber.line(suggestion.query), url))
    return tuple(dict.fromkeys(suggestions))


def _scrubbed_diagnostics(diagnostics: Diagnostics, scrubber: Scrubber) -> Diagnostics:
    route = diagnostics.router
    if route:
        route = replace(route, reason=scrubber.line(route.reason))
    served_model = scrubber.line(diagnostics.served_model, _MAX_MODEL_NAME_CHARS)
    return replace(diagnostics, served_model=served_model, router=route)


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _grounding_status(candidate: Candidate) -> GroundingStatus:
    cited = candidate.cited
    if not cited.sources:
        return "no_sources" if candidate.source_quality is SourceQuality.NO_SOURCES else "not_searched"
    if len(cited.unconfirmed) == len(cited.sources):
        return "model_cited"
    return "grounded" if cited.markers else "sources_only"
