"""Resolves the redirect links of a finished result, and words the warning about those that are left."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ask_google.engines.protocol import Engine
from ask_google.models import Source
from ask_google.safety.scrubbing import Scrubber

_WARNING_ENDING = " could not be resolved. Google's redirect links expire about 30 days after the search."


async def real_urls(urls: Sequence[str], engine: Engine, scrubber: Scrubber, timeout_s: float) -> dict[str, str]:
    """Return the page that each redirect link leads to, leaving out the links that cannot be resolved."""
    resolved: dict[str, str] = {}
    # There may be more links than the engine takes at once.
    while True:
        remaining = [url for url in urls if url not in resolved]
        newly_resolved = await engine.real_urls(remaining, timeout_s)
        if not newly_resolved:
            break
        resolved.update(newly_resolved)
    return scrubbed_urls(resolved, scrubber)


def scrubbed_urls(page_urls: Mapping[str, str], scrubber: Scrubber) -> dict[str, str]:
    """Return the page's URL for each link, made safe to print. A link whose page has no safe URL is left out."""
    scrubbed: dict[str, str] = {}
    for link, page_url in page_urls.items():
        if safe_url := scrubber.url(page_url):
            scrubbed[link] = safe_url
    return scrubbed


def with_page_urls(sources: Iterable[Source], page_urls: Mapping[str, str]) -> tuple[Source, ...]:
    """Return the sources with the page's own URL in place of each redirect link that `page_urls` has."""
    updated = []
    for source in sources:
        if source.url and source.url in page_urls:
            updated.append(replace(source, url=page_urls[source.url]))
        else:
            updated.append(source)
    return tuple(updated)


def redirect_links(sources: Iterable[Source]) -> list[str]:
    """Return those of the sources' URLs that are Google's redirect links."""
    return [source.redirect_link for source in sources if source.redirect_link]


def count_redirect_links(sources: Iterable[Source]) -> int:
    """Return how many of the sources have one of Google's redirect links as their URL."""
    return len(redirect_links(sources))


def unresolved_links_warning(count: int) -> str:
    """Return the warning that this many redirect links are left after an attempt to resolve them."""
    links = "1 link" if count == 1 else f"{count:,} links"
    return links + _WARNING_ENDING


def with_unresolved_links_warning(warnings: Iterable[str], count: int) -> list[str]:
    """Return the warnings with the current count of unresolved links in place of any earlier count."""
    updated = [warning for warning in warnings if not warning.endswith(_WARNING_ENDING)]
    if count:
        updated.append(unresolved_links_warning(count))
    return updated
