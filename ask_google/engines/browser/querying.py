"""Puts one question or search to Google. A question that AI Mode does not answer gets the top search results."""

import asyncio
from typing import Any

from playwright.async_api import Page as Tab

from ask_google.config.settings import Settings
from ask_google.engines.browser.addresses import RECAP_CHARS, ai_mode_parameters, result_parameters
from ask_google.engines.browser.ai_mode import AiAnswer
from ask_google.engines.browser.pages import CHALLENGES, Blocker, PageContent
from ask_google.engines.browser.session import BrowserSession
from ask_google.engines.browser.visiting import follow_wrappers, visit
from ask_google.engines.protocol import Draft, Page, Support
from ask_google.errors import ApiError, AuthError, deadline_passed
from ask_google.models import Event, Listener, Question, Status
from ask_google.models.listings import Listing, Results, SearchQuery, Section
from ask_google.safety.scrubbing import Scrubber, escape_markdown
from ask_google.system.clock import RunningClock

_FALLBACK_RESULT_COUNT = 5
_UNRESOLVED_LABEL = "unresolved Google link"
_BULLET = "- "


class Google:
    """Google's search pages, as seen through one browser session."""

    def __init__(self, settings: Settings, session: BrowserSession) -> None:
        self._settings = settings
        self.session = session
        self.waiting_for = ""  # While a page waits for the user, this says what they have to do.

    async def answer(self, question: Question, draft: Draft, listener: Listener) -> None:
        """Fill the draft with AI Mode's answer, or else with the top search results and a warning."""
        async with self.session.tab(listener) as tab:
            content = await self._visit(tab, ai_mode_parameters(question), listener)
            if isinstance(content, AiAnswer):
                _write_ai_answer(content, question, draft)
            elif isinstance(content, Blocker):
                search_parameters = result_parameters(SearchQuery(text=question.topic))
                listings = await self._organic_results(tab, search_parameters, listener)
                _write_top_results(listings, draft, blocker=content)
            else:
                # Where AI Mode is not offered, Google may show ordinary results at its address.
                _write_top_results(content, draft, blocker=Blocker.UNAVAILABLE)
            destinations = await follow_wrappers(tab, [page.url for page in draft.pages])

        draft.pages = [page._replace(url=destinations.get(page.url) or page.url) for page in draft.pages]
        unresolved_count = list(destinations.values()).count(None)
        if unresolved_count:
            draft.warnings.append(f"{unresolved_count} source(s) keep an {_UNRESOLVED_LABEL}.")
        draft.queries = [question.text]
        draft.ended = True

    async def search(self, query: SearchQuery, listener: Listener) -> Results:
        """Return the organic results on the first page of a search."""
        parameters = result_parameters(query)
        timeout_ms = self._settings.timeout_ms
        try:
            async with RunningClock().timeout(timeout_ms / 1000), self.session.tab(listener) as tab:
                listings = await self._organic_results(tab, parameters, listener)
                destinations = await follow_wrappers(tab, [listing.url for listing in listings if listing.url])
        except TimeoutError:
            raise deadline_passed(timeout_ms, self.waiting_for) from None

        scrubber = self._settings.scrubber
        clean_listings = [_clean_listing(listing, destinations, scrubber) for listing in listings]
        return _as_results(scrubber.line(parameters["q"]), clean_listings)

    async def set_up(self, listener: Listener) -> None:
        """Show an AI Mode page in our profile until the user closes the window."""
        async with self.session.tab(listener) as tab:
            closed = asyncio.Event()
            tab.on("close", lambda _tab: closed.set())
            await tab.goto(f"{self._settings.browser_base_url}/search?q=weather&udm=50&hl=en", wait_until="commit")
            await closed.wait()

    async def _visit(self, tab: Tab, parameters: dict[str, str], listener: Listener) -> PageContent:
        def remember_and_report(event: Event) -> None:
            # The only status that a visit reports is that a challenge is waiting for the user.
            if isinstance(event, Status):
                self.waiting_for = f"{event.message}, or run `ask-google browser-setup`."
            listener(event)

        self.waiting_for = ""
        await self.session.pace()
        listener(Status("Searching in the browser"))
        return await visit(tab, parameters, self._settings, remember_and_report)

    async def _organic_results(self, tab: Tab, parameters: dict[str, str], listener: Listener) -> list[Listing]:
        content = await self._visit(tab, parameters, listener)
        if isinstance(content, list):
            return content
        if isinstance(content, Blocker) and content in CHALLENGES:
            raise AuthError(
                f"Google showed {content.value}, and a headless browser has nobody to deal with it.",
                "Run `ask-google browser-setup` once, or turn ASK_GOOGLE_BROWSER_HEADLESS off.",
            )
        raise ApiError("Google showed no result list.", "Look at it with `ask-google browser-setup`.")


def _write_ai_answer(answer: AiAnswer, question: Question, draft: Draft) -> None:
    draft.model = "google-ai-mode"
    draft.pages = answer.pages
    draft.supports = answer.supports
    draft.write(answer.text)
    if not answer.is_ready:
        draft.warnings.append("The page never said that the answer was finished; it may be partial.")
    if question.earlier or len(question.instruction) > RECAP_CHARS:
        draft.warnings.append("AI Mode was given only a shortened recap of the earlier messages.")


def _write_top_results(listings: list[Listing], draft: Draft, *, blocker: Blocker) -> None:
    """Write the first results as a list in which each item cites its page, and warn that `blocker` is why."""
    cause = f"AI Mode showed {blocker.value}" if blocker in CHALLENGES else blocker.value
    draft.warnings.append(f"{cause}, so these are top search results, not a synthesized answer.")
    draft.model = "google-search"
    if not listings:
        draft.write("The search matched no documents.")

    for index, listing in enumerate(listings[:_FALLBACK_RESULT_COUNT]):
        parts = [part for part in (listing.title, listing.snippet) if part]
        claim = escape_markdown(": ".join(parts))
        claim_start = len(draft.text.encode()) + len(_BULLET)
        draft.supports.append(Support(start=claim_start, text=claim, pages=(index,)))
        draft.pages.append(Page(listing.url or "", listing.title))
        draft.write(f"{_BULLET}{claim}\n")


def _clean_listing(listing: Listing, destinations: dict[str, str | None], scrubber: Scrubber) -> Listing:
    """Return the listing scrubbed, and with its wrapped link resolved, or else labelled as unresolved."""
    link = listing.url or ""
    # Only wrapped links are in `destinations`, where None marks one that could not be followed.
    destination = destinations.get(link, link)
    return Listing(
        title=scrubber.line(listing.title),
        url=scrubber.url(destination or link),
        details="" if destination else _UNRESOLVED_LABEL,
        snippet=scrubber.line(listing.snippet),
    )


def _as_results(query_text: str, listings: list[Listing]) -> Results:
    """Return the listings as results, whose JSON has the shape of Quarry's so that a program can read either."""
    entries = []
    for rank, listing in enumerate(listings, start=1):
        entry: dict[str, Any] = {"rank": rank, "title": listing.title, "url": listing.url, "snippet": listing.snippet}
        if listing.details == _UNRESOLVED_LABEL:
            entry["unresolved"] = True
        entries.append(entry)

    data = {
        "status": "completed",
        "query": {"text": query_text, "type": "web", "engine": "browser"},
        "results": {"organic": entries},
    }
    sections = [Section("Results", listings)] if listings else []
    return Results(query_text, sections, data)
