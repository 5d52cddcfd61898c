"""Turns a paragraph's tokens into styled pieces: emphasis, code, links and citation markers."""

from collections.abc import Iterable, Iterator

from markdown_it.token import Token
from rich.style import Style

from ask_google.citations.links import LINE_BREAK_TAG
from ask_google.models import Source
from ask_google.render.terminal.marker_tags import TAGGED_MARKER
from ask_google.render.terminal.short_urls import url_piece, with_short_urls
from ask_google.render.terminal.wrapping import DIM, PLAIN, Piece
from ask_google.safety.scrubbing import Scrubber

CODE = Style(color="cyan")
_LINK = Style(color="bright_blue", underline=True)
_EMPHASIS = {"em": Style(italic=True), "strong": Style(bold=True), "s": Style(strike=True)}
_BREAKS = {"softbreak": " ", "hardbreak": "\n"}


class InlineStyler:
    def __init__(self, scrubber: Scrubber, sources: Iterable[Source], *, hyperlinks: bool) -> None:
        self._scrubber = scrubber
        self._hyperlinks = hyperlinks
        self._marker_styles = {str(source.n): DIM + Style(link=source.url) for source in sources if hyperlinks}

    def pieces(self, inline: Token, style: Style = PLAIN) -> list[Piece]:
        """Each text is scrubbed again here, where entities such as &#x202e; have been decoded."""
        pieces: list[Piece] = []
        styles, url, label_start = [style], None, 0
        for token in inline.children or ():
            if token.type == "link_open":
                url, label_start = self._scrubber.url(str(token.attrs["href"])), len(pieces)
                styles.append(styles[-1] + _LINK + Style(link=url if self._hyperlinks else None))
            elif token.type == "link_close":
                styles.pop()
                pieces += self._address(url, pieces[label_start:])
                url = None
            elif token.nesting == 1:
                styles.append(styles[-1] + _EMPHASIS[token.tag])
            elif token.nesting == -1:
                styles.pop()
            elif token.type == "code_inline":
                pieces.append(Piece(self._scrubber.text(token.content), styles[-1] + CODE, unbreakable=True))
            elif url:  # no marker of ours is in a link, and an autolink's %01 decodes to the tag
                pieces += self._prose(_BREAKS.get(token.type, token.content), styles[-1], hyperlinks=False)
            else:
                pieces += self._cited(_BREAKS.get(token.type, token.content), styles[-1])
        return pieces

    def cell_pieces(self, inline: Token, style: Style) -> list[Piece]:
        for token in inline.children or ():
            if token.type == "text":
                token.content = LINE_BREAK_TAG.sub("\n", token.content)
        return self.pieces(inline, style)

    def _cited(self, text: str, style: Style) -> Iterator[Piece]:
        for index, part in enumerate(TAGGED_MARKER.split(text)):
            yield from self._marker(part) if index % 2 else self._prose(part, style, hyperlinks=self._hyperlinks)

    def _prose(self, text: str, style: Style, *, hyperlinks: bool) -> Iterator[Piece]:
        return with_short_urls(self._scrubber.text(text), style, hyperlinks=hyperlinks)

    def _marker(self, label: str) -> Iterator[Piece]:
        numbers = label.split(",")
        for index, number in enumerate(numbers, 1):
            text = f"{'[' if index == 1 else ''}{number}{']' if index == len(numbers) else ','}"
            yield Piece(text, self._marker_styles.get(number, DIM), unbreakable=True)

    def _address(self, url: str | None, label: list[Piece]) -> list[Piece]:
        """Where a link leads, unless its label says so or can be clicked."""
        text = "".join(piece.text for piece in label)
        if not url or (self._hyperlinks and text.strip()):
            return []
        address = url_piece(url, DIM, hyperlinks=self._hyperlinks)
        return [] if text == address.text else [Piece(" (", DIM), address, Piece(")", DIM)]
