"""Lasting links for sources that are Google's expiring redirects. Nothing is fetched."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from urllib.parse import urlencode, urlsplit

from ask_google.answering.sites import domain_of
from ask_google.models import REDIRECT_HOST, Citation, CitedAnswer, Source
from ask_google.safety.scrubbing import URL

FIND_AGAIN = "find again"
EXPIRY_NOTICE = f'The direct links expire around {{}}; after that, "{FIND_AGAIN}" searches Google for each page.'
SEARCH_URL = "https://www.google.com/search?"
_REDIRECT_LIFETIME = timedelta(days=30)
# Bytes measure content better than characters do: these hold a dozen English words, or 30 Chinese characters.
_MOST_QUERY_BYTES = 90
_MOST_PASSAGE_CHARS = 2000
# Over a text in which each letter and digit has become "w". It leaves out all that would be a search operator.
_WORD = re.compile(r"w+(?:[.,'’_\u200c\u200d-]w+)*[+#]*")
_OPERATORS = ("OR", "AND")


def find_again_url(source: Source, passage: str) -> str | None:
    """A Google search of the source's site for words of a passage. None if the source's own link lasts."""
    if not source.url or urlsplit(source.url).hostname != REDIRECT_HOST:
        return None
    site, _ = domain_of(source)
    terms = [f"site:{site}", *_keywords(passage)] if site else _keywords(f"{source.title} {passage}")
    return SEARCH_URL + urlencode({"q": " ".join(terms)}, safe=":")


def passages_by_source(text: str, citations: Iterable[Citation]) -> dict[int, str]:
    """By source number, the first passage that the source shares with the fewest others."""
    passages: dict[int, str] = {}
    for citation in sorted(citations, key=lambda each: len(each.sources)):
        for number in citation.sources:
            passages.setdefault(number, text[citation.start : citation.end])
    return passages


def find_again_urls(answer: CitedAnswer) -> dict[int, str]:
    """By source number."""
    passages = passages_by_source(answer.text, answer.citations)
    urls = {each.n: find_again_url(each, passages.get(each.n, answer.question)) for each in answer.sources}
    return {number: url for number, url in urls.items() if url}


def expiry_date(asked_at: float) -> date:
    """Return the day around which Google's redirect links in an answer stop working."""
    return date.fromtimestamp(asked_at) + _REDIRECT_LIFETIME


def expiry_notice(asked_at: float) -> str:
    """Return the sentence that tells a reader when the direct links expire, and what to use after that."""
    return EXPIRY_NOTICE.format(expiry_date(asked_at))


def _keywords(passage: str) -> list[str]:
    """The words that fit, in their order. Names and numbers tell pages apart best, and then long words."""
    text = URL.sub(" ", passage[:_MOST_PASSAGE_CHARS])
    shape = "".join("w" if unicodedata.category(character)[0] in "LMN" else character for character in text)
    found = (text[slice(*match.span())] for match in _WORD.finditer(shape))
    words = list(dict.fromkeys(_shortened(word) for word in found if word not in _OPERATORS))
    chosen, room = set(), _MOST_QUERY_BYTES + 1
    for word in sorted(words, key=lambda word: (_is_name_or_number(word), len(word)), reverse=True):
        if (size := len(word.encode()) + 1) <= room:
            chosen.add(word)
            room -= size
    return [word for word in words if word in chosen]


def _is_name_or_number(word: str) -> bool:
    return any(character.isupper() or character.isdigit() for character in word)


def _shortened(word: str) -> str:
    """In a script without spaces a "word" is a whole clause, which Google splits by itself."""
    end = len(word.encode()[:_MOST_QUERY_BYTES].decode(errors="ignore"))
    while 1 < end < len(word) and unicodedata.category(word[end])[0] == "M":
        end -= 1
    return word[:end]
