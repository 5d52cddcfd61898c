"""Makes a complete draft a CitedAnswer: cited, scrubbed, and honest about its grounding."""

import json
import time
from collections.abc import Mapping
from dataclasses import replace

from ask_google.answering.follow_ups import with_earlier_sources
from ask_google.answering.policy import Candidate, SourceQuality
from ask_google.answering.redirects import count_redirect_links, with_unresolved_links_warning
from ask_google.answering.sites import on_site, site_warnings
from ask_google.citations.cited_text import Cited, cite
from ask_google.engines.protocol import Draft
from ask_google.models import CitedAnswer, Diagnostics, GroundingStatus, Question, Suggestion, Usage
from ask_google.safety.scrubbing import Scrubber

_STATUS_WARNINGS: dict[GroundingStatus, str] = {
    "model_cited": "The sources are links that the model wrote; Google did not confirm them.",
    "no_sources": "No sources: the model searched, but none came back, so this answer is unverified.",
    "not_searched": "No sources: no search was reported, so this answer may be from the model's memory.",
}


def to_candidate(
    question: Question, draft: Draft, scrubber: Scrubber, real_urls: Mapping[str, str] | None = None
) -> Candidate:
    if question.task in ("json", "extract") or (question.task == "chat" and _is_json_object(draft.text)):
        # Markdown's escapes would break it. JSON's own keep a tag or an image inert if it is rendered all the same.
        text = scrubber.text(draft.text).replace("<", "\\u003c").replace("![", "!\\u005b")
        return Candidate(draft, Cited(text, (), (), (), [], frozenset()), SourceQuality.NOT_SEARCHED)
    searched = draft.searches > 0
    cited = cite(draft.text, draft.pages, draft.supports, scrubber, searched=searched, real_urls=real_urls or {})
    if cited.sources:
        is_elsewhere = question.sites and not on_site(cited.sources, question)
        return Candidate(draft, cited, SourceQuality.OTHER_SITES if is_elsewhere else SourceQuality.SOURCED)
    return Candidate(draft, cited, SourceQuality.NO_SOURCES if searched else SourceQuality.NOT_SEARCHED)


def assemble(
    question: Question,
    candidate: Candidate,
    usage: Usage,
    diagnostics: Diagnostics,
    warnings: list[str],
    scrubber: Scrubber,
) -> CitedAnswer:
    draft, cited, status = candidate.draft, candidate.cited, _status(candidate)
    is_rewording = candidate.is_rewording or (question.task == "chat" and not cited.sources)
    reworded = question.earlier_answer if is_rewording else None
    queries = dict.fromkeys(filter(None, map(scrubber.line, draft.queries)))
    suggestions = dict.fromkeys(
        Suggestion(scrubber.line(each.query), link) for each in draft.suggestions if (link := scrubber.url(each.url))
    )
    notices = [
        "" if reworded else _STATUS_WARNINGS.get(status, ""),
        f"Links that the model wrote, and Google did not confirm: {_numbers(cited.unconfirmed)}."
        if cited.unconfirmed and status != "model_cited"
        else "",
        "The answer is cut off: the model reached its output limit (MAX_TOKENS)." if draft.cut_off else "",
        *site_warnings(cited.sources, question),
        *draft.warnings,
        *warnings,
        *cited.warnings,
    ]
    if question.task != "search" and not reworded:  # nobody expects sources of it
        notices = [*draft.warnings, *warnings]
    route = diagnostics.router
    answer = CitedAnswer(
        question=scrubber.text(question.text),
        text=cited.text,
        markers=cited.markers,
        sources=cited.sources,
        citations=cited.citations,
        search_queries=tuple(queries),
        search_suggestions=tuple(suggestions),
        grounding_status=status,
        cut_off=draft.cut_off,
        warnings=tuple(dict.fromkeys(scrubber.line(notice, 1200) for notice in notices if notice)),
        usage=usage,
        on_site_sources=on_site(cited.sources, question) if question.sites else None,
        masked=question.masked,
        masked_places=question.masked_places,
        asked_at=time.time() - diagnostics.duration_ms / 1000,
        diagnostics=replace(
            diagnostics,
            served_model=scrubber.line(diagnostics.served_model, 80),
            router=route and replace(route, reason=scrubber.line(route.reason)),
        ),
    )
    if reworded:
        answer = with_earlier_sources(answer, reworded)
    if question.resolve_links:
        links_left = count_redirect_links(answer.sources)
        answer = replace(answer, warnings=tuple(with_unresolved_links_warning(answer.warnings, links_left)))
    return answer


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _status(candidate: Candidate) -> GroundingStatus:
    cited = candidate.cited
    if not cited.sources:
        return "no_sources" if candidate.source_quality is SourceQuality.NO_SOURCES else "not_searched"
    if len(cited.unconfirmed) == len(cited.sources):
        return "model_cited"
    return "grounded" if cited.markers else "sources_only"


def _numbers(numbers: frozenset[int]) -> str:
    return f"source{'s' * (len(numbers) > 1)} {', '.join(map(str, sorted(numbers)))}"
