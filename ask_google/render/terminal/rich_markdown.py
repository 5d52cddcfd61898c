"""Renders Markdown from the web as lines for Rich, so that it stays text and none of it vanishes."""

from collections.abc import Iterable
from functools import cache

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment, SegmentLines

from ask_google.models import Source
from ask_google.render.terminal.block_layout import BlockLayout
from ask_google.render.terminal.block_rules import add_block_rules, lossless_table, verbatim_token
from ask_google.render.terminal.inline_rules import add_inline_rules
from ask_google.render.terminal.inline_styles import InlineStyler
from ask_google.render.terminal.marker_tags import with_unescaped_markers
from ask_google.render.terminal.wrapping import Line, line_width
from ask_google.safety.scrubbing import Scrubber

_NESTING_LIMIT = 18  # The parser drops whatever is nested a little deeper than this.
_CELLS_PER_NESTING_LEVEL = 4
_SPACES_FOR_TAB = "    "


class WebMarkdown:
    """A Markdown text, parsed for a screen of one width. The text must be scrubbed, with our markers in it tagged."""

    def __init__(
        self, text: str, scrubber: Scrubber, *, hyperlinks: bool, width: int, sources: Iterable[Source] = ()
    ) -> None:
        self._styler = InlineStyler(scrubber, sources, hyperlinks=hyperlinks)
        self.tokens = _parser().parse(with_unescaped_markers(text), {"width": width})

        # A text is shown unparsed if the parser may have dropped some, or if its margins would leave no room for it.
        nesting_limit = min(_NESTING_LIMIT, width // _CELLS_PER_NESTING_LEVEL)
        if any(token.level >= nesting_limit for token in self.tokens):
            self.tokens = [verbatim_token(text)]

    def lines(self, console: Console) -> list[Line]:
        """Return the lines to print. One with code may be wider than the screen, so that it copies as one line."""
        return BlockLayout(console, self._styler).lines(self.tokens)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Render for a live view. That erases as many lines as it drew, so the terminal must wrap none of them."""
        screen_lines: list[Line] = []
        for line in self.lines(console):
            screen_lines += _fold(line, options.max_width)
        yield SegmentLines(screen_lines, new_lines=True)


class _WebLinkParser(MarkdownIt):
    """A parser that makes links only of web addresses, and leaves any other link as text."""

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


@cache
def _parser() -> MarkdownIt:
    # HTML, link definitions and images stay text. Parsed, the first two would vanish, and an image would hide its URL.
    parser = _WebLinkParser("commonmark", {"html": False})
    parser.disable(["reference", "image"])
    parser.enable(["strikethrough", "table"])
    add_block_rules(parser, table_rule=lossless_table)
    add_inline_rules(parser)
    return parser


def _fold(line: Line, width: int) -> Iterable[Line]:
    """Cut a line into lines that fit the screen. Tabs become spaces, since only the terminal knows their width."""
    line = [Segment(segment.text.replace("\t", _SPACES_FOR_TAB), segment.style) for segment in line]
    cell_count = line_width(line)
    if cell_count <= width:
        return [line]
    cuts = range(width, cell_count + width, width)
    return Segment.divide(line, cuts)
