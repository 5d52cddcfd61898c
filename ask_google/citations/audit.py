"""Warns of what the model wrote itself that a reader could take for a citation."""

import re
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from ask_google.markdown.outline import Outline
from ask_google.models import REDIRECT_HOST, Source
from ask_google.safety.scrubbing import URL, first_few, shorten, web_url

MODEL_NUMBERS_WARNING = "Numbers written by the model, not citations:"
_UNKNOWN_LINKS_WARNING = "Links written by the model, not among the sources:"
_LITERAL_TAGS_WARNING = "Citation tags in code or a formula, which may stand in place of an index or an interval:"

# This matches `[3]`, `[^3]`, `[cite: 3]`, `[1, 2]` and `[1-3]`.
_BRACKETED_NUMBERS = re.compile(r"\[(?:\^|cite: ?)?[1-9]\d{0,2}(?:[,.–-] ?\d{1,3}){0,20}\]")
# This matches `[cite: 3]` and `[cite: source_8]`.
_CITE_TAG = re.compile(r"\[cite:\s?\w[^\[\]\n]{0,80}\]")
_PARENTHESIS = re.compile(r"[()]")

_LONGEST_HOST = 253  # DNS allows no longer name.
_LONGEST_URL_IN_WARNING = 200


def audit(outline: Outline, sources: Sequence[Source], unconfirmed: Collection[int]) -> list[str]:
    """Return the warnings about a text. `unconfirmed` has the numbers of the sources that only the model named."""
    findings_by_warning = {
        _UNKNOWN_LINKS_WARNING: _unknown_links(outline, sources, unconfirmed),
        MODEL_NUMBERS_WARNING: _numbers_in_prose(outline),
        _LITERAL_TAGS_WARNING: _tags_in_literals(outline),
    }
    warnings = []
    for warning, findings in findings_by_warning.items():
        if findings:
            distinct_findings = list(dict.fromkeys(findings))
            warnings.append(f"{warning} {first_few(distinct_findings, separator=' ')}")
    return warnings


def _numbers_in_prose(outline: Outline) -> list[str]:
    matches = _BRACKETED_NUMBERS.finditer(outline.text)
    return [match[0] for match in matches if not outline.is_literal(match.start())]


def _tags_in_literals(outline: Outline) -> list[str]:
    matches = _CITE_TAG.finditer(outline.text)
    return [match[0] for match in matches if outline.is_literal(match.start())]


def _unknown_links(outline: Outline, sources: Sequence[Source], unconfirmed: Collection[int]) -> list[str]:
    """Return the URLs outside code that lead neither to a source nor to the site of one."""
    source_pages = {_page_key(source.url) for source in sources if source.url}
    source_sites = {_site_of(source, is_confirmed=source.n not in unconfirmed) for source in sources}

    urls = [_trim_url(match[0]) for match in URL.finditer(outline.text) if not outline.is_code(match.start())]
    unknown_links = []
    for url in dict.fromkeys(urls):
        if _page_key(url) not in source_pages and source_sites.isdisjoint(_domains(url)):
            unknown_links.append(shorten(url, _LONGEST_URL_IN_WARNING))
    return unknown_links


def _site_of(source: Source, *, is_confirmed: bool) -> str | None:
    """Return the domain of a source's site, or None if it is not known."""
    domains = _domains(source.url or "")
    if not domains:
        return None

    host = domains[0]
    if host == REDIRECT_HOST:
        # Google titles a source with its site's domain, which is all that we know of the page behind a redirect.
        # The title of an unconfirmed source was written by the model, so it proves nothing.
        return source.title.removeprefix("www.") if is_confirmed else None
    if source.title in domains:
        return source.title
    return host


def _domains(url: str) -> list[str]:
    """Return a URL's host without `www.`, and then each domain above it: `docs.heron.dev`, `heron.dev`."""
    # A browser reads a backslash as a slash, which can change the host.
    address = web_url(url.replace("\\", "/"))
    if address is None:
        return []
    host = urlsplit(address).hostname
    if host is None or len(host) > _LONGEST_HOST:
        return []
    labels = host.removeprefix("www.").split(".")
    return [".".join(labels[first:]) for first in range(len(labels) - 1)]


def _trim_url(url: str) -> str:
    """Cut a matched URL where the label of a Markdown link ends, or where the parentheses around the URL close."""
    url = url.partition("](")[0]
    open_parentheses = 0
    for parenthesis in _PARENTHESIS.finditer(url):
        if parenthesis[0] == "(":
            open_parentheses += 1
        elif open_parentheses > 0:
            open_parentheses -= 1
        else:
            return url[: parenthesis.start()]
    return url


def _page_key(url: str) -> str:
    """Return a URL without the parts in which two addresses of one page may differ."""
    without_fragment = url.partition("#")[0]
    without_scheme = without_fragment.partition("://")[2]
    return without_scheme.removeprefix("www.").rstrip("/")
