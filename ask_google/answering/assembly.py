"""Makes the winning draft an Answer: cited, scrubbed, and honest about its grounding."""

from dataclasses import replace

from ask_google.citations.citing import cite
from ask_google.engines.protocol import Draft
from ask_google.models import Answer, Diagnostics, GroundingStatus, Question, Suggestion, Usage
from ask_google.safety.scrubbing import Scrubber

_STATUS_WARNINGS: dict[GroundingStatus, str] = {
    "not_searched": "No sources: the model did not search, so this answer is from its memory and unverified.",
    "no_sources": "No sources: the search returned none for this answer, so it is unverified.",
}


def finish(
    question: Question,
    draft: Draft,
    usage: Usage,
    diagnostics: Diagnostics,
    warnings: list[str],
    scrubber: Scrubber,
) -> Answer:
    cited = cite(draft.text, draft.pages, draft.supports, scrubber)
    queries = dict.fromkeys(filter(None, map(scrubber.line, draft.queries)))
    suggestions = dict.fromkeys(
        Suggestion(scrubber.line(each.query), link) for each in draft.suggestions if (link := scrubber.url(each.url))
    )
    status: GroundingStatus
    if cited.sources:
        status = "grounded" if cited.markers else "sources_only"
    else:
        status = "no_sources" if queries else "not_searched"
    notices = [
        _STATUS_WARNINGS.get(status, ""),
        "The answer is cut off: the model reached its output limit (MAX_TOKENS)." if draft.cut_off else "",
        *draft.warnings,
        *warnings,
        *cited.warnings,
    ]
    route = diagnostics.router
    return Answer(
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
        masked=question.masked,
        diagnostics=replace(
            diagnostics,
            served_model=scrubber.line(diagnostics.served_model, 80),
            router=route and replace(route, reason=scrubber.line(route.reason)),
        ),
    )
