"""Finds URLs in prose, and shortens those that would flood a screen."""

from collections.abc import Iterator

from rich.style import Style

from ask_google.render.terminal.wrapping import Piece
from ask_google.safety.scrubbing import URL, shorten, web_url

_LONGEST_WHOLE_URL = 120  # An ordinary page's address fits in this, and one of Google's redirects does not.
_SHORTENED_LENGTH = 48


def with_short_urls(text: str, style: Style, *, hyperlinks: bool, longest: int = _LONGEST_WHOLE_URL) -> Iterator[Piece]:
    """Yield a text as pieces, in which each URL is unbreakable, and is shortened if it is longer than `longest`."""
    prose_start = 0
    for match in URL.finditer(text):
        url = _without_closing_parentheses(match[0])
        yield Piece(text[prose_start : match.start()], style)
        yield url_piece(url, style, hyperlinks=hyperlinks, longest=longest)
        prose_start = match.start() + len(url)
    yield Piece(text[prose_start:], style)


def url_piece(url: str, style: Style, *, hyperlinks: bool, longest: int = _LONGEST_WHOLE_URL) -> Piece:
    """Return a URL as an unbreakable piece. One that is shortened links to its whole address where the terminal can."""
    if len(url) <= longest:
        return Piece(url, style, unbreakable=True)
    if hyperlinks:
        style += Style(link=web_url(url))
    return Piece(_shorten_url(url), style, unbreakable=True)


def _without_closing_parentheses(url: str) -> str:
    """Cut a matched URL before the parentheses that close the prose around it."""
    unmatched_count = url.count(")") - url.count("(")
    if unmatched_count <= 0:
        return url
    return url.rsplit(")", unmatched_count)[0]


def _shorten_url(url: str) -> str:
    """Return a URL's host and the start of its path, such as `example.com/docs/gui…`."""
    # The scheme is left out, so that the terminal does not offer to open an address that has been cut.
    without_scheme = url.partition("://")[2]
    # The host is read as a browser would read it, for which a backslash is a slash.
    authority, slash, path = without_scheme.replace("\\", "/").partition("/")
    authority = authority.partition("?")[0].partition("#")[0]
    host = authority.rpartition("@")[2]
    if len(host) > _SHORTENED_LENGTH:
        host = "…" + host[-_SHORTENED_LENGTH:]  # The end of a host is what says whose it is.

    room_for_path = max(_SHORTENED_LENGTH - len(host), len("/…"))
    path_start = shorten(slash + path, room_for_path).removesuffix("…")
    return f"{host}{path_start}…"
