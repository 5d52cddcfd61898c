"""Finds URLs in prose, and shortens those that would flood a screen."""

from collections.abc import Iterator

from rich.style import Style

from ask_google.render.terminal.wrapping import Piece
from ask_google.safety.scrubbing import URL, shorten, web_url

LONGEST_URL = 120  # an ordinary page's address fits, and Google's redirects do not
_SHORT_URL = 48


def with_short_urls(text: str, style: Style, *, hyperlinks: bool, longest: int = LONGEST_URL) -> Iterator[Piece]:
    done = 0
    for match in URL.finditer(text):
        url = match[0]
        if (unmatched := url.count(")") - url.count("(")) > 0:  # they close the prose around it
            url = url.rsplit(")", unmatched)[0]
        yield Piece(text[done : match.start()], style)
        yield url_piece(url, style, hyperlinks=hyperlinks, longest=longest)
        done = match.start() + len(url)
    yield Piece(text[done:], style)


def url_piece(url: str, style: Style, *, hyperlinks: bool, longest: int = LONGEST_URL) -> Piece:
    if len(url) <= longest:
        return Piece(url, style, unbreakable=True)
    # With no scheme, a terminal does not offer to open the stump. A host's end is what says whose it is.
    authority, slash, path = url.partition("://")[2].replace("\\", "/").partition("/")
    host = authority.partition("?")[0].partition("#")[0].rpartition("@")[2]
    if len(host) > _SHORT_URL:
        host = "…" + host[-_SHORT_URL:]
    stump = shorten(slash + path, max(_SHORT_URL - len(host), 2)).removesuffix("…")
    return Piece(f"{host}{stump}…", style + Style(link=web_url(url)) if hyperlinks else style, unbreakable=True)
