"""Tells from a page's HTML what Google is showing, and reads the ordinary ("organic") search results."""

import enum
from urllib.parse import parse_qsl, urlsplit

from bs4 import BeautifulSoup, Tag

from ask_google.engines.browser import selectors
from ask_google.engines.browser.ai_mode import AiAnswer, read_ai_answer, text_of
from ask_google.engines.browser.wrapped_links import unwrap
from ask_google.models.listings import Listing

# A page that mentions the verification page and has less text than this is only a shell that leads there.
_SHORT_PAGE_CHARS = 500


class Blocker(enum.Enum):
    """What Google shows in place of an answer or results. Each value is the wording that messages use."""

    CAPTCHA = "a CAPTCHA"
    CONSENT = "a consent form"
    UNAVAILABLE = "AI Mode is not available"
    INTERSTITIAL = "a verification page"
    UNKNOWN = "a page that we do not recognise"


# Only a person can get past these.
CHALLENGES = (Blocker.CAPTCHA, Blocker.CONSENT)
# A page shows an answer, a list of results (which is empty if nothing matched), or something in their way.
PageContent = AiAnswer | list[Listing] | Blocker


def read_page(html: str, url: str) -> PageContent:
    """Return what a page of Google's shows."""
    soup = BeautifulSoup(html, "lxml")
    address = urlsplit(url)
    if address.path.startswith(selectors.CAPTCHA_PATH) or soup.select_one(selectors.CAPTCHA):
        return Blocker.CAPTCHA
    if address.netloc.startswith(selectors.CONSENT_HOST):
        return Blocker.CONSENT

    # The URL decides this, because an AI Overview on a page of results has the same markup as AI Mode.
    is_ai_mode = (selectors.MODE_PARAMETER, selectors.AI_MODE) in parse_qsl(address.query)
    if is_ai_mode:
        if answer := read_ai_answer(soup, url):
            return answer
    if listings := _organic_results(soup, url):
        return listings

    # The consent dialog can stay in the markup after the user has chosen, so it counts only if there is nothing else.
    if soup.select_one(selectors.CONSENT_BUTTON):
        return Blocker.CONSENT

    text = text_of(soup)
    has_empty_results_area = soup.select_one(selectors.RESULTS_AREA) and not soup.select_one(selectors.RESULT_LIST)
    if has_empty_results_area and selectors.NO_RESULTS_PHRASE in text:
        return []
    if any(phrase in text for phrase in selectors.UNAVAILABLE_PHRASES):
        return Blocker.UNAVAILABLE
    leads_only_to_verification = selectors.INTERSTITIAL_PATH in html and len(text) < _SHORT_PAGE_CHARS
    if selectors.INTERSTITIAL_PHRASE in text or leads_only_to_verification:
        return Blocker.INTERSTITIAL
    return Blocker.UNKNOWN


def _organic_results(soup: BeautifulSoup, page_url: str) -> list[Listing]:
    listings_by_url: dict[str, Listing] = {}
    for title in soup.select(selectors.RESULT_TITLE):
        anchor = title.find_parent("a", href=True)
        if anchor is None or title.css.closest(selectors.NOT_ORGANIC):
            continue
        if url := unwrap(str(anchor["href"]), page_url):
            listing = Listing(text_of(title), url, snippet=_snippet(title))
            listings_by_url.setdefault(url, listing)
    return list(listings_by_url.values())


def _snippet(title: Tag) -> str:
    """Return the text that Google shows under a result's title, or an empty string if there is none."""
    block = _result_block(title)
    # A later title in a block is a link to another page of the same site, and the block's snippet is not about that.
    if block is None or block.find("h3") is not title:
        return ""

    for link in block.select(selectors.READ_MORE):
        link.extract()
    for selector in selectors.SNIPPETS:
        for element in block.select(selector):
            if snippet := text_of(element):
                return snippet
    return ""


def _result_block(title: Tag) -> Tag | None:
    for selector in selectors.RESULT_BLOCKS:
        if block := title.css.closest(selector):
            return block
    return None
