"""Markdown as lines for Rich, parsed so that web text stays text and none of it vanishes."""

import re
from collections.abc import Iterable
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment, SegmentLines

from ask_google.citations.tables import INTERRUPTS, cell_count, table_rows
from ask_google.models import Source
from ask_google.render.block_layout import BlockLayout
from ask_google.render.inline_styles import InlineStyler
from ask_google.render.wrapping import Line, line_width
from ask_google.safety.scrubbing import Scrubber

_DEEPEST = 18
_CODE_OR_ESCAPED_TAG = re.compile(r"`[^`]*`|\\(<)")


class _WebParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


@cache
def _parser() -> MarkdownIt:
    # HTML and link definitions would not be shown, and an image would hide its address.
    parser = (
        _WebParser("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["reference", "image"])
    )
    parser.block.ruler.at("table", _lossless_table, {"alt": INTERRUPTS})
    return parser


class WebMarkdown:
    def __init__(
        self, text: str, scrubber: Scrubber, *, hyperlinks: bool, width: int, sources: Iterable[Source] = ()
    ) -> None:
        """The text is scrubbed already, and our markers in it are tagged."""
        self._styler = InlineStyler(scrubber, sources, hyperlinks=hyperlinks)
        self.parsed = _parser().parse(text, {"width": width})
        # The parser drops what is nested too deep, and indentation would leave no room for it.
        if any(token.level >= min(_DEEPEST, width // 4) for token in self.parsed):
            self.parsed = [_verbatim(text)]

    def lines(self, console: Console) -> list[Line]:
        """To print for good: a line with code may be wider than the screen."""
        return BlockLayout(console, self._styler).lines(self.parsed)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """For a live view, which erases the rows that it counted, so that the terminal must wrap none."""
        rows = (row for line in self.lines(console) for row in _folded(line, options.max_width))
        yield SegmentLines(rows, new_lines=True)


def _folded(line: Line, width: int) -> Iterable[Line]:
    line = [Segment(text.replace("\t", "    "), style) for text, style, _ in line]
    cells = line_width(line)
    return Segment.divide(line, range(width, cells + width, width)) if cells > width else [line]


def _verbatim(text: str) -> Token:
    return Token("code_block", "code", 0, content=_CODE_OR_ESCAPED_TAG.sub(lambda match: match[1] or match[0], text))


def _lossless_table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Show a table as plain text if a row has too many cells, the screen is too narrow, or most cells are missing."""
    if not silent and (rows := table_rows(state, first_line, end_line)):
        counts = [cell_count(row) for row in rows]
        columns = counts[1]
        if max(counts) > columns or columns * 6 > state.env["width"] or columns * len(rows) > 2 * sum(counts):
            state.tokens.append(_verbatim("\n".join(rows)))
            state.line = first_line + len(rows)
            return True
    return table(state, first_line, end_line, silent)
