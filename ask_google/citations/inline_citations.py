"""Turns the links to search results that the model wrote into its prose into citations.

A link is one of two kinds. In `It is out ([heron.dev](…)).` it is an *aside*: the sentence reads the same without it,
so it is removed whole. In `The [release notes](…) say so.` its label is part of the sentence, so the label stays.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ask_google.citations.claims import CLOSING_PUNCTUATION, ClaimFinder
from ask_google.citations.leaks import removal_edits
from ask_google.citations.source_lists import SOURCES_WORD, SourceList, closing_list
from ask_google.citations.written_links import (
    REDIRECT_PREFIX,
    WrittenLink,
    find_written_links,
    is_domain,
    only_names_source,
    plain_label,
    stands_as_value,
)
from ask_google.engines.protocol import Page
from ask_google.markdown.outline import Outline, Region
from ask_google.safety.edits import Edit, apply_edits

# This matches what stands between the links of one group, such as `, ` or ` and `.
_LINK_SEPARATOR = re.compile(r"[ ,;、，]{0,3}(?:(?:and|&) )?")

# The next three are searched for in this many characters before a group of links, and must end where it starts.
_LOOK_BACK = 40
# This matches `(`, `(Source: ` and `(see also `.
_OPENING_BRACKET = re.compile(rf"[(（\[](?:[*_]{{0,2}}(?:{SOURCES_WORD}|[Ss]ee(?: also)?|via)[*_:： ]{{1,5}})?\Z")
_SOURCES_INTRODUCTION = re.compile(
    rf"""
    (?: ^ | (?<=[.!?][ ]) | (?<=。) )                                   # A line or a sentence starts
    [*_]{{0,2}} {SOURCES_WORD} [*_ ]{{0,2}} [:：] [*_ ]{{0,3}} \Z       # with `Source: ` or `**Sources:** `.
    """,
    re.MULTILINE | re.VERBOSE,
)
_FINISHED_SENTENCE = re.compile(rf"[.!?。！？]{CLOSING_PUNCTUATION} ?\Z")

# This matches after a group of links if the line, the table cell or the sentence ends there.
_NOTHING_FOLLOWS = re.compile(r"[.*_]{0,3}(?= *$| \|| [A-Z])", re.MULTILINE)
_CLOSING_BRACKETS = (")", "）", "]")


class LinkedText(NamedTuple):
    """A region of the text, and the URL that the model linked it to."""

    region: Region
    url: str


class WrittenCitations(NamedTuple):
    """A text without its links to search results, and what those links cited."""

    outline: Outline
    positions: Sequence[int]
    """The caller's positions, each moved along with its character."""
    pages: list[Page]
    claims: list[LinkedText]


def take_written_links(outline: Outline, positions: Sequence[int], real_urls: Mapping[str, str]) -> WrittenCitations:
    """Take the links to search results out of a text. `real_urls` maps any resolved links to their pages."""
    source_list = _removable_source_list(outline)
    links = find_written_links(outline, source_list)

    # First, decide what is removed.
    edits = [Edit(source_list.start, source_list.end)]
    asides = []
    # An anchor is what is left of a link: its label, or an empty region where an aside was.
    anchors = []
    for group in _group_neighbours(outline.text, links):
        aside = _removable_aside(outline, group)
        if aside:
            asides.append(aside)
            anchors += [LinkedText(Region(aside.start, aside.start), link.url) for link in group]
        else:
            # Without its brackets, the 1 of `[1](…)[24](…)` would read as a figure that the model never wrote.
            has_possible_figure = any(link.may_be_figure for link in group)
            for link in group:
                is_doubtful = link.label.isdecimal() and not stands_as_value(outline.text, link.start)
                edits += _edits_to_unlink(link, real_urls, keeps_brackets=has_possible_figure and is_doubtful)
                anchors.append(LinkedText(Region(link.start, link.end), link.url))
    edits = sorted(edits + removal_edits(outline, asides))

    # Then remove it, and see where that has moved each anchor.
    text, positions = apply_edits(outline.text, edits, positions)
    _, anchor_starts = apply_edits(outline.text, edits, [anchor.region.start for anchor in anchors])
    _, anchor_ends = apply_edits(outline.text, edits, [anchor.region.end for anchor in anchors])

    # Last, find the claim at each anchor, in the text that the reader will see.
    new_outline = Outline(text)
    claim_finder = ClaimFinder(new_outline)
    claims = []
    for anchor, start, end in zip(anchors, anchor_starts, anchor_ends, strict=True):
        has_label = start < end
        claim = claim_finder.around(start, end) if has_label else claim_finder.before(end)
        if claim:
            claims.append(LinkedText(claim, anchor.url))
    return WrittenCitations(new_outline, positions, _linked_pages(links, source_list, real_urls), claims)


def _removable_source_list(outline: Outline) -> SourceList:
    """Return the model's closing list if it holds only search results, and otherwise an empty list at the end."""
    source_list = closing_list(outline)
    if source_list and source_list.entries and not source_list.has_remarks:
        lists_search_results = all(entry.url.startswith(REDIRECT_PREFIX) for entry in source_list.entries)
        if lists_search_results:
            return source_list
    return SourceList(len(outline.text), len(outline.text), [])


def _group_neighbours(text: str, links: list[WrittenLink]) -> Iterator[list[WrittenLink]]:
    """Yield each run of neighbouring links with the same kind of label. Such links go or stay together."""
    group: list[WrittenLink] = []
    for link in links:
        if group and not _belong_together(text, group[-1], link):
            yield group
            group = []
        group.append(link)
    if group:
        yield group


def _belong_together(text: str, first: WrittenLink, second: WrittenLink) -> bool:
    if only_names_source(first.label) != only_names_source(second.label):
        return False
    # The links for a reference such as `[1, 2]` all cover the same characters.
    if second.start < first.end:
        return True
    return _LINK_SEPARATOR.fullmatch(text, first.end, second.start) is not None


def _removable_aside(outline: Outline, group: list[WrittenLink]) -> Region | None:
    """Return what to remove with a group of links, or None if the text needs their labels."""
    aside = _aside_around(outline.text, group)
    # What opens the text, a list item or a heading follows no claim, so it is content, as in a list of shops.
    if aside is None or aside.start == 0 or _opens_item(outline, group[0].start, aside):
        return None
    return aside


def _aside_around(text: str, group: list[WrittenLink]) -> Region | None:
    """Return a group of links with the words and brackets that go with it, if the sentence reads the same without."""
    start = group[0].start
    end = group[-1].end
    look_from = max(start - _LOOK_BACK, 0)
    nothing_follows = _NOTHING_FOLLOWS.match(text, end)

    # In `Source: [Heron's release notes](…)`, the introduction shows that any label only names a source.
    if nothing_follows:
        introduction = _SOURCES_INTRODUCTION.search(text, look_from, start)
        if introduction:
            return Region(introduction.start(), nothing_follows.end())
    if not only_names_source(group[0].label):
        return None

    # In `It is out. [heron.dev](…).`, the links stand between sentences.
    if nothing_follows and _FINISHED_SENTENCE.search(text, look_from, start):
        if text.startswith(".", end):
            return Region(start, end + 1)
        return Region(start, end)

    # In `It is out (see [heron.dev](…))`, the links have brackets to themselves.
    opening_bracket = _OPENING_BRACKET.search(text, look_from, start)
    if opening_bracket and text.startswith(_CLOSING_BRACKETS, end):
        return Region(opening_bracket.start(), end + 1)

    # In `It is fast [1](…) and small`, the links are footnote numbers.
    are_footnotes = all(link.is_number and not link.may_be_figure for link in group)
    if are_footnotes and not stands_as_value(text, start):
        return Region(start, end)
    return None


def _opens_item(outline: Outline, link_start: int, aside: Region) -> bool:
    """Return whether an aside is the first thing after a list marker, a quote mark or the `#` of a heading."""
    line = outline.line_at(link_start)
    if line is None or line.start != aside.start or line.block.is_cell:
        return False
    # A line's text starts later than the line itself only if such syntax stands before it.
    return outline.text[line.start - 1] != "\n"


def _edits_to_unlink(link: WrittenLink, real_urls: Mapping[str, str], *, keeps_brackets: bool) -> list[Edit]:
    """Return the edits that leave only a link's label."""
    if link.label == link.url:
        return [Edit(link.start, link.end, real_urls.get(link.url, link.url))]
    if link.label_region is None:
        return []  # A reference such as `[2]` has no address to remove.
    if keeps_brackets:
        # With its brackets, `[24]` reads rightly both as a figure and as a citation.
        return [Edit(link.label_region.end + len("]"), link.end)]
    return [Edit(link.start, link.label_region.start), Edit(link.label_region.end, link.end)]


def _linked_pages(links: list[WrittenLink], source_list: SourceList, real_urls: Mapping[str, str]) -> list[Page]:
    """Return a page for each URL, titled with the first label that is a domain, or else with the last useful one."""
    mentions = [Page(link.url, link.label) for link in links]
    mentions += [Page(entry.url, entry.label) for entry in source_list.entries]

    titles: dict[str, str] = {}
    for url, label in mentions:
        # A page is listed even if none of its labels makes a title.
        current_title = titles.setdefault(url, "")
        new_title = _title_from_label(label, is_resolved=url in real_urls)
        if new_title and not is_domain(current_title):
            titles[url] = new_title
    return [Page(url, title) for url, title in titles.items()]


def _title_from_label(label: str, *, is_resolved: bool) -> str:
    """Return the title that a label gives its page. If that is empty, the source is later titled with its host."""
    label = plain_label(label)
    if is_domain(label):
        return label
    # The host of a resolved link says more than words from the middle of a sentence do.
    if is_resolved or only_names_source(label):
        return ""
    return label
