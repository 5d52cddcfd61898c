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
_EMPHASIS_STYLES = {"em": Style(italic=True), "strong": Style(bold=True), "s": Style(strike=True)}
_TEXT_OF_BREAKS = {"softbreak": " ", "hardbreak": "\n"}


class InlineStyler:
    """Styles the text inside a block.

    All text is scrubbed again here, because the parser has decoded entities such as `&#x202e;` into characters.
    """

    def __init__(self, scrubber: Scrubber, sources: Iterable[Source], *, hyperlinks: bool) -> None:
        self._scrubber = scrubber
        self._hyperlinks = hyperlinks
        self._marker_styles: dict[str, Style] = {}
        if hyperlinks:
            self._marker_styles = {str(source.n): DIM + Style(link=source.url) for source in sources}

    def pieces(self, inline: Token, style: Style = PLAIN) -> list[Piece]:
        """Return the pieces of a paragraph or a heading, with any emphasis added to the given style."""
        pieces: list[Piece] = []
        style_stack = [style]
        link_url = None
        label_start = 0
        for token in inline.children or ():
            style = style_stack[-1]
            match token.type:
                case "link_open":
                    link_url = self._scrubber.url(str(token.attrs["href"]))
                    label_start = len(pieces)
                    style_stack.append(style + _LINK + Style(link=link_url if self._hyperlinks else None))
                case "link_close":
                    style_stack.pop()
                    if link_url:
                        pieces += self._address_after_label(link_url, label=pieces[label_start:])
                    link_url = None
                case "em_open" | "strong_open" | "s_open":
                    style_stack.append(style + _EMPHASIS_STYLES[token.tag])
                case "em_close" | "strong_close" | "s_close":
                    style_stack.pop()
                case "code_inline":
                    pieces.append(Piece(self._scrubber.text(token.content), style + CODE, unbreakable=True))
                case _:
                    text = _TEXT_OF_BREAKS.get(token.type, token.content)
                    if link_url:
                        # We put no marker inside a link, but an autolink could fake one: its `%01` decodes to the tag.
                        pieces += self._prose(text, style, hyperlinks=False)
                    else:
                        pieces += self._prose_with_markers(text, style)
        return pieces

    def cell_pieces(self, inline: Token, style: Style) -> list[Piece]:
        """Return the pieces of a table cell, in which `<br>` breaks the line."""
        for token in inline.children or ():
            if token.type == "text":
                token.content = LINE_BREAK_TAG.sub("\n", token.content)
        return self.pieces(inline, style)

    def _prose_with_markers(self, text: str, style: Style) -> Iterator[Piece]:
        prose_start = 0
        for marker in TAGGED_MARKER.finditer(text):
            yield from self._prose(text[prose_start : marker.start()], style, hyperlinks=self._hyperlinks)
            yield from self._marker(marker["numbers"].split(","))
            prose_start = marker.end()
        yield from self._prose(text[prose_start:], style, hyperlinks=self._hyperlinks)

    def _prose(self, text: str, style: Style, *, hyperlinks: bool) -> Iterator[Piece]:
        return with_short_urls(self._scrubber.text(text), style, hyperlinks=hyperlinks)

    def _marker(self, numbers: list[str]) -> Iterator[Piece]:
        """Yield `[1,2]` as the pieces `[1,` and `2]`, so that each number can link to its own source."""
        for index, number in enumerate(numbers):
            opening = "[" if index == 0 else ""
            closing = "]" if index == len(numbers) - 1 else ","
            yield Piece(opening + number + closing, self._marker_styles.get(number, DIM), unbreakable=True)

    def _address_after_label(self, url: str, label: list[Piece]) -> list[Piece]:
        """Return a link's address in parentheses, unless its label can be clicked or is that address already."""
        label_text = "".join(piece.text for piece in label)
        if self._hyperlinks and label_text.strip():
            return []
        address = url_piece(url, DIM, hyperlinks=self._hyperlinks)
        if label_text == address.text:
            return []
        return [Piece(" (", DIM), address, Piece(")", DIM)]
