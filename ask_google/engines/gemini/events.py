"""Reads the events of Gemini's reply into a draft: its text, sources, searches, token counts and ending."""

import html
import re
from typing import Any

from google.genai import types

from ask_google.engines.gemini.failures import dicts_in
from ask_google.engines.protocol import Draft, Page, Support, Tokens
from ask_google.errors import ApiError, Fault
from ask_google.models import REDIRECTS, Suggestion

# This matches one of Google's Search Suggestions: <a class="chip" href="https://www.google.com/search?q=tea">tea</a>
_SUGGESTION_LINK = re.compile(r'<a class="chip" href="(?P<url>[^"<>]*)"[^<>]*>(?P<query>[^<]*)</a>')
_CUT_OFF_REASONS = ("MAX_TOKENS", "CONTINUATION")
_GARBLED_REASONS = ("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL")


def read_event(event: types.GenerateContentResponse, draft: Draft) -> str:
    """Add an event to the draft, and return the text that it adds. Raise if the event ends the answer badly."""
    model_id = event.model_version or draft.model
    draft.model = model_id.removeprefix("models/")
    if event.usage_metadata:
        _read_usage(event.usage_metadata, draft)

    if event.prompt_feedback and event.prompt_feedback.block_reason:
        draft.ended = True
        reason = event.prompt_feedback.block_reason.value
        raise ApiError(f"Gemini blocked the prompt ({reason}).", "Reword the question or its context.")
    if not event.candidates:
        return ""

    candidate = event.candidates[0]
    parts = []
    if candidate.content and candidate.content.parts:
        parts = candidate.content.parts
    text = "".join(part.text for part in parts if part.text and not part.thought)
    draft.write(text)
    for part in parts:
        _read_step(part, draft)

    if candidate.grounding_metadata:
        _read_grounding(candidate.grounding_metadata, draft)
    if candidate.url_context_metadata:
        # As JSON, these entries have the same shape as those in a tool's response.
        url_context = candidate.url_context_metadata.model_dump(mode="json")
        _read_url_statuses(url_context["url_metadata"], draft)
    if candidate.finish_reason:
        _read_ending(candidate.finish_reason.value, draft)
    return text


def add_url_results(draft: Draft) -> None:
    """List each URL that Gemini read as a page, and warn of each that it could not read.

    Call this only after the last event. Supports name their pages by position, so adding a page earlier would shift
    the pages that later events bring.
    """
    listed_urls = {page.url for page in draft.pages}
    unlisted_pages = []
    for url, failure in draft.url_failures.items():
        if failure:
            draft.warnings.append(f"Gemini could not read {url} ({failure}).")
        elif url not in listed_urls:
            unlisted_pages.append(Page(url, title=""))

    if unlisted_pages:
        # A support may name a position past the last page, which must not come to mean one of the added pages.
        draft.supports = [_within_pages(support, len(draft.pages)) for support in draft.supports]
        draft.pages += unlisted_pages


def require_complete(draft: Draft) -> None:
    """Raise if the reply is empty or stopped before its end. The SDK treats neither as an error."""
    if draft.cut_off and not draft.has_text:
        raise ApiError(
            "Gemini reached its token limit before it wrote anything (MAX_TOKENS).",
            "Ask a narrower question, or lower the thinking level.",
        )
    if not draft.has_text:
        raise ApiError("Gemini sent an empty reply.", "Try again.", fault=Fault.TRANSIENT)
    if not draft.ended:
        raise ApiError("Gemini's reply stopped before its end.", "Try again.", fault=Fault.TRANSIENT)


def _within_pages(support: Support, page_count: int) -> Support:
    valid_indices = tuple(index for index in support.pages if index < page_count)
    return support._replace(pages=valid_indices)


def _read_usage(usage: types.GenerateContentResponseUsageMetadata, draft: Draft) -> None:
    """Replace the draft's token counts, since each event reports the totals so far."""
    prompt_tokens = usage.prompt_token_count or 0
    tool_tokens = usage.tool_use_prompt_token_count or 0
    text_tokens = usage.candidates_token_count or 0
    thought_tokens = usage.thoughts_token_count or 0
    draft.tokens = Tokens(
        input=prompt_tokens + tool_tokens,
        output=text_tokens + thought_tokens,
        cached=usage.cached_content_token_count or 0,
    )
    draft.tool_tokens = max(draft.tool_tokens, tool_tokens)
    draft.most_tokens = max(draft.most_tokens, draft.tokens.input + draft.tokens.output)


def _read_step(part: types.Part, draft: Draft) -> None:
    """Note any thought, tool call or tool response in the part. Each new one shows that the model is not hung."""
    if part.thought and part.text:
        draft.steps.add(hash(part.text))
    if response := part.tool_response:
        draft.steps.add(hash(("response", response.id)))
        _read_tool_response(response.response or {}, draft)
    if call := part.tool_call:
        draft.steps.add(hash((call.id, str(call.args))))
        _read_tool_call(call, draft)


def _read_tool_call(call: types.ToolCall, draft: Draft) -> None:
    if call.tool_type == types.ToolType.URL_CONTEXT:
        draft.read_urls = True
        return

    # Search is the only other tool that we offer.
    draft.used_search = True
    arguments = call.args or {}
    queries = arguments.get("queries")
    if isinstance(queries, list):
        draft.queries.extend(str(query) for query in queries)


def _read_tool_response(response: dict[str, Any], draft: Draft) -> None:
    """Read the URL statuses and Search Suggestions in a tool's response, which is often the only place they appear."""
    # The response has no schema. Recorded replies spell this key in the first way, and Google's guide in the second.
    url_statuses = response.get("url_metadata") or response.get("urls_metadata")
    _read_url_statuses(url_statuses, draft)

    suggestions_html = response.get("search_suggestions")
    if isinstance(suggestions_html, str):
        draft.used_search = True
        _read_suggestions(suggestions_html, draft)


def _read_grounding(grounding: types.GroundingMetadata, draft: Draft) -> None:
    # Supports name chunks by their position over all events, so even an empty chunk becomes a page.
    for chunk in grounding.grounding_chunks or ():
        web = chunk.web or types.GroundingChunkWeb()
        page = Page(url=web.uri or "", title=web.title or web.domain or "")
        draft.pages.append(page)
        # A search result comes as a redirect link, while a page that Gemini was asked to read keeps its URL.
        if page.url.startswith(REDIRECTS):
            draft.used_search = True

    for support in grounding.grounding_supports or ():
        if segment := support.segment:
            page_indices = tuple(support.grounding_chunk_indices or ())
            # Gemini leaves out a start of zero.
            draft.supports.append(Support(start=segment.start_index or 0, text=segment.text or "", pages=page_indices))

    draft.queries.extend(grounding.web_search_queries or ())
    if grounding.search_entry_point:
        _read_suggestions(grounding.search_entry_point.rendered_content or "", draft)


def _read_suggestions(suggestions_html: str, draft: Draft) -> None:
    # A tool's response and the grounding metadata give the same query different links. The later link is kept.
    suggestions_by_query = {suggestion.query: suggestion for suggestion in draft.suggestions}
    for link in _SUGGESTION_LINK.finditer(suggestions_html):
        query = html.unescape(link["query"])
        # In a URL, html.unescape would turn the start of a bare "&region=" or "&copy=" into a symbol.
        url = link["url"].replace("&amp;", "&")
        suggestions_by_query[query] = Suggestion(query, url)
    draft.suggestions = list(suggestions_by_query.values())


def _read_url_statuses(entries: object, draft: Draft) -> None:
    """Note whether Gemini could read each URL that it tried. One success outweighs any failure, earlier or later."""
    for entry in dicts_in(entries):
        draft.read_urls = True
        url = entry.get("retrieved_url")
        status = entry.get("url_retrieval_status")
        if not url or not isinstance(url, str) or not status:
            continue

        outcome = str(status).removeprefix("URL_RETRIEVAL_STATUS_").lower()
        was_read_earlier = url in draft.url_failures and draft.url_failures[url] is None
        if outcome == "success" or was_read_earlier:
            draft.url_failures[url] = None
        else:
            draft.url_failures[url] = outcome


def _read_ending(reason: str, draft: Draft) -> None:
    if reason == "FINISH_REASON_UNSPECIFIED":
        return
    draft.ended = True
    if reason == "STOP":
        return
    if reason in _CUT_OFF_REASONS:
        draft.cut_off = True
        return
    if reason in _GARBLED_REASONS:
        raise ApiError(f"Gemini garbled its answer ({reason}).", "Try again.", fault=Fault.GARBLED)
    # This is not retried, because it comes after dozens of billed searches and tends to happen again.
    if reason == "TOO_MANY_TOOL_CALLS":
        raise ApiError(f"Gemini gave up after too many searches ({reason}).", "Ask a narrower question.")
    raise ApiError(f"Gemini stopped without an answer ({reason}).", "Reword the question.")
