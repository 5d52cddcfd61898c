"""From a finished draft to scrubbed text, numbered sources and markers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from ask_google.citations.audit import audit
from ask_google.citations.links import with_only_web_links
from ask_google.citations.markers import place_markers
from ask_google.citations.spans import locate
from ask_google.engines.protocol import Page, Support
from ask_google.models import Citation, Marker, Source
from ask_google.safety.scrubbing import Scrubber


class Cited(NamedTuple):
    text: str
    sources: tuple[Source, ...]
    citations: tuple[Citation, ...]
    markers: tuple[Marker, ...]
    warnings: list[str]


def cite(text: str, pages: Sequence[Page], supports: Sequence[Support], scrubber: Scrubber) -> Cited:
    sources, numbers = _numbered(pages, scrubber)
    backing: dict[tuple[int, int], set[int]] = defaultdict(set)
    for support, span in zip(supports, locate(text, supports), strict=True):
        if span:
            backing[span].update(numbers[page] for page in support.pages if page in numbers)
    spans = sorted(span for span in backing if backing[span])
    outline, edges = with_only_web_links(*scrubber.text_keeping(text, [edge for span in spans for edge in span]))
    text = outline.text
    citations = tuple(
        Citation(start, end, tuple(sorted(backing[span])))
        for span, start, end in zip(spans, edges[::2], edges[1::2], strict=True)
        if text[start:end].strip()
    )
    return Cited(text, sources, citations, place_markers(outline, citations), audit(outline, sources))


def _numbered(pages: Sequence[Page], scrubber: Scrubber) -> tuple[tuple[Source, ...], dict[int, int]]:
    """One source for each distinct address, and the source number of each page index."""
    sources: dict[str, Source] = {}
    numbers = {}
    for index, page in enumerate(pages):
        url = scrubber.url(page.url)
        title = scrubber.line(page.title, 300) or (url and urlsplit(url).hostname) or scrubber.line(page.url, 80)
        if title:
            source = sources.setdefault(url or page.url or title, Source(len(sources) + 1, title, url))
            numbers[index] = source.n
    return tuple(sources.values()), numbers
