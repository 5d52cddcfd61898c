"""Finds the links to search results that the model wrote into its prose, and says what their labels are.

Such a link leads to one of Google's redirects. In the examples here, `(…)` stands for that address.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from ask_google.citations.source_lists import LINK_LABEL, SOURCES_WORD, SourceList
from ask_google.markdown.outline import Outline, Region
from ask_google.models import REDIRECTS

REDIRECT_PREFIX = f"{REDIRECTS}grounding-api-redirect/"

# A `.`, `?` or `&` belongs to the address only if more of the address follows. Otherwise it is the sentence's.
_REDIRECT_URL = rf"{re.escape(REDIRECT_PREFIX)}(?:[A-Za-z0-9_=%+/-]|[.?&](?=[a-z0-9]))++"
_REDIRECT_LINK = re.compile(
    rf"""
      (?: (?<!\S) ! )?          # An image counts as a link, but the `!` that ends a sentence is no part of one.
      \[ {LINK_LABEL} \]
      \( [ ]? <? (?P<url>{_REDIRECT_URL}) >? (?: [ ] "[^"\n]{{0,300}}" )? [ ]? \)       # [label](address "title")
    | (?<!\]\() (?<!\]\(<)      # An address after `](` belongs to a link that was cut off.
      <? (?P<bare_url>{_REDIRECT_URL}) >?
    """,
    re.VERBOSE,
)
# This matches `[3]`, `[^3]` and `[cite: 1, 2]`, unless they start a link or a link definition.
_REFERENCE_BY_NUMBER = re.compile(r"\[(?:\^|cite: ?)?(?P<numbers>\d{1,3}(?:, ?\d{1,3}){0,20})\](?![(:])")

# Google titles a source with its domain in lower case. So `Socket.io` is a product, and `package.json` is a file.
_FILE_SUFFIX = r"[cm]?[jt]sx?|jsonc?|ya?ml|toml|txt|html?|css|xml|lock|cfg|ini|conf|exe|py|rb|go|mod|env|log|csv|pdf"
_DOMAIN_PART = r"[^\W_A-Z][^\WA-Z]{0,62}(?:-+[^\WA-Z]{1,62}){0,9}"  # Examples are `heron` and `my-site`.
# This matches `heron.dev` and `docs.heron.dev`.
_DOMAIN_LABEL = re.compile(rf"(?:{_DOMAIN_PART}\.){{1,6}}(?!(?:{_FILE_SUFFIX})\Z)[a-z]{{2,24}}")
# This matches `3`, `[3]`, `^3` and `cite: 3`, and also an empty label.
_NUMBER_LABEL = re.compile(r"(?:\\?\[|\^|cite: ?)?\d{1,3}(?:\\?\])?|")
# This matches `Source`, `link`, `Ref 2` and a URL.
_GENERIC_LABEL = re.compile(rf"(?:{SOURCES_WORD}|[Ll]ink|[Rr]ef)(?: ?\d{{1,2}})?|https?://\S+")

# This matches, at the end of a number, a sentence that goes on: ` is out`, `% of it`, or the `.14` of `3.14`.
_SENTENCE_GOES_ON = re.compile(r"[*_]{0,3}(?:[ %-]{0,2}|[.,](?=\d))\w")
# This matches what comes right before a value, such as `$`, `= ` or a table's border.
_BEFORE_VALUE = re.compile(r"[:|=#$€£¥] ?\Z")
_MOST_NUMBER_DIGITS = 3
# A model skips the numbers of the search results that it does not cite. After a longer gap, a number may be a figure.
_LONGEST_STEP_IN_NUMBERING = 5


@dataclass
class WrittenLink:
    """A link to a search result, or a number such as `[2]` that the model's own list of sources explains."""

    start: int
    end: int
    label: str
    """The link's label. A bare URL is its own label, and a number from the list of sources has an empty one."""
    url: str
    label_region: Region | None = None
    """Where the label is, if the link has the form `[label](…)`."""
    may_be_figure: bool = False
    """Whether the label is a number that may belong to the sentence, as in `Node [24](…) is out`."""

    @property
    def is_number(self) -> bool:
        return _NUMBER_LABEL.fullmatch(self.label) is not None


def find_written_links(outline: Outline, source_list: SourceList) -> list[WrittenLink]:
    """Return the links in the prose outside the list of sources, in the order of the text."""
    urls_by_number = {entry.number: entry.url for entry in source_list.entries if entry.number}
    links = list(_redirect_links(outline.text))
    if urls_by_number:
        links += _references_by_number(outline.text, urls_by_number)
        links.sort(key=lambda link: link.start)

    links = [link for link in links if _is_in_prose(outline, link.start)]
    _mark_possible_figures(outline.text, links, listed_numbers=urls_by_number.keys())
    return [link for link in links if not source_list.start <= link.start < source_list.end]


def plain_label(label: str) -> str:
    """Return a label without the emphasis, the backticks and the spaces around it."""
    return label.strip("*_` ")


def is_domain(label: str) -> bool:
    """Return whether a label is a site's domain, such as `heron.dev`."""
    return _DOMAIN_LABEL.fullmatch(label) is not None


def only_names_source(label: str) -> bool:
    """Return whether a label only names or numbers a source, as `heron.dev`, `3` and `Source` do."""
    label = plain_label(label)
    return any(pattern.fullmatch(label) for pattern in (_DOMAIN_LABEL, _NUMBER_LABEL, _GENERIC_LABEL))


def stands_as_value(text: str, position: int) -> bool:
    """Return whether what starts at this position stands where a value would, such as after a currency sign."""
    return _BEFORE_VALUE.search(text, max(position - len("$ "), 0), position) is not None


def _redirect_links(text: str) -> Iterator[WrittenLink]:
    for match in _REDIRECT_LINK.finditer(text):
        start, end = match.span()
        if match["url"]:
            yield WrittenLink(start, end, match["label"], match["url"], label_region=Region(*match.span("label")))
        else:
            yield WrittenLink(start, end, label=match["bare_url"], url=match["bare_url"])


def _references_by_number(text: str, urls_by_number: Mapping[int, str]) -> Iterator[WrittenLink]:
    """Yield a link for each number of a reference such as `[1, 2]`, if the list of sources has all its numbers."""
    # Links are blanked out so that a label such as that of `[[1]](…)` is not counted twice.
    text_without_links = _REDIRECT_LINK.sub(lambda link: " " * len(link[0]), text)
    for reference in _REFERENCE_BY_NUMBER.finditer(text_without_links):
        numbers = [int(number) for number in reference["numbers"].split(",")]
        if all(number in urls_by_number for number in numbers):
            for number in numbers:
                yield WrittenLink(reference.start(), reference.end(), label="", url=urls_by_number[number])


def _is_in_prose(outline: Outline, position: int) -> bool:
    return outline.line_at(position) is not None and not outline.is_literal(position)


def _mark_possible_figures(text: str, links: list[WrittenLink], listed_numbers: Collection[int]) -> None:
    """Set `may_be_figure` on each link whose number is not explained as the number of a source.

    `listed_numbers` are those of the model's own list of sources, if it wrote one.
    """
    # There is no doubt about a value such as `$20`, nor about a long number such as a year. Both are figures.
    doubtful_links = [link for link in links if _is_short_number(link.label) and not stands_as_value(text, link.start)]

    highest_source_number = 0
    if listed_numbers or _cites_by_number(text, links):
        highest_source_number = _end_of_numbering([int(link.label) for link in doubtful_links], listed_numbers)

    # Even a lone `[1]` or `[2]` is a source's number, if the model has linked that many pages by then.
    urls_so_far = set()
    page_counts_by_start = {}
    for link in links:
        urls_so_far.add(link.url)
        page_counts_by_start[link.start] = len(urls_so_far)

    for link in doubtful_links:
        link.may_be_figure = int(link.label) > max(highest_source_number, page_counts_by_start[link.start])


def _is_short_number(label: str) -> bool:
    return label.isdecimal() and len(label) <= _MOST_NUMBER_DIGITS


def _end_of_numbering(linked_numbers: list[int], listed_numbers: Collection[int]) -> int:
    """Return the highest number that belongs to the numbering of the sources. Of 1, 2, 4 and 24, that is 4."""
    highest = max(listed_numbers, default=0)
    for number in sorted(linked_numbers):
        if highest < number <= highest + _LONGEST_STEP_IN_NUMBERING:
            highest = number
    return highest


def _cites_by_number(text: str, links: list[WrittenLink]) -> bool:
    """Return whether several links are labelled with numbers, and at least one of those ends its phrase."""
    numbered_links = [link for link in links if link.is_number]
    if len(numbered_links) < 2:
        return False
    return any(not _SENTENCE_GOES_ON.match(text, link.end) for link in numbered_links)
