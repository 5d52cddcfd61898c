"""Turns an engine's finished reply into scrubbed text, numbered sources, citations and markers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from urllib.parse import urlsplit

from ask_google.citations.audit import audit
from ask_google.citations.inline_citations import take_written_links
from ask_google.citations.leaks import leaked_tags, removal_edits
from ask_google.citations.links import make_safe_to_render
from ask_google.citations.markers import place_markers
from ask_google.citations.spans import locate
from ask_google.citations.written_links import REDIRECT_PREFIX
from ask_google.engines.protocol import Page, Support
from ask_google.markdown.outline import Outline, Region
from ask_google.models import Citation, Marker, Source
from ask_google.safety.edits import apply_edits
from ask_google.safety.scrubbing import Scrubber

_LONGEST_TITLE = 300
_LONGEST_ADDRESS_AS_TITLE = 80


@dataclass(frozen=True)
class CitedText:
    """An answer's text with its citations. The markers are not in the text, but each has a position in it."""

    text: str
    sources: tuple[Source, ...]
    citations: tuple[Citation, ...]
    markers: tuple[Marker, ...]
    warnings: list[str]
    unconfirmed: frozenset[int]
    """The numbers of the sources that came only from links that the model wrote."""


def cite(
    text: str,
    pages: Sequence[Page],
    supports: Sequence[Support],
    scrubber: Scrubber,
    *,
    searched: bool = False,
    real_urls: Mapping[str, str] = MappingProxyType({}),
) -> CitedText:
    """Make a reply's text safe, number its pages, and place a marker after each supported claim.

    The links that the model wrote become sources only if it `searched`, since otherwise it made them up. `real_urls`
    maps any redirect links that were resolved to the addresses of their pages.
    """
    numbering = _SourceNumbering(scrubber, real_urls)
    numbers_by_page_index = {index: numbering.add(page) for index, page in enumerate(pages)}
    confirmed_count = len(numbering.sources)

    # The claims are located first, because the supports' offsets refer to the text as the engine sent it.
    claims = _TrackedClaims()
    for region, support in zip(locate(text, supports), supports, strict=True):
        if region:
            claims.add(region, [numbers_by_page_index.get(index) for index in support.pages])

    scrubbed_text, edges = scrubber.text_with_positions(text, claims.edges)
    claims.move_to(edges)
    outline = _remove_leaks(Outline(scrubbed_text), claims)
    if searched and REDIRECT_PREFIX in scrubbed_text:
        outline = _cite_written_links(outline, claims, numbering, real_urls)
    if outline.text != scrubbed_text:
        # A removal can bring the halves of a key or of a tag together.
        outline = _scrub_again(outline, claims, scrubber)
    outline, edges = make_safe_to_render(outline, claims.edges)
    claims.move_to(edges)

    sources = numbering.sources
    unconfirmed = frozenset(source.n for source in sources[confirmed_count:])
    citations = claims.citations(outline.text)
    return CitedText(
        text=outline.text,
        sources=sources,
        citations=citations,
        markers=place_markers(outline, citations),
        warnings=audit(outline, sources, unconfirmed),
        unconfirmed=unconfirmed,
    )


class _SourceNumbering:
    """Makes one numbered source for each distinct address, in the order in which the pages are added."""

    def __init__(self, scrubber: Scrubber, real_urls: Mapping[str, str]) -> None:
        self._scrubber = scrubber
        self._real_urls = real_urls
        self._sources_by_key: dict[str, Source] = {}

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(self._sources_by_key.values())

    def add(self, page: Page) -> int | None:
        """Return the number of the page's source, or None if the page has neither a title nor an address."""
        address = self._real_urls.get(page.url, page.url)
        web_url = self._scrubber.url(address)
        title = self._title(page, address, web_url)
        if not title:
            return None

        key = web_url or address or title
        if key not in self._sources_by_key:
            self._sources_by_key[key] = Source(len(self._sources_by_key) + 1, title, web_url)
        return self._sources_by_key[key].n

    def _title(self, page: Page, address: str, web_url: str | None) -> str:
        if title := self._scrubber.line(page.title, _LONGEST_TITLE):
            return title
        if web_url:
            return urlsplit(web_url).hostname or ""
        return self._scrubber.line(address, _LONGEST_ADDRESS_AS_TITLE)


class _TrackedClaims:
    """The claims of a text that is being edited, each with the numbers of its sources."""

    def __init__(self) -> None:
        self.edges: list[int] = []
        """The start and the end of each claim in turn. Every step that edits the text must move these along."""
        self._source_numbers: list[list[int]] = []

    @property
    def starts(self) -> Sequence[int]:
        return self.edges[0::2]

    @property
    def ends(self) -> Sequence[int]:
        return self.edges[1::2]

    def add(self, region: Region, source_numbers: Sequence[int | None]) -> None:
        """Track one more claim. A None among the numbers stands for a page that made no source."""
        self.edges.extend(region)
        self._source_numbers.append([number for number in source_numbers if number is not None])

    def move_to(self, edges: Sequence[int]) -> None:
        """Record where an edit of the text has moved the edges."""
        self.edges = list(edges)

    def citations(self, text: str) -> tuple[Citation, ...]:
        """Return a citation for each distinct claim that has a source and still has some text."""
        numbers_by_region: dict[Region, set[int]] = defaultdict(set)
        for start, end, numbers in zip(self.starts, self.ends, self._source_numbers, strict=True):
            numbers_by_region[Region(start, end)].update(numbers)

        citations = []
        for (start, end), distinct_numbers in sorted(numbers_by_region.items()):
            if distinct_numbers and text[start:end].strip():
                citations.append(Citation(start, end, tuple(sorted(distinct_numbers))))
        return tuple(citations)


def _remove_leaks(outline: Outline, claims: _TrackedClaims) -> Outline:
    leaks = list(leaked_tags(outline, set(claims.ends)))
    if not leaks:
        return outline
    text, edges = apply_edits(outline.text, removal_edits(outline, leaks), claims.edges)
    claims.move_to(edges)
    return Outline(text)


def _cite_written_links(
    outline: Outline, claims: _TrackedClaims, numbering: _SourceNumbering, real_urls: Mapping[str, str]
) -> Outline:
    written = take_written_links(outline, claims.edges, real_urls)
    claims.move_to(written.positions)
    numbers_by_url = {page.url: numbering.add(page) for page in written.pages}
    for claim in written.claims:
        claims.add(claim.region, [numbers_by_url[claim.url]])
    return written.outline


def _scrub_again(outline: Outline, claims: _TrackedClaims, scrubber: Scrubber) -> Outline:
    text, edges = scrubber.text_with_positions(outline.text, claims.edges)
    claims.move_to(edges)
    if text == outline.text:
        return outline
    return Outline(text)
