"""Reads AI Mode's last answer as Markdown, with its sources and what each one supports. Pure."""

import html
import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Comment, Tag
from markdownify import MarkdownConverter

from ask_google.engines.browser import selectors
from ask_google.engines.browser.wrapped_links import is_on_google, unwrap
from ask_google.engines.protocol import Page, Support

# Private-use characters carry each chip's place through the conversion to Markdown.
_CHIP = re.compile("[ \xa0]*\ue000([\\w-]*)\ue001")
_FORMULA = re.compile(r"\\[a-zA-Z]|[\^_{=]")


class AiAnswer(NamedTuple):
    text: str
    pages: list[Page]
    supports: list[Support]
    is_ready: bool


def text_of(element: Tag) -> str:
    return " ".join(element.get_text().split())


def read_ai_answer(soup: BeautifulSoup, page_url: str) -> AiAnswer | None:
    turn = [soup, *soup.select(selectors.TURN)][-1]
    if (body := turn.select_one(selectors.ANSWER)) is None:
        return None
    is_ready = any(selectors.READY_PHRASE in text_of(region) for region in soup.select(selectors.LIVE_REGION))
    pages: dict[str, Page] = {}
    for card in turn.select(selectors.SOURCE_CARD):
        if url := unwrap(str(card["href"]), page_url):
            title = re.sub(selectors.CARD_SUFFIX, "", str(card.get("aria-label", "")).strip())
            pages.setdefault(url, Page(url, title))
    pages_by_chip = defaultdict(list)
    for chip, page in _commented_sources(turn, page_url):
        pages.setdefault(page.url, page)
        pages_by_chip[chip].append(list(pages).index(page.url))

    text, supports = "", []
    pieces = _CHIP.split(_markdown(body, page_url))
    for prose, chip in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        text += prose
        # A chip follows the passage that it backs.
        if chip in pages_by_chip and (claim := (prose.strip() or text).rstrip().rpartition("\n")[2]):
            start = len(text.rstrip().encode()) - len(claim.encode())
            supports.append(Support(start, claim, tuple(pages_by_chip[chip])))
    return AiAnswer(text.rstrip(), list(pages.values()), supports, is_ready) if text.strip() else None


def _commented_sources(turn: Tag, page_url: str) -> list[tuple[str, Page]]:
    """Only the title and address are taken: other comments can hold the account's e-mail address."""
    found = []
    for comment in turn.find_all(string=lambda node: isinstance(node, Comment) and "http" in node):
        with suppress(ValueError, LookupError, TypeError):
            payload = str(comment).partition("|")[2].replace("&quot;", '"').replace("&amp;", "&")
            chip, fields = json.loads(payload)[0][:2]
            href, title = fields[selectors.COMMENT_URL], fields[selectors.COMMENT_TITLE]
            if isinstance(fields, list) and isinstance(href, str) and (url := unwrap(href, page_url)):
                found.append((str(chip), Page(url, html.unescape(str(title or "")))))
    return found


def _markdown(body: Tag, page_url: str) -> str:
    for chip in body.select(f"[{selectors.CHIP}]"):
        chip_id = re.sub(r"[^\w-]", "", str(chip[selectors.CHIP]))
        chip.replace_with(f"\ue000{chip_id}\ue001")
    while formula := body.select_one(f"[{selectors.MATHS}]"):
        latex = str(formula[selectors.MATHS])
        # Plain amounts are typeset as maths too.
        formula.replace_with(f"${latex}$" if _FORMULA.search(latex) else latex.replace("\\", ""))
    for element in body.select(selectors.NOT_ANSWER):
        element.extract()
    for notice in body.find_all(string=lambda node: (node or "").strip() == selectors.CODE_NOTICE):
        notice.extract()
    for heading in body.select(selectors.HEADING):
        level = str(heading.get("aria-level"))
        heading.name = f"h{level if level in ('1', '2', '3', '4', '5', '6') else 3}"
    for anchor in body.select("a"):
        url = unwrap(str(anchor.get("href", "")), page_url)
        if url and not (is_on_google(url, page_url) and urlsplit(url).path in ("/search", "/")):
            anchor.attrs = {"href": url}
        else:
            anchor.unwrap()
    for wrapper in body.select('div[style*="contents"]'):  # no box of its own, so no paragraph
        wrapper.unwrap()
    for code in body.select("pre"):
        _adopt_language_label(code)
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_underscores=False,
        wrap=True,
        wrap_width=None,
        code_language_callback=lambda code: code.get("lang"),
    )
    return converter.convert_soup(body).strip()


def _adopt_language_label(code: Tag) -> None:
    label = code.parent.find_previous_sibling("div") if code.parent and code.parent.name == "div" else None
    if label and re.fullmatch(r"[a-z0-9+#.-]{1,20}", text_of(label)):
        code["lang"] = text_of(label.extract())
