"""Reads the wanted and the excluded sites. Gemini can only be steered, so each source is checked afterwards."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from ask_google.answering.values import checked
from ask_google.config.value_types import ValueType
from ask_google.errors import OptionError
from ask_google.models import REDIRECT_HOST, Question, Source
from ask_google.safety.scrubbing import first_few

_MAX_SITES = 50
_MAX_NAMED_SOURCES = 10
_MAX_DOMAIN_CHARS = 253
# Labels with a dot after each, and then a top-level domain, as in docs.python.org.
_DOMAIN = r"(?:[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{1,62}"
# A comma before a space, a domain, a URL or the end. The comma in example.com/a,b separates nothing.
_SEPARATOR = r",\s|,(?=[^,/]*\.[^\W\d]|https?:|$)"


class SourceDomain(NamedTuple):
    """The site that a source is on, as far as that is known.

    Attributes:
        name: The domain, which is empty if the site is unknown.
        is_whole_host: False for a redirect link, where only the title names the site, and without its subdomains.
    """

    name: str
    is_whole_host: bool


def _parse_domain(text: str) -> str:
    """Return the domain of a URL, a bare host or a `site:` operator. Raise ValueError if there is none."""
    address = text.lower().removeprefix("site:")
    if "://" not in address:
        address = f"//{address}"
    host = urlsplit(address).hostname or ""
    host = host.removeprefix("*.").strip(".")
    host = host.encode("idna").decode()
    if len(host) > _MAX_DOMAIN_CHARS or not re.fullmatch(_DOMAIN, host):
        raise ValueError
    if host.count(".") > 1:  # www.com is a domain of its own.
        return host.removeprefix("www.")
    return host


_SITE = ValueType("a domain such as python.org, or a URL", _parse_domain)


def read_sites(option: str, value: str | Sequence[str]) -> tuple[str, ...]:
    """Return the distinct domains that an option names. Each text may hold several, with commas between them."""
    texts = [value] if isinstance(value, str) else value
    domains = []
    for text in texts:
        for name in re.split(_SEPARATOR, text):
            if name.strip():
                domains.append(checked(option, name, _SITE))
    sites = tuple(dict.fromkeys(domains))
    if len(sites) > _MAX_SITES:
        raise OptionError("", [option], f" names more than {_MAX_SITES} sites.", "Name fewer.")
    return sites


def on_site(sources: Iterable[Source], question: Question) -> tuple[int, ...]:
    """Return the numbers of the sources that are on a wanted site, and not on an excluded one."""
    return tuple(source.n for source in sources if _is_wanted(source, question) and not _is_excluded(source, question))


def site_warnings(sources: Sequence[Source], question: Question) -> list[str]:
    """Return a warning for the sources that are off the wanted sites, and one for those on an excluded site."""
    excluded = []
    elsewhere = []
    for source in sources:
        if _is_excluded(source, question):
            excluded.append(source)
        elif question.sites and not _is_wanted(source, question):
            elsewhere.append(source)

    warnings = []
    wanted_sites = ", ".join(question.sites)
    if elsewhere and on_site(sources, question):
        warnings.append(f"Sources that are not on {wanted_sites}: {_describe(elsewhere)}.")
    elif elsewhere:
        warnings.append(f"No source is on {wanted_sites}: {_describe(elsewhere)}.")
    if excluded:
        warnings.append(f"Sources on an excluded site: {_describe(excluded)}.")
    return warnings


def domain_of(source: Source) -> SourceDomain:
    """Return the site of a source, from its URL or, behind a redirect link, from its title."""
    if source.url and urlsplit(source.url).hostname != REDIRECT_HOST:
        text = source.url
        is_whole_host = True
    else:
        text = source.title
        is_whole_host = False
    try:
        return SourceDomain(_parse_domain(text), is_whole_host)
    except ValueError:
        return SourceDomain("", is_whole_host=False)


def _is_wanted(source: Source, question: Question) -> bool:
    domain = domain_of(source)
    for site in question.sites:
        if _is_within(domain.name, site):
            return True
        # A source with the title python.org may well be on the wanted docs.python.org.
        if not domain.is_whole_host and _is_within(site, domain.name):
            return True
    return False


def _is_excluded(source: Source, question: Question) -> bool:
    return any(_is_within(domain_of(source).name, site) for site in question.excluded_sites)


def _is_within(domain: str, site: str) -> bool:
    """Return whether the domain is the site, or one of its subdomains."""
    if not site:
        return False
    return domain == site or domain.endswith(f".{site}")


def _describe(sources: Sequence[Source]) -> str:
    """List sources for a warning, as in "2 (example.com), 5 (unknown site)"."""
    descriptions = []
    for source in sources:
        site = domain_of(source).name or "unknown site"
        descriptions.append(f"{source.n} ({site})")
    return first_few(descriptions, _MAX_NAMED_SOURCES)
