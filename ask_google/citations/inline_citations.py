"""Turns the links to search results that the model wrote into its prose into citations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ask_google.citations.claims import CLOSING_PUNCTUATION, Claims
from ask_google.citations.leaks import removals
from ask_google.citations.source_lists import LINK_LABEL, SOURCES_WORD, SourceList, closing_list
from ask_google.engines.protocol import Page
from ask_google.markdown.outline import Outline, Region
from ask_google.models import REDIRECTS
from ask_google.safety.edits import Edit, edited

REDIRECT_PREFIX = f"{REDIRECTS}grounding-api-redirect/"
_REDIRECT = rf"{re.escape(REDIRECT_PREFIX)}(?:[A-Za-z0-9_=%+/-]|[.?&](?=[a-z0-9]))++"
_LINK = re.compile(
    rf"""(?:(?<!\S)!)?\[{LINK_LABEL}\]\( ?<?(?P<url>{_REDIRECT})>?(?: "[^"\n]{{0,300}}")? ?\)"""
    rf"|(?<!\]\()(?<!\]\(<)<?(?P<bare>{_REDIRECT})>?"
)
_OWN_NUMBERS = re.compile(r"\[(?:\^|cite: ?)?(\d{1,3}(?:, ?\d{1,3}){0,20})\](?![(:])")
# Google's titles are in lower case. Socket.io is a product, and package.json a file.
_FILE_SUFFIX = r"[cm]?[jt]sx?|jsonc?|ya?ml|toml|txt|html?|css|xml|lock|cfg|ini|conf|exe|py|rb|go|mod|env|log|csv|pdf"
_DOMAIN = re.compile(
    rf"(?:[^\W_A-Z][^\WA-Z]{{0,62}}(?:-+[^\WA-Z]{{1,62}}){{0,9}}\.){{1,6}}(?!(?:{_FILE_SUFFIX})\Z)[a-z]{{2,24}}"
)
_NUMBER = re.compile(r"(?:\\?\[|\^|cite: ?)?\d{1,3}(?:\\?\])?|")
_POINTER = re.compile(rf"(?:{SOURCES_WORD}|[Ll]ink|[Rr]ef)(?: ?\d{{1,2}})?|https?://\S+")
_SEPARATOR = re.compile(r"[ ,;、，]{0,3}(?:(?:and|&) )?")

# These look at the few characters before a group of links.
_LOOK_BACK = 40
_LEAD_IN = rf"[*_]{{0,2}}(?:{SOURCES_WORD}|[Ss]ee(?: also)?|via)"
_OPENING = re.compile(rf"[(（\[](?:{_LEAD_IN}[*_:： ]{{1,5}})?\Z")
_INTRODUCTION = re.compile(rf"(?:^|(?<=[.!?] )|(?<=。))[*_]{{0,2}}{SOURCES_WORD}[*_ ]{{0,2}}[:：][*_ ]{{0,3}}\Z", re.M)
_AFTER_SENTENCE = re.compile(rf"[.!?。！？]{CLOSING_PUNCTUATION} ?\Z")
_BEFORE_VALUE = re.compile(r"[:|=#$€£¥] ?\Z")
_WORD_FOLLOWS = re.compile(r"[*_]{0,3}(?:[ %-]{0,2}|[.,](?=\d))\w")
_SENTENCE_OVER = re.compile(r"[.*_]{0,3}(?= *$| \|| [A-Z])", re.MULTILINE)


class WrittenCitations(NamedTuple):
    outline: Outline
    positions: Sequence[int]
    pages: list[Page]
    claims: list[tuple[Region, str]]  # each with the URL of a page


class _Link(NamedTuple):
    start: int
    end: int
    label: str
    url: str
    label_span: Region | None = None
    may_be_figure: bool = False


def take_written_links(outline: Outline, positions: Sequence[int], real_urls: Mapping[str, str]) -> WrittenCitations:
    """The text without its redirect links, with each position moved along, and what the links cited."""
    listed = closing_list(outline)
    is_bare = listed and listed.entries and not listed.has_remarks
    if not (listed and is_bare and all(entry.url.startswith(REDIRECT_PREFIX) for entry in listed.entries)):
        listed = SourceList(len(outline.text), len(outline.text), [])
    links = [link for link in _links(outline, listed) if not listed.start <= link.start < listed.end]

    edits, asides = [Edit(listed.start, listed.end)], []
    cited: list[tuple[Region, str]] = []  # the label that stays, or an empty span where the link was
    for group in _groups(outline.text, links):
        if aside := _aside(outline, group):
            asides.append(aside)
            cited += [(Region(aside.start, aside.start), link.url) for link in group]
        else:
            edits += [edit for link in group for edit in _unlinking(link, real_urls)]
            cited += [(Region(link.start, link.end), link.url) for link in group]
    edges = [edge for span, _ in cited for edge in span]
    text, moved = edited(outline.text, sorted([*edits, *removals(outline, asides)]), [*edges, *positions])

    outline = Outline(text)
    finder = Claims(outline)
    claims = [
        (claim, url)
        for (_, url), start, end in zip(cited, moved[::2], moved[1::2], strict=False)
        if (claim := finder.around(start, end) if start < end else finder.before(end))
    ]
    titles: dict[str, str] = {}
    for label, url in [(each.label, each.url) for each in links] + [(each.label, each.url) for each in listed.entries]:
        if not _DOMAIN.fullmatch(titles.get(url, "")):
            titles[url] = _title(label, resolved=url in real_urls) or titles.get(url, "")
    return WrittenCitations(outline, moved[len(edges) :], [Page(url, title) for url, title in titles.items()], claims)


def _links(outline: Outline, listed: SourceList) -> list[_Link]:
    """Links in prose, and the model's own numbers where its closing list says what they stand for."""
    links = [
        _Link(*link.span(), link["label"], link["url"], Region(*link.span("label")))
        if link["url"]
        else _Link(*link.span(), link["bare"], link["bare"])
        for link in _LINK.finditer(outline.text)
    ]
    urls = {entry.number: entry.url for entry in listed.entries if entry.number}
    for own in _OWN_NUMBERS.finditer(_LINK.sub(lambda link: " " * len(link[0]), outline.text)) if urls else ():
        numbers = [int(number) for number in own[1].split(",")]
        if all(number in urls for number in numbers):
            links += [_Link(*own.span(), "", urls[number]) for number in numbers]
    links.sort(key=lambda link: link.start)
    in_prose = [link for link in links if outline.line_at(link.start) and not outline.is_literal(link.start)]
    return in_prose if urls else list(_with_figures(outline.text, in_prose))


def _with_figures(text: str, links: list[_Link]) -> Iterator[_Link]:
    """In `Node [24](…) is out` the number belongs to the sentence. It does not where the answer cites by number."""
    numbered = [link for link in links if _NUMBER.fullmatch(link.label)]
    cites_by_number = len(numbered) > 1 and not all(_WORD_FOLLOWS.match(text, link.end) for link in numbered)
    seen = set()
    for link in links:
        seen.add(link.url)
        is_unexplained = not cites_by_number and link.label.isdecimal() and len(seen) < int(link.label[:4]) < 1000
        yield link._replace(may_be_figure=is_unexplained and not _BEFORE_VALUE.search(text, link.start - 2, link.start))


def _groups(text: str, links: list[_Link]) -> Iterator[list[_Link]]:
    """Neighbouring links of one kind, which go or stay together."""
    group: list[_Link] = []
    for link in links:
        if group and not (
            _is_name(link.label) == _is_name(group[-1].label)
            and (link.start < group[-1].end or _SEPARATOR.fullmatch(text, group[-1].end, link.start))
        ):
            yield group
            group = []
        group.append(link)
    if group:
        yield group


def _plain(label: str) -> str:
    return label.strip("*_` ")


def _is_name(label: str) -> bool:
    """Whether the label only names or numbers a source, and says nothing else."""
    return any(pattern.fullmatch(_plain(label)) for pattern in (_DOMAIN, _NUMBER, _POINTER))


def _aside(outline: Outline, group: list[_Link]) -> Region | None:
    """What to remove, if the sentence reads the same without these links."""
    text, start, end = outline.text, group[0].start, group[-1].end

    def preceded_by(pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(text, max(start - _LOOK_BACK, 0), start)

    over = _SENTENCE_OVER.match(text, end)
    if over and (introduction := preceded_by(_INTRODUCTION)):
        aside = Region(introduction.start(), over.end())
    elif not _is_name(group[0].label):
        return None
    elif over and preceded_by(_AFTER_SENTENCE):
        aside = Region(start, end + text.startswith(".", end))
    elif (opening := preceded_by(_OPENING)) and text.startswith((")", "）", "]"), end):
        aside = Region(opening.start(), end + 1)
    elif any(link.may_be_figure for link in group):
        return None
    elif all(_NUMBER.fullmatch(link.label) for link in group) and not preceded_by(_BEFORE_VALUE):
        aside = Region(start, end)
    else:
        return None
    line = outline.line_at(start)
    opens_item = line and line.start == aside.start and line.block.row_start is None and text[line.start - 1] != "\n"
    return None if opens_item or not aside.start else aside


def _unlinking(link: _Link, real_urls: Mapping[str, str]) -> list[Edit]:
    if link.label == link.url:
        return [Edit(link.start, link.end, real_urls.get(link.url, link.url))]
    if link.label_span is None:
        return []
    if link.may_be_figure:  # in its brackets, it reads rightly as a figure and as a citation
        return [Edit(link.label_span.end + 1, link.end)]
    return [Edit(link.start, link.label_span.start), Edit(link.label_span.end, link.end)]


def _title(label: str, *, resolved: bool) -> str:
    """An empty title becomes the page's host, which says more than words from the middle of a sentence."""
    label = _plain(label)
    return label if _DOMAIN.fullmatch(label) or not (resolved or _is_name(label)) else ""
