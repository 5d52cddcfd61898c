"""Lasting links for sources that are Google's expiring redirects. Nothing is fetched.

A lasting link is a Google search of the source's site, for the most telling words of the passage that cites it.
"""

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
_MOST_SUBJECT_BYTES = _MOST_QUERY_BYTES // 2
_MOST_PASSAGE_CHARS = 2000
# Matches a word, such as "3.11", "max_connections" or "C++", in a text whose letters and digits have all become "w".
# Punctuation counts only inside a word, so no word can be a search operator such as -no or site:.
_WORD_SHAPE = re.compile(r"w+(?:[.,'’_\u200c\u200d-]w+)*[+#]*")
_OPERATORS = ("OR", "AND")


def find_again_url(source: Source, passage: str, subject: str = "") -> str | None:
    """Return a Google search of a source's site for the words of a passage, or None if the source's own link lasts.

    `subject` names what the passage is about, which the passage itself may only call "it". Its words come first.
    """
    if not source.url or urlsplit(source.url).hostname != REDIRECT_HOST:
        return None
    site, _ = domain_of(source)
    if site:
        terms = [f"site:{site}", *_keywords(subject, passage)]
    else:
        terms = _keywords(subject, f"{source.title} {passage}")
    return SEARCH_URL + urlencode({"q": " ".join(terms)}, safe=":")


def passages_by_source(text: str, citations: Iterable[Citation]) -> dict[int, str]:
    """Return, by source number, the first passage that the source shares with the fewest other sources."""
    passages: dict[int, str] = {}
    for citation in sorted(citations, key=lambda citation: len(citation.sources)):
        for number in citation.sources:
            passages.setdefault(number, text[citation.start : citation.end])
    return passages


def find_again_urls(answer: CitedAnswer) -> dict[int, str]:
    """Return, by source number, a lasting link for each of an answer's sources that needs one."""
    passages = passages_by_source(answer.text, answer.citations)
    urls = {}
    for source in answer.sources:
        if url := find_again_url(source, passages.get(source.n, answer.question)):
            urls[source.n] = url
    return urls


def expiry_date(searched_at: float) -> date:
    """Return the day around which Google's redirect links in an answer stop working."""
    return date.fromtimestamp(searched_at) + _REDIRECT_LIFETIME


def expiry_notice(searched_at: float) -> str:
    """Return the sentence that tells a reader when the direct links expire, and what to use after that."""
    return EXPIRY_NOTICE.format(expiry_date(searched_at))


def _keywords(subject: str, passage: str) -> list[str]:
    subject_words = _best_words(_words(subject), _MOST_SUBJECT_BYTES)
    subject_bytes = sum(len(word.encode()) + 1 for word in subject_words)
    passage_words = [word for word in _words(passage) if word not in subject_words]
    return subject_words + _best_words(passage_words, _MOST_QUERY_BYTES - subject_bytes)


def _words(text: str) -> list[str]:
    """Return the different words of a text, without its addresses."""
    text = URL.sub(" ", text[:_MOST_PASSAGE_CHARS])
    # \w does not match combining marks, so it would break up the words of Hindi and Thai.
    shape = "".join("w" if _is_word_character(character) else character for character in text)
    words = [text[match.start() : match.end()] for match in _WORD_SHAPE.finditer(shape)]
    return [word for word in dict.fromkeys(words) if word not in _OPERATORS]


def _best_words(words: list[str], most_bytes: int) -> list[str]:
    """Return the words that fit, in their order. Names and numbers tell pages apart best, and then long words."""
    candidates = list(dict.fromkeys(_shortened(word, most_bytes) for word in words))
    chosen = set()
    bytes_left = most_bytes
    for word in sorted(candidates, key=lambda word: (_is_name_or_number(word), len(word)), reverse=True):
        size = len(word.encode())
        if size <= bytes_left:
            chosen.add(word)
            bytes_left -= size + 1  # and a space before the next
    return [word for word in candidates if word in chosen]


def _is_word_character(character: str) -> bool:
    return unicodedata.category(character).startswith(("L", "M", "N"))  # letters, combining marks and numbers


def _is_name_or_number(word: str) -> bool:
    return any(character.isupper() or character.isdigit() for character in word)


def _shortened(word: str, most_bytes: int) -> str:
    """Cut a word to fit. In a script without spaces a "word" is a whole clause, which Google splits by itself."""
    end = len(word.encode()[:most_bytes].decode(errors="ignore"))
    # A letter is not parted from its combining marks.
    while 1 < end < len(word) and unicodedata.category(word[end]).startswith("M"):
        end -= 1
    return word[:end]
