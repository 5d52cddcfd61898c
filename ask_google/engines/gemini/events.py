"""Reads Gemini's stream events into a draft."""

import html
import re

from google.genai import types

from ask_google.engines.gemini.redirects import REDIRECTS
from ask_google.engines.protocol import Draft, Page, Support, Tokens
from ask_google.errors import ApiError, Fault
from ask_google.models import Suggestion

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
        _read_url_statuses(candidate.url_context_metadata, draft)
    if candidate.finish_reason:
        _read_ending(candidate.finish_reason.value, draft)
    return text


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
    if call := part.tool_call:
        draft.steps.add(hash((call.id, str(call.args))))
        if call.tool_type == types.ToolType.URL_CONTEXT:
            draft.read_urls = True
        else:
            draft.used_search = True
            queries = (call.args or {}).get("queries")
            draft.queries += map(str, queries) if isinstance(queries, list) else ()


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
        for url, query in _CHIP.findall(grounding.search_entry_point.rendered_content or ""):
            # html.unescape would turn a bare `&region=` or `&copy=` into a symbol.
            draft.suggestions.append(Suggestion(html.unescape(query), url.replace("&amp;", "&")))


def _read_url_statuses(metadata: types.UrlContextMetadata, draft: Draft) -> None:
    for page in metadata.url_metadata or ():
        draft.read_urls = True
        status = page.url_retrieval_status
        if status and status != types.UrlRetrievalStatus.URL_RETRIEVAL_STATUS_SUCCESS:
            reason = status.value.removeprefix("URL_RETRIEVAL_STATUS_").lower()
            draft.warnings.append(f"Gemini could not read {page.retrieved_url} ({reason}).")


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
