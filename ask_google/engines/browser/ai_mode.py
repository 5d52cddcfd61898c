"""Reads the last answer on an AI Mode page as Markdown, with its sources and the passages that they support.

On the page, a small button called a chip follows each passage that has sources.
"""

import html
import json
import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Comment, Tag
from markdownify import MarkdownConverter

from ask_google.engines.browser import selectors
from ask_google.engines.browser.wrapped_links import is_on_google, unwrap
from ask_google.engines.protocol import Page, Support

# Each chip is replaced by its id between these private-use characters, so that its place survives the conversion.
_MARK_START = "\ue000"
_MARK_END = "\ue001"
# This matches such a mark, with any spaces before it.
_CHIP_MARK = re.compile(rf"[ \xa0]*{_MARK_START}(?P<chip_id>[\w-]*){_MARK_END}")
# This finds a sign that LaTeX is a formula, as in "\frac", "x^2" or "a=b", and not an amount such as "\$5".
_FORMULA_SIGN = re.compile(r"\\[a-zA-Z]|[\^_{=]")
# This pattern matches the name of a programming language above a code block, such as "python" or "c++".
_LANGUAGE_NAME = r"[a-z0-9+#.-]{1,20}"
_HEADING_LEVELS = ("1", "2", "3", "4", "5", "6")
_DEFAULT_HEADING_LEVEL = "3"


class AiAnswer(NamedTuple):
    """AI Mode's answer, as far as the page shows it."""

    text: str
    pages: list[Page]
    supports: list[Support]
    is_ready: bool  # The page has announced that the answer is complete.


class _ChipSource(NamedTuple):
    chip_id: str
    page: Page


def read_ai_answer(soup: BeautifulSoup, page_url: str) -> AiAnswer | None:
    """Return the page's last answer, or None if it has no text yet. This changes the soup."""
    turns = soup.select(selectors.TURN)
    last_turn = turns[-1] if turns else soup
    body = last_turn.select_one(selectors.ANSWER)
    if body is None:
        return None
    is_ready = any(selectors.READY_PHRASE in text_of(region) for region in soup.select(selectors.LIVE_REGION))

    pages_by_url = _card_pages(last_turn, page_url)
    page_indices_by_chip = defaultdict(list)
    for chip_id, page in _chip_sources(last_turn, page_url):
        pages_by_url.setdefault(page.url, page)
        page_index = list(pages_by_url).index(page.url)
        page_indices_by_chip[chip_id].append(page_index)

    text, supports = _take_chip_marks(_to_markdown(body, page_url), page_indices_by_chip)
    if not text:
        return None
    return AiAnswer(text, list(pages_by_url.values()), supports, is_ready)


def text_of(element: Tag) -> str:
    """Return an element's text on one line, with single spaces."""
    return " ".join(element.get_text().split())


def _card_pages(turn: Tag, page_url: str) -> dict[str, Page]:
    """Return the sources that the cards beside an answer show, by their URLs."""
    pages_by_url: dict[str, Page] = {}
    for card in turn.select(selectors.SOURCE_CARD):
        if url := unwrap(str(card["href"]), page_url):
            label = str(card.get("aria-label", "")).strip()
            title = re.sub(selectors.CARD_SUFFIX, "", label)
            pages_by_url.setdefault(url, Page(url, title))
    return pages_by_url


def _chip_sources(turn: Tag, page_url: str) -> list[_ChipSource]:
    """Return the sources of an answer's chips, which the page keeps in HTML comments."""
    sources = []
    for node in turn.descendants:
        if isinstance(node, Comment) and "http" in node:
            if source := _read_source_comment(str(node), page_url):
                sources.append(source)
    return sources


def _read_source_comment(comment: str, page_url: str) -> _ChipSource | None:
    """Return the source that a comment describes, or None if it is some other comment.

    Only a title and an address are taken, because other comments can hold the e-mail address of the user's account.
    """
    _prefix, _, escaped_json = comment.partition("|")
    # `html.unescape` would also turn the start of a URL's "&copy=" into a symbol.
    payload = escaped_json.replace("&quot;", '"').replace("&amp;", "&")
    try:
        chip_id, fields = json.loads(payload)[0][:2]
        href = fields[selectors.COMMENT_URL_INDEX]
        title = html.unescape(str(fields[selectors.COMMENT_TITLE_INDEX] or ""))
    except (ValueError, LookupError, TypeError):
        return None
    if not isinstance(fields, list) or not isinstance(href, str):
        return None

    url = unwrap(href, page_url)
    if url is None:
        return None
    return _ChipSource(str(chip_id), Page(url, title))


def _take_chip_marks(markdown: str, page_indices_by_chip: dict[str, list[int]]) -> tuple[str, list[Support]]:
    """Return the text without the marks of its chips, and a support for the passage before each chip."""
    text = ""
    supports = []
    position = 0
    for mark in _CHIP_MARK.finditer(markdown):
        passage = markdown[position : mark.start()]
        position = mark.end()
        text += passage

        # A chip backs what stands between it and the chip before, on its line. After another chip, it backs the line.
        backed_text = passage.strip() or text.rstrip()
        claim = backed_text.split("\n")[-1]
        page_indices = page_indices_by_chip.get(mark["chip_id"])
        if claim and page_indices:
            claim_end = len(text.rstrip().encode())
            supports.append(Support(start=claim_end - len(claim.encode()), text=claim, pages=tuple(page_indices)))
    text += markdown[position:]
    return text.rstrip(), supports


def _to_markdown(body: Tag, page_url: str) -> str:
    """Convert an answer's HTML to Markdown, with a mark in the place of each chip."""
    # Chips and formulas come first, because they are made of buttons and pictures, which the next step removes.
    _mark_chips(body)
    _write_formulas_as_latex(body)
    _remove_controls(body)
    _use_heading_tags(body)
    _keep_only_outside_links(body, page_url)
    # The converter would make a paragraph of each of these, though the page shows their text inline.
    for wrapper in body.select(selectors.BOXLESS_WRAPPER):
        wrapper.unwrap()
    for code_block in body.select("pre"):
        _adopt_language_label(code_block)

    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_underscores=False,
        # Wrapping with no width joins the lines of each paragraph.
        wrap=True,
        wrap_width=None,
        code_language_callback=lambda code_block: code_block.get("lang"),
    )
    return converter.convert_soup(body).strip()


def _mark_chips(body: Tag) -> None:
    for chip in body.select(f"[{selectors.CHIP_ID_ATTRIBUTE}]"):
        # Any character that the pattern of a mark would not match is dropped from the id.
        chip_id = re.sub(r"[^\w-]", "", str(chip[selectors.CHIP_ID_ATTRIBUTE]))
        chip.replace_with(f"{_MARK_START}{chip_id}{_MARK_END}")


def _write_formulas_as_latex(body: Tag) -> None:
    while formula := body.select_one(f"[{selectors.LATEX_ATTRIBUTE}]"):
        latex = str(formula[selectors.LATEX_ATTRIBUTE])
        if _FORMULA_SIGN.search(latex):
            formula.replace_with(f"${latex}$")
        else:
            # Google typesets plain amounts as maths too. They become plain text again.
            formula.replace_with(latex.replace("\\", ""))


def _remove_controls(body: Tag) -> None:
    for element in body.select(selectors.NOT_ANSWER):
        element.extract()
    for string in body.find_all(string=True):
        if string.strip() == selectors.CODE_NOTICE:
            string.extract()


def _use_heading_tags(body: Tag) -> None:
    """Turn each element that is a heading only by its role into an h1 to h6, which the converter knows."""
    for heading in body.select(selectors.HEADING):
        level = str(heading.get("aria-level"))
        if level not in _HEADING_LEVELS:
            level = _DEFAULT_HEADING_LEVEL
        heading.name = f"h{level}"


def _keep_only_outside_links(body: Tag, page_url: str) -> None:
    """Point each link straight at its page, and turn one that leads nowhere or to another search into text."""
    for anchor in body.select("a"):
        url = unwrap(str(anchor.get("href", "")), page_url)
        if url is None or _is_google_search(url, page_url):
            anchor.unwrap()
        else:
            anchor.attrs = {"href": url}


def _is_google_search(url: str, page_url: str) -> bool:
    return is_on_google(url, page_url) and urlsplit(url).path in ("/search", "/")


def _adopt_language_label(code_block: Tag) -> None:
    """Move the name of the language from the label above a code block into the block's `lang` attribute."""
    container = code_block.parent
    if container is None or container.name != "div":
        return
    label = container.find_previous_sibling("div")
    if label and re.fullmatch(_LANGUAGE_NAME, text_of(label)):
        code_block["lang"] = text_of(label)
        label.extract()
