"""From a finished draft to scrubbed text, numbered sources and markers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from urllib.parse import urlsplit

from ask_google.citations.audit import audit
from ask_google.citations.inline_citations import REDIRECT_PREFIX, take_written_links
from ask_google.citations.leaks import leaked_markers, removals
from ask_google.citations.links import as_text
from ask_google.citations.markers import place_markers
from ask_google.citations.spans import locate
from ask_google.engines.protocol import Page, Support
from ask_google.markdown.outline import Outline
from ask_google.models import Citation, Marker, Source
from ask_google.safety.edits import edited
from ask_google.safety.scrubbing import Scrubber


@dataclass(frozen=True)
class Cited:
    text: str
    sources: tuple[Source, ...]
    citations: tuple[Citation, ...]
    markers: tuple[Marker, ...]
    warnings: list[str]
    unconfirmed: frozenset[int]  # the numbers of sources that came only from links that the model wrote


class _Sources:
    """One source for each distinct address."""

    def __init__(self, scrubber: Scrubber, real_urls: Mapping[str, str]) -> None:
        self._scrubber = scrubber
        self._real_urls = real_urls
        self.by_address: dict[str, Source] = {}

    def number(self, page: Page) -> int | None:
        line, address = self._scrubber.line, self._real_urls.get(page.url, page.url)
        url = self._scrubber.url(address)
        title = line(page.title, 300) or (url and urlsplit(url).hostname) or line(address, 80)
        if not title:
            return None
        return self.by_address.setdefault(url or address or title, Source(len(self.by_address) + 1, title, url)).n


def cite(
    text: str,
    pages: Sequence[Page],
    supports: Sequence[Support],
    scrubber: Scrubber,
    *,
    searched: bool = False,
    real_urls: Mapping[str, str] = MappingProxyType({}),
) -> Cited:
    """Links that the model wrote count only if it `searched`. `real_urls` maps redirect links to their pages."""
    sources = _Sources(scrubber, real_urls)
    numbers = dict(enumerate(map(sources.number, pages)))
    confirmed = len(sources.by_address)

    # Each claim has two edges, which move with every change to the text, and the numbers of its sources.
    located = [(span, support) for span, support in zip(locate(text, supports), supports, strict=True) if span]
    claim_sources = [[numbers.get(page) for page in support.pages] for _, support in located]
    scrubbed, edges = scrubber.text_keeping(text, [edge for span, _ in located for edge in span])
    outline, edges = _without_leaks(Outline(scrubbed), edges)
    if searched and REDIRECT_PREFIX in scrubbed:
        written = take_written_links(outline, edges, real_urls)
        by_url = {page.url: sources.number(page) for page in written.pages}
        claim_sources += [[by_url[url]] for _, url in written.claims]
        outline, edges = written.outline, [*written.positions, *(edge for span, _ in written.claims for edge in span)]
    if outline.text != scrubbed:  # a removal can bring the halves of a key or a tag together
        scrubbed, edges = scrubber.text_keeping(outline.text, edges)
        outline = outline if scrubbed == outline.text else Outline(scrubbed)
    outline, edges = as_text(outline, edges)

    listed = tuple(sources.by_address.values())
    citations = _citations(outline.text, edges, claim_sources)
    unconfirmed = frozenset(source.n for source in listed[confirmed:])
    warnings = audit(outline, listed, unconfirmed)
    return Cited(outline.text, listed, citations, place_markers(outline, citations), warnings, unconfirmed)


def _without_leaks(outline: Outline, edges: Sequence[int]) -> tuple[Outline, Sequence[int]]:
    if not (leaks := list(leaked_markers(outline, set(edges[1::2])))):
        return outline, edges
    text, edges = edited(outline.text, removals(outline, leaks), edges)
    return Outline(text), edges


def _citations(text: str, edges: Sequence[int], claim_sources: Iterable[Iterable[int | None]]) -> tuple[Citation, ...]:
    by_span: dict[tuple[int, int], set[int]] = defaultdict(set)
    for start, end, numbers in zip(edges[::2], edges[1::2], claim_sources, strict=True):
        by_span[start, end].update(filter(None, numbers))
    return tuple(
        Citation(start, end, tuple(sorted(numbers)))
        for (start, end), numbers in sorted(by_span.items())
        if numbers and text[start:end].strip()
    )
