"""Tells which page Google is showing, and reads organic results. Pure."""

import enum
from urllib.parse import parse_qsl, urlsplit

from bs4 import BeautifulSoup, Tag

from ask_google.engines.browser import selectors
from ask_google.engines.browser.ai_mode import AiAnswer, read_ai_answer, text_of
from ask_google.engines.browser.wrapped_links import unwrap
from ask_google.models.listings import Listing


class Blocker(enum.Enum):
    CAPTCHA = "a CAPTCHA"
    CONSENT = "a consent form"
    UNAVAILABLE = "AI Mode is not available"
    INTERSTITIAL = "a verification page"
    UNKNOWN = "a page that we do not recognise"


CHALLENGES = (Blocker.CAPTCHA, Blocker.CONSENT)
Reading = AiAnswer | list[Listing] | Blocker


def read_page(html: str, url: str) -> Reading:
    soup, address = BeautifulSoup(html, "lxml"), urlsplit(url)
    if address.path.startswith(selectors.CAPTCHA_PATH) or soup.select_one(selectors.CAPTCHA):
        return Blocker.CAPTCHA
    if address.netloc.startswith(selectors.CONSENT_HOST):
        return Blocker.CONSENT
    # AI Overviews on a results page share AI Mode's markup.
    if selectors.AI_MODE_PARAMETER in parse_qsl(address.query) and (answer := read_ai_answer(soup, url)):
        return answer
    if listings := _organic(soup, url):
        return listings
    # The dialog can stay in the markup after the choice, so it counts only while it is all there is.
    if soup.select_one(selectors.CONSENT_BUTTON):
        return Blocker.CONSENT
    text = text_of(soup)
    has_no_list = soup.select_one(selectors.RESULTS_AREA) and not soup.select_one(selectors.RESULT_LIST)
    if has_no_list and selectors.NO_RESULTS_PHRASE in text:
        return []
    if any(phrase in text for phrase in selectors.UNAVAILABLE_PHRASES):
        return Blocker.UNAVAILABLE
    if selectors.INTERSTITIAL_PHRASE in text or (selectors.INTERSTITIAL_PATH in html and len(text) < 500):
        return Blocker.INTERSTITIAL
    return Blocker.UNKNOWN


def _organic(soup: BeautifulSoup, page_url: str) -> list[Listing]:
    listings: dict[str, Listing] = {}
    for title in soup.select(selectors.RESULT_TITLE):
        anchor = title.find_parent("a", href=True)
        if anchor and not title.css.closest(selectors.NOT_ORGANIC) and (url := unwrap(str(anchor["href"]), page_url)):
            listings.setdefault(url, Listing(text_of(title), url, snippet=_snippet(title)))
    return list(listings.values())


def _snippet(title: Tag) -> str:
    block = next(filter(None, map(title.css.closest, selectors.RESULT_BLOCKS)), None)
    # A block with several titles holds sitelinks, whose text is not this result's.
    if block is None or block.find("h3") is not title:
        return ""
    for link in block.select(selectors.READ_MORE):
        link.extract()
    found = (text_of(each) for selector in selectors.SNIPPETS for each in block.select(selector))
    return next(filter(None, found), "")
