"""Warns of what the model wrote itself that could pass for a citation."""

import re
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from ask_google.markdown.outline import Outline
from ask_google.models import REDIRECT_HOST, Source
from ask_google.safety.scrubbing import URL, first_few, shorten, web_url

_OWN_NUMBER = re.compile(r"\[(?:\^|cite: ?)?[1-9]\d{0,2}(?:[,.–-] ?\d{1,3}){0,20}\]")
_CITE_TAG = re.compile(r"\[cite:\s?\w[^\[\]\n]{0,80}\]")
OWN_NUMBERS_WARNING = "Numbers written by the model, not citations:"
_LONGEST_HOST = 253


def audit(outline: Outline, sources: Sequence[Source], unconfirmed: Collection[int]) -> list[str]:
    text = outline.text
    addresses = {_comparable(source.url) for source in sources if source.url}
    sites = {site for source in sources for site in _sites(source, trusts_title=source.n not in unconfirmed)}
    urls = dict.fromkeys(_without_closers(url[0]) for url in URL.finditer(text) if not outline.is_code(url.start()))
    found = {
        "Links written by the model, not among the sources:": [
            shorten(url, 200) for url in urls if _comparable(url) not in addresses and sites.isdisjoint(_domains(url))
        ],
        OWN_NUMBERS_WARNING: [own[0] for own in _OWN_NUMBER.finditer(text) if not outline.is_literal(own.start())],
        "Citation tags in code or a formula, which may stand in place of an index or an interval:": [
            tag[0] for tag in _CITE_TAG.finditer(text) if outline.is_literal(tag.start())
        ],
    }
    return [f"{warning} {_some(items)}" for warning, items in found.items() if items]


def _sites(source: Source, *, trusts_title: bool) -> list[str]:
    """Google titles a source with its site's domain, which is all that we know of the page behind a redirect."""
    domains = _domains(source.url or "")
    if domains[:1] == [REDIRECT_HOST]:
        return [source.title.removeprefix("www.")] if trusts_title else []
    return [source.title] if source.title in domains else domains[:1]


def _domains(url: str) -> list[str]:
    """The host without `www.`, then each domain that it is under."""
    address = web_url(url.replace("\\", "/"))  # as a browser reads it
    host = (address and urlsplit(address).hostname) or ""
    labels = host.removeprefix("www.").split(".") if len(host) <= _LONGEST_HOST else []
    return [".".join(labels[first:]) for first in range(len(labels) - 1)]


def _without_closers(url: str) -> str:
    """Cut a match where the Markdown link or the parentheses around the URL end."""
    url, depth = url.partition("](")[0], 0
    for bracket in re.finditer(r"[()]", url):
        depth += 1 if bracket[0] == "(" else -1
        if depth < 0:
            return url[: bracket.start()]
    return url


def _comparable(url: str) -> str:
    return url.partition("#")[0].partition("://")[2].removeprefix("www.").rstrip("/")


def _some(items: list[str]) -> str:
    return first_few(list(dict.fromkeys(items)), separator=" ")
