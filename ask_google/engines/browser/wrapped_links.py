"""Recognises the redirects that Google wraps around links, such as /url?q=https://example.org/, and unwraps them."""

from urllib.parse import parse_qs, urljoin, urlsplit

from ask_google.engines.browser import selectors
from ask_google.safety.scrubbing import web_url


def unwrap(href: str, page_url: str) -> str | None:
    """Return the absolute address to which a link leads, or None if it is not an http or https one.

    A wrapper that has its destination in its query gives that destination. Any other wrapper gives its own address.
    """
    try:
        url = web_url(urljoin(page_url, href))
    except ValueError:
        return None
    if url is None or not is_wrapper(url, page_url):
        return url

    query = parse_qs(urlsplit(url).query)
    for value in query.get("q", []) + query.get("url", []):
        if destination := web_url(value):
            return destination
    return url


def is_on_google(url: str, page_url: str) -> bool:
    """Return whether a URL is on www.google.com, or on the same host as the Google page that links to it."""
    return urlsplit(url).netloc in (urlsplit(page_url).netloc, "www.google.com")


def is_wrapper(url: str, page_url: str) -> bool:
    """Return whether a URL is one of the redirects that Google wraps around links."""
    wrapper_paths = (selectors.PLAIN_WRAPPER_PATH, selectors.OPAQUE_WRAPPER_PATH)
    return is_on_google(url, page_url) and urlsplit(url).path in wrapper_paths
