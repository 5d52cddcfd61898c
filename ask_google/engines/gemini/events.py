"""Reads Gemini's stream events into a draft."""

import html
import re
from typing import Any

from google.genai import types

from ask_google.engines.gemini.failures import dicts_in
from ask_google.engines.protocol import Draft, Page, Support, Tokens
from ask_google.errors import ApiError, Fault
from ask_google.models import REDIRECTS, Suggestion

_CHIP = re.compile(r'<a class="chip" href="([^"<>]*)"[^<>]*>([^<]*)</a>')
_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
_GARBLED = ("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL")


def read_event(event: types.GenerateContentResponse, draft: Draft) -> str:
    """Add the event to the draft and return its new text. Raises if the event ends the answer badly."""
    draft.model = (event.model_version or draft.model).removeprefix("models/")
    if usage := event.usage_metadata:
        draft.tokens = Tokens(
            (usage.prompt_token_count or 0) + (usage.tool_use_prompt_token_count or 0),
            (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
            usage.cached_content_token_count or 0,
        )
        draft.tool_tokens = max(draft.tool_tokens, usage.tool_use_prompt_token_count or 0)
        draft.most_tokens = max(draft.most_tokens, draft.tokens.input + draft.tokens.output)
    if event.prompt_feedback and (blocked := event.prompt_feedback.block_reason):
        draft.ended = True
        raise ApiError(f"Gemini blocked the prompt ({blocked.value}).", "Reword the question or its context.")
    if not event.candidates:
        return ""
    candidate = event.candidates[0]
    parts = candidate.content.parts if candidate.content else None
    text = "".join(part.text for part in parts or () if part.text and not part.thought)
    draft.write(text)
    for part in parts or ():
        _read_step(part, draft)
    if candidate.grounding_metadata:
        _read_grounding(candidate.grounding_metadata, draft)
    if candidate.url_context_metadata:
        _read_url_statuses(candidate.url_context_metadata.model_dump(mode="json")["url_metadata"], draft)
    if candidate.finish_reason:
        _read_ending(candidate.finish_reason.value, draft)
    return text


def add_url_results(draft: Draft) -> None:
    """Make each page that was read a source, and each other a warning. Only at the end, as chunks go by index."""
    draft.warnings += (f"Gemini could not read {url} ({why})." for url, why in draft.url_failures.items() if why)
    listed, chunks = {page.url for page in draft.pages}, len(draft.pages)
    if unlisted := [Page(url, "") for url, why in draft.url_failures.items() if not why and url not in listed]:
        draft.pages += unlisted
        # An index past the last chunk must not come to mean one of these.
        draft.supports = [each._replace(pages=tuple(n for n in each.pages if n < chunks)) for each in draft.supports]


def require_complete(draft: Draft) -> None:
    """The SDK raises nothing for an empty body or a stream that just stops."""
    if draft.cut_off and not draft.has_text:
        raise ApiError(
            "Gemini reached its token limit before it wrote anything (MAX_TOKENS).",
            "Ask a narrower question, or lower the thinking level.",
        )
    if not draft.has_text:
        raise ApiError("Gemini sent an empty reply.", "Try again.", fault=Fault.TRANSIENT)
    if not draft.ended:
        raise ApiError("Gemini's reply stopped before its end.", "Try again.", fault=Fault.TRANSIENT)


def _read_step(part: types.Part, draft: Draft) -> None:
    if part.thought and part.text:
        draft.steps.add(hash(part.text))
    if response := part.tool_response:
        draft.steps.add(hash(("response", response.id)))
        _read_tool_response(response.response or {}, draft)
    if call := part.tool_call:
        draft.steps.add(hash((call.id, str(call.args))))
        if call.tool_type == types.ToolType.URL_CONTEXT:
            draft.read_urls = True
        else:
            draft.used_search = True
            queries = (call.args or {}).get("queries")
            draft.queries += map(str, queries) if isinstance(queries, list) else ()


def _read_tool_response(response: dict[str, Any], draft: Draft) -> None:
    """Often the only report of these. It has no schema: recordings say `url_metadata`, the guide `urls_metadata`."""
    _read_url_statuses(response.get("url_metadata") or response.get("urls_metadata"), draft)
    if isinstance(chips := response.get("search_suggestions"), str):
        draft.used_search = True
        _read_suggestions(chips, draft)


def _read_grounding(grounding: types.GroundingMetadata, draft: Draft) -> None:
    # Indices count chunks over all events, so even an empty chunk keeps its place.
    for chunk in grounding.grounding_chunks or ():
        web = chunk.web or types.GroundingChunkWeb()
        draft.pages.append(Page(web.uri or "", web.title or web.domain or ""))
        draft.used_search |= (web.uri or "").startswith(REDIRECTS)  # a page that was only read keeps its own URL
    for support in grounding.grounding_supports or ():
        if segment := support.segment:
            pages = tuple(support.grounding_chunk_indices or ())
            draft.supports.append(Support(segment.start_index or 0, segment.text or "", pages))
    draft.queries += grounding.web_search_queries or ()
    if grounding.search_entry_point:
        _read_suggestions(grounding.search_entry_point.rendered_content or "", draft)


def _read_suggestions(chips: str, draft: Draft) -> None:
    # html.unescape would turn a bare `&region=` or `&copy=` into a symbol.
    found = [Suggestion(html.unescape(query), url.replace("&amp;", "&")) for url, query in _CHIP.findall(chips)]
    # A tool's response and the metadata each give a query a link of their own.
    draft.suggestions = list({each.query: each for each in [*draft.suggestions, *found]}.values())


def _read_url_statuses(entries: object, draft: Draft) -> None:
    for entry in dicts_in(entries):
        draft.read_urls = True
        url, status = entry.get("retrieved_url"), entry.get("url_retrieval_status")
        if url and isinstance(url, str) and status:
            outcome = str(status).removeprefix("URL_RETRIEVAL_STATUS_").lower()
            was_read = outcome == "success" or draft.url_failures.get(url, outcome) is None
            draft.url_failures[url] = None if was_read else outcome


def _read_ending(reason: str, draft: Draft) -> None:
    if reason == "FINISH_REASON_UNSPECIFIED":
        return
    draft.ended = True
    if reason in _CUT_OFF:
        draft.cut_off = True
    elif reason in _GARBLED:
        raise ApiError(f"Gemini garbled its answer ({reason}).", "Try again.", fault=Fault.GARBLED)
    elif reason == "TOO_MANY_TOOL_CALLS":  # it comes after dozens of billed searches, and tends to recur
        raise ApiError(f"Gemini gave up after too many searches ({reason}).", "Ask a narrower question.")
    elif reason != "STOP":
        raise ApiError(f"Gemini stopped without an answer ({reason}).", "Reword the question.")
