"""Gives each value the sources of the passage that it came from. The model supplies quotes, and never sources."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice

from ask_google.models import Citation, Evidence

_NUMBER = r"(?<![\d.])\d+(?:[.,]\d+)*"
_DATE = r"(\d{4})-(\d\d)(?:-(\d\d)(?:[T ]\d\d:[\d:.+Z-]+)?)?"
_SENTENCE_END = r"(?<=[.!?]) (?=[^a-z\d])|[。\n]"
# A model that quotes often drops the emphasis and changes the spacing.
_UNQUOTED = r"[*`\\]+|(?<=\s)\s+"
_MOST_OCCURRENCES = 20


class _Prose:
    """An answer's text without its emphasis, and where each character came from."""

    def __init__(self, text: str) -> None:
        self.text = text
        dropped = {at for match in re.finditer(_UNQUOTED, text) for at in range(*match.span())}
        self._origins = [at for at in range(len(text)) if at not in dropped]
        self.plain = "".join(text[at] for at in self._origins)
        self._spaced = re.sub(r"\s", " ", self.plain)

    def occurrences(self, quote: str) -> Iterator[tuple[int, int]]:
        wanted = " ".join(re.sub(_UNQUOTED, "", quote).split())
        found = re.finditer(_whole(re.escape(wanted)), self._spaced) if wanted else iter(())
        return (match.span() for match in islice(found, _MOST_OCCURRENCES))

    def original(self, start: int, end: int) -> tuple[int, int]:
        return self._origins[start], self._origins[end - 1] + 1


def leaves(data: object, pointer: str = "") -> Iterator[tuple[str, object]]:
    """Each value that is not null, with its JSON Pointer."""
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(item, f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}")
    elif data is not None:
        yield pointer, data


def find_evidence(
    data: object, quotes: Mapping[str, str], text: str, citations: Sequence[Citation]
) -> dict[str, Evidence]:
    prose, evidence = _Prose(text), {}
    for pointer, value in leaves(data):
        # One quote may stand for a whole list or object.
        paths = [pointer.rsplit("/", depth)[0] for depth in range(pointer.count("/") + 1)]
        quote = next((quotes[each] for path in paths for each in (path, f"/data{path}") if each in quotes), "")
        options = [_evidence(value, span, prose, citations) for span in prose.occurrences(quote)]
        evidence[pointer] = max(options, key=lambda each: bool(each.sources), default=Evidence(None, ()))
    return evidence


def _evidence(value: object, span: tuple[int, int], prose: _Prose, citations: Sequence[Citation]) -> Evidence:
    quote, (start, end) = prose.plain[slice(*span)], span
    verbatim = prose.text[slice(*prose.original(*span))]
    if (position := _position(value, quote)) is not None:
        # Of a longer quote, only the value's own sentence counts.
        edges = [0, *(match.end() for match in re.finditer(_SENTENCE_END, quote)), len(quote)]
        after = bisect_left(edges, position + 1)
        start, end = start + edges[after - 1], start + edges[after]
    elif not _could_derive(value, quote):
        return Evidence(verbatim, ())
    start, end = prose.original(start, end)
    over = (each for each in citations if prose.text[max(each.start, start) : min(each.end, end)].strip(" \n*.,"))
    sources = sorted({number for citation in over for number in citation.sources})
    return Evidence(verbatim, tuple(sources), derived=position is None)


def _position(value: object, quote: str) -> int | None:
    """Where the quote holds the value as it is."""
    if isinstance(value, str):
        wanted = r"\s+".join(map(re.escape, re.sub(_UNQUOTED, "", value).split()))
        match = re.search(_whole(wanted), quote, re.IGNORECASE) if wanted else None
        return match.start() if match else None
    if isinstance(value, bool):
        return None
    number = Decimal(str(value))
    for match in re.finditer(rf"((?<![\w%])[-−])?({_NUMBER})", quote):
        if abs(number) == _amount(match[2]) and (number < 0) == bool(match[1]):
            return match.start()
    return None


def _could_derive(value: object, quote: str) -> bool:
    """Whether the value may be the quote in another form. A figure that the quote lacks, or contradicts, is not."""
    if not isinstance(value, str):
        return isinstance(value, bool)
    held = re.findall(_NUMBER, quote)
    if date := re.fullmatch(_DATE, value):
        parts = [int(part) for each in held for part in re.split("[.,]", each) if len(part) <= 4]
        years, days = [n for n in parts if n >= 1000], [n for n in parts if n <= 31]
        return (not years or int(date[1]) in years) and (not days or not date[3] or int(date[3]) in days)
    return all(each in held or each in (n.replace(",", "") for n in held) for each in re.findall(_NUMBER, value))


def _amount(number: str) -> Decimal | None:
    """1,200 is twelve hundred, 1,5 is one and a half, and 1.2.0 is no amount."""
    if re.fullmatch(r"\d+(?:\.\d+)?|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?", number):
        return Decimal(number.replace(",", ""))
    if re.fullmatch(r"\d+,\d+|\d{1,3}(?:\.\d{3})+,\d+", number):
        return Decimal(number.replace(".", "").replace(",", "."))
    return None


def _whole(pattern: str) -> str:
    """The pattern, so that it does not match inside a longer word, number or version."""
    before = r"(?!(?<=\d)\d|(?<=\d[.,])\d|(?<=[A-Za-z])[A-Za-z])"
    after = r"(?!(?<=\d)[.,]?\d|(?<=[A-Za-z])[A-Za-z])"
    return before + pattern + after
