"""Wanted and unwanted sites. Gemini can only be steered, so each source is checked afterwards."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from ask_google.answering.values import checked
from ask_google.config.value_types import ValueType
from ask_google.errors import OptionError
from ask_google.models import REDIRECT_HOST, Question, Source
from ask_google.safety.scrubbing import first_few

_MOST_SITES = 50
_MOST_NAMED = 10
_DOMAIN = r"(?:[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{1,62}"


def _domain(text: str) -> str:
    text = text.lower().removeprefix("site:")
    host = (urlsplit(text if "://" in text else f"//{text}").hostname or "").removeprefix("*.").strip(".")
    host = host.encode("idna").decode()
    if len(host) > 253 or not re.fullmatch(_DOMAIN, host):
        raise ValueError
    return host.removeprefix("www.") if host.count(".") > 1 else host


_SITE = ValueType("a domain such as python.org, or a URL", _domain)


def read_sites(option: str, value: str | Sequence[str] | None) -> tuple[str, ...]:
    """Each text may hold several, with commas between them."""
    texts = [value] if isinstance(value, str) else value or ()
    # A comma in the path of a pasted URL separates nothing.
    names = (name for text in texts for name in re.split(r",\s|,(?=[^,/]*\.[^\W\d]|https?:|$)", text) if name.strip())
    if len(sites := tuple(dict.fromkeys(checked(option, name, _SITE) for name in names))) > _MOST_SITES:
        raise OptionError("", [option], f" names more than {_MOST_SITES} sites.", "Name fewer.")
    return sites


def on_site(sources: Iterable[Source], question: Question) -> tuple[int, ...]:
    return tuple(each.n for each in sources if _is_wanted(each, question) and not _is_excluded(each, question))


def site_warnings(sources: Sequence[Source], question: Question) -> list[str]:
    excluded = [source for source in sources if _is_excluded(source, question)]
    others = [each for each in sources if question.sites and not _is_wanted(each, question) and each not in excluded]
    wanted = ", ".join(question.sites)
    lead = f"Sources that are not on {wanted}" if on_site(sources, question) else f"No source is on {wanted}"
    return [
        *([f"{lead}: {_named(others)}."] if others else []),
        *([f"Sources on an excluded site: {_named(excluded)}."] if excluded else []),
    ]


def _is_wanted(source: Source, question: Question) -> bool:
    domain, is_exact = domain_of(source)
    return any(_is_within(domain, site) or (not is_exact and _is_within(site, domain)) for site in question.sites)


def _is_excluded(source: Source, question: Question) -> bool:
    return any(_is_within(domain_of(source)[0], site) for site in question.excluded_sites)


def _is_within(domain: str, site: str) -> bool:
    return bool(site) and f".{domain}".endswith(f".{site}")


def domain_of(source: Source) -> tuple[str, bool]:
    """And whether it is the page's whole host. Behind a redirect link there is only the title, without subdomains."""
    is_exact = bool(source.url) and urlsplit(source.url or "").hostname != REDIRECT_HOST
    try:
        return _domain(source.url or "" if is_exact else source.title), is_exact
    except ValueError:
        return "", False


def _named(sources: Sequence[Source]) -> str:
    return first_few([f"{each.n} ({domain_of(each)[0] or 'unknown site'})" for each in sources], _MOST_NAMED)
