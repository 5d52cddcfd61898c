"""Google's link wrappers."""

from urllib.parse import parse_qs, urljoin, urlsplit

from ask_google.engines.browser import selectors
from ask_google.safety.scrubbing import web_url


def unwrap(href: str, page_url: str) -> str | None:
    """The absolute http(s) address: the page's own where the wrapper shows it, else the wrapper's."""
    try:
        url = web_url(urljoin(page_url, href))
    except ValueError:
        return None
    if url and is_wrapper(url, page_url):
        query = parse_qs(urlsplit(url).query)
        return next(filter(None, map(web_url, query.get("q", []) + query.get("url", []))), url)
    return url


def is_on_google(url: str, page_url: str) -> bool:
    return urlsplit(url).netloc in (urlsplit(page_url).netloc, "www.google.com")


def is_wrapper(url: str, page_url: str) -> bool:
    wrappers = (selectors.PLAIN_WRAPPER_PATH, selectors.OPAQUE_WRAPPER_PATH)
    return is_on_google(url, page_url) and urlsplit(url).path in wrappers
