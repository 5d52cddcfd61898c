"""Gives each value the sources of the passage that it came from. The model supplies quotes, and never sources."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice

from ask_google.models import Citation, Evidence

_PRE_RELEASE = r"[-.]?(?:a|b|rc|alpha|beta|dev|pre|preview|nightly)[-.]?\d*\b"
_FIGURE = rf"(?<![\d.])(?:\d{{1,3}}(?:[ \xa0\u202f]\d{{3}})+(?![\d.,]?\d)|\d+(?:(?:[.,]\d+)+(?:{_PRE_RELEASE})?)?)"
_DATE = r"(\d{4})-(\d\d)(?:-(\d\d)(?:[T ]\d\d:[\d:.+Z-]+)?)?"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = rf"\b({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_SENTENCE_END = r"(?<=[.!?]) |[。\n]"
# A model that quotes often drops emphasis and links, and changes the spacing and the quotation marks.
_UNQUOTED = r"\]\([^\s()]*\)|[*`\\\[\]]|(?<![^\W_])_|_(?![^\W_])|(?<=\s)\s+"
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")
_MOST_OCCURRENCES = 20


class _Prose:
    """An answer's text without its emphasis, and where each character came from."""

    def __init__(self, text: str) -> None:
        self.text = text
        dropped = {at for match in re.finditer(_UNQUOTED, text) for at in range(*match.span())}
        self._origins = [at for at in range(len(text)) if at not in dropped]
        self.plain = "".join(text[at] for at in self._origins).translate(_STRAIGHT)
        self._spaced = re.sub(r"\s", " ", self.plain)

    def occurrences(self, quote: str) -> Iterator[tuple[int, int]]:
        wanted = " ".join(_words(quote))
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
    data: object, quotes: Mapping[str, str], text: str, citations: Sequence[Citation], choices: str = ""
) -> dict[str, Evidence]:
    """`choices` is the schema as text: a value that it names is a verdict, which no quote need hold."""
    prose, evidence = _Prose(text), {}
    for pointer, value in leaves(data):
        # One quote may stand for a whole list or object.
        paths = [pointer.rsplit("/", depth)[0] for depth in range(pointer.count("/") + 1)]
        quote = next((quotes[each] for path in paths for each in (path, f"/data{path}") if each in quotes), "")
        options = [_evidence(value, span, prose, citations, choices) for span in prose.occurrences(quote)]
        evidence[pointer] = max(options, key=lambda each: bool(each.sources), default=Evidence(None, ()))
    return evidence


def _evidence(
    value: object, span: tuple[int, int], prose: _Prose, citations: Sequence[Citation], choices: str
) -> Evidence:
    quote, (start, end) = prose.plain[slice(*span)], span
    verbatim = prose.text[slice(*prose.original(*span))]
    if (position := _position(value, quote)) is not None:
        # Of a longer quote, only the value's own sentence counts.
        edges = [0, *(match.end() for match in re.finditer(_SENTENCE_END, quote)), len(quote)]
        first, last = bisect_left(edges, position[0] + 1) - 1, bisect_left(edges, position[1])
        start, end = start + edges[first], start + edges[last]
    elif not _could_derive(value, quote, choices):
        return Evidence(verbatim, ())
    start, end = prose.original(start, end)
    over = (each for each in citations if prose.text[max(each.start, start) : min(each.end, end)].strip(" \n*.,"))
    sources = sorted({number for citation in over for number in citation.sources})
    return Evidence(verbatim, tuple(sources), derived=position is None)


def _position(value: object, quote: str) -> tuple[int, int] | None:
    """Where the quote holds the value as it is."""
    if isinstance(value, str):
        wanted = r"\s+".join(map(re.escape, _words(value)))
        match = re.search(_whole(wanted), quote, re.IGNORECASE) if wanted else None
        return match.span() if match else None
    if isinstance(value, bool):
        return None
    number = Decimal(str(value))
    for match in re.finditer(rf"((?<![\w%])[-−])?({_FIGURE})", quote):
        if abs(number) == _amount(match[2]) and (number < 0) == bool(match[1]):
            return match.span()
    return None


def _could_derive(value: object, quote: str, choices: str) -> bool:
    """Whether the value may be the quote in another form. A figure or a name that the quote lacks is not."""
    if not isinstance(value, str):
        return isinstance(value, bool)
    if date := re.fullmatch(_DATE, value):
        return _could_be_date(date, quote)
    if _months(value) and _months(quote) and not _months(value) <= _months(quote):
        return False
    if figures := re.findall(_FIGURE, value):
        held = {_bare(figure) for figure in re.findall(_FIGURE, quote)}
        return all(_bare(figure) in held for figure in figures)
    is_name = value != value.lower() and not re.search(_whole(re.escape(value)), choices, re.IGNORECASE)
    names = re.findall(r"\b[^\Wa-z]\w{2,}", value)
    return not is_name or value in ("Yes", "No") or any(name.casefold() in quote.casefold() for name in names)


def _could_be_date(date: re.Match[str], quote: str) -> bool:
    """Some part of it is there, and no part is contradicted. A month's name is read only in English."""
    numbers = [int(each) for each in re.findall(r"(?<!\d)\d{1,4}(?!\d)", quote)]
    years, small = [n for n in numbers if n >= 1000], [n for n in numbers if n <= 31]
    months = _months(quote) or (small if re.search(r"\d[./-]\d\d?[./-]\d", quote) and len(small) == 2 else ())
    parts = ((date[1], years), (date[2], months), (date[3], small))
    return bool(years or _months(quote)) and all(int(part) in held for part, held in parts if part and held)


def _months(text: str) -> set[int]:
    return {_MONTHS.index(name) + 1 for name in re.findall(_MONTH, text)}


def _bare(figure: str) -> str:
    """Without what changes no amount and no version: separators of thousands, and cents that are zero."""
    return re.sub(r"[,\s](?=\d{3}\b)|\.00$", "", figure)


def _words(text: str) -> list[str]:
    return re.sub(_UNQUOTED, "", text).translate(_STRAIGHT).split()


def _amount(number: str) -> Decimal | None:
    """1,200 and 1 200 are twelve hundred, 1,5 is one and a half, and 1.2.0 is no amount."""
    number = "".join(number.split())
    if re.fullmatch(r"\d+(?:\.\d+)?|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?", number):
        return Decimal(number.replace(",", ""))
    if re.fullmatch(r"\d+,\d+|\d{1,3}(?:\.\d{3})+,\d+", number):
        return Decimal(number.replace(".", "").replace(",", "."))
    return None


def _whole(pattern: str) -> str:
    """The pattern, so that it does not match inside a longer word, number or version."""
    before = r"(?!(?<=\d)\d|(?<=\d[.,])\d|(?<=[A-Za-z])[A-Za-z])"
    after = rf"(?!(?<=\d)(?:[.,]?\d|{_PRE_RELEASE})|(?<=[A-Za-z])[A-Za-z])"
    return before + pattern + after
