"""Puts a question or a search to Google: AI Mode where it is offered, organic results where it is not."""

import asyncio

from playwright.async_api import Page as Tab

from ask_google.config.settings import Settings
from ask_google.engines.browser.addresses import RECAP_CHARS, ai_mode_parameters, result_parameters
from ask_google.engines.browser.ai_mode import AiAnswer
from ask_google.engines.browser.pages import CHALLENGES, Blocker, Reading
from ask_google.engines.browser.session import BrowserSession
from ask_google.engines.browser.visiting import follow_wrappers, visit
from ask_google.engines.protocol import Draft, Page, Support
from ask_google.errors import ApiError, AuthError, deadline_passed
from ask_google.models import Event, Listener, Question, Status
from ask_google.models.listings import Listing, Results, SearchQuery, Section
from ask_google.safety.scrubbing import escape_markdown
from ask_google.system.clock import RunningClock

_FALLBACK_RESULTS = 5
_UNRESOLVED = "unresolved Google link"


class Google:
    def __init__(self, settings: Settings, session: BrowserSession) -> None:
        self._settings = settings
        self.session = session
        self.waiting_for = ""

    async def answer(self, question: Question, draft: Draft, listener: Listener) -> None:
        async with self.session.tab(listener) as tab:
            reading = await self._visit(tab, ai_mode_parameters(question), listener)
            if isinstance(reading, AiAnswer):
                draft.model, draft.pages, draft.supports = "google-ai-mode", reading.pages, reading.supports
                draft.write(reading.text)
                if not reading.is_ready:
                    draft.warnings.append("The page never said that the answer was finished; it may be partial.")
                if question.earlier or len(question.instruction) > RECAP_CHARS:
                    draft.warnings.append("AI Mode was given only a shortened recap of the earlier messages.")
            else:
                why = reading if isinstance(reading, Blocker) else Blocker.UNAVAILABLE
                if isinstance(reading, Blocker):
                    reading = await self._organic(tab, result_parameters(SearchQuery(text=question.topic)), listener)
                cause = f"AI Mode showed {why.value}" if why in CHALLENGES else why.value
                draft.warnings.append(f"{cause}, so these are top search results, not a synthesized answer.")
                _write_listings(reading[:_FALLBACK_RESULTS], draft)
            targets = await follow_wrappers(tab, [page.url for page in draft.pages])
        draft.pages = [page._replace(url=targets.get(page.url) or page.url) for page in draft.pages]
        if unresolved := list(targets.values()).count(None):
            draft.warnings.append(f"{unresolved} source(s) keep an {_UNRESOLVED}.")
        draft.queries, draft.ended = [question.text], True

    async def search(self, wanted: SearchQuery, listener: Listener) -> Results:
        address, scrubber = result_parameters(wanted), self._settings.scrubber
        try:
            async with RunningClock().timeout(self._settings.timeout_ms / 1000), self.session.tab(listener) as tab:
                found = await self._organic(tab, address, listener)
                targets = await follow_wrappers(tab, [each.url for each in found if each.url])
        except TimeoutError:
            raise deadline_passed(self._settings.timeout_ms, self.waiting_for) from None
        listings, organic = [], []
        for rank, each in enumerate(found, 1):
            target = targets.get(each.url or "", each.url)
            url, snippet = scrubber.url(target or each.url or ""), scrubber.line(each.snippet)
            listings.append(Listing(scrubber.line(each.title), url, "" if target else _UNRESOLVED, snippet))
            entry = {"rank": rank, "title": listings[-1].title, "url": url, "snippet": snippet}
            organic.append(entry | ({} if target else {"unresolved": True}))
        query = scrubber.line(address["q"])
        data = {
            "status": "completed",
            "query": {"text": query, "type": "web", "engine": "browser"},
            "results": {"organic": organic},
        }
        return Results(query, [Section("Results", listings)] if listings else [], data)

    async def set_up(self, listener: Listener) -> None:
        """Show Google in our profile until the person closes the window."""
        async with self.session.tab(listener) as tab:
            closed = asyncio.Event()
            tab.on("close", lambda _: closed.set())
            await tab.goto(f"{self._settings.browser_base_url}/search?q=weather&udm=50&hl=en", wait_until="commit")
            await closed.wait()

    async def _visit(self, tab: Tab, parameters: dict[str, str], listener: Listener) -> Reading:
        def listen(event: Event) -> None:
            if isinstance(event, Status):
                self.waiting_for = f"{event.message}, or run `ask-google browser-setup`."
            listener(event)

        self.waiting_for = ""
        await self.session.pace()
        listener(Status("Searching in the browser"))
        return await visit(tab, parameters, self._settings, listen)

    async def _organic(self, tab: Tab, parameters: dict[str, str], listener: Listener) -> list[Listing]:
        reading = await self._visit(tab, parameters, listener)
        if isinstance(reading, list):
            return reading
        if isinstance(reading, Blocker) and reading in CHALLENGES:
            raise AuthError(
                f"Google showed {reading.value}, and a headless browser has nobody to deal with it.",
                "Run `ask-google browser-setup` once, or turn ASK_GOOGLE_BROWSER_HEADLESS off.",
            )
        raise ApiError("Google showed no result list.", "Look at it with `ask-google browser-setup`.")


def _write_listings(listings: list[Listing], draft: Draft) -> None:
    draft.model = "google-search"
    for index, listing in enumerate(listings):
        line = escape_markdown(": ".join(filter(None, (listing.title, listing.snippet))))
        draft.supports.append(Support(len(draft.text.encode()) + 2, line, (index,)))
        draft.pages.append(Page(listing.url or "", listing.title))
        draft.write(f"- {line}\n")
    if not listings:
        draft.write("The search matched no documents.")
