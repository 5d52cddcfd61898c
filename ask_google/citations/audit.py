"""Warns of what the model wrote itself that could pass for a citation."""

import re
from collections.abc import Iterable

from ask_google.citations.outline import Outline
from ask_google.models import Source
from ask_google.safety.scrubbing import URL, shorten

_OWN_NUMBER = re.compile(r"\[(?:\^|cite: ?)?[1-9]\d{0,2}(?:[,.–-] ?\d{1,3}){0,20}\]")
OWN_NUMBERS_WARNING = "Numbers written by the model, not citations:"
_MOST_NAMED = 5


def audit(outline: Outline, sources: Iterable[Source]) -> list[str]:
    known = {_comparable(source.url) for source in sources if source.url}
    links = [
        shorten(url, 200) for url in map(_without_closers, _outside_code(URL, outline)) if _comparable(url) not in known
    ]
    warnings = []
    if links:
        warnings.append(f"Links written by the model, not among the sources: {_some(links)}")
    if numbers := _outside_code(_OWN_NUMBER, outline):
        warnings.append(f"{OWN_NUMBERS_WARNING} {_some(numbers)}")
    return warnings


def _outside_code(pattern: re.Pattern[str], outline: Outline) -> list[str]:
    return [match[0] for match in pattern.finditer(outline.text) if not outline.is_code(match.start())]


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
    distinct = list(dict.fromkeys(items))
    rest = len(distinct) - _MOST_NAMED
    return " ".join(distinct[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
