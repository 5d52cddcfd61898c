"""Markdown as lines for Rich, parsed so that web text stays text and none of it vanishes."""

from collections.abc import Iterable
from functools import cache

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment, SegmentLines

from ask_google.markdown.emphasis import cautious_emphasis
from ask_google.markdown.fences import FENCE_INTERRUPTS, lenient_fence
from ask_google.markdown.tables import TABLE_INTERRUPTS
from ask_google.models import Source
from ask_google.render.terminal.block_layout import BlockLayout
from ask_google.render.terminal.block_rules import displayed_formula, lossless_table, verbatim_token
from ask_google.render.terminal.inline_rules import backslash, formula
from ask_google.render.terminal.inline_styles import InlineStyler
from ask_google.render.terminal.marker_tags import with_unescaped_markers
from ask_google.render.terminal.wrapping import Line, line_width
from ask_google.safety.scrubbing import Scrubber

_DEEPEST = 18


class _WebParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


@cache
def _parser() -> MarkdownIt:
    # HTML and link definitions would not be shown, and an image would hide its address.
    parser = (
        _WebParser("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["reference", "image"])
    )
    parser.block.ruler.at("table", lossless_table, {"alt": TABLE_INTERRUPTS})
    parser.block.ruler.at("fence", lenient_fence, {"alt": FENCE_INTERRUPTS})
    parser.block.ruler.after("fence", "formula", displayed_formula, {"alt": ["paragraph"]})
    parser.inline.ruler.before("escape", "formula", formula)
    parser.inline.ruler.at("escape", backslash)
    parser.inline.ruler.at("emphasis", cautious_emphasis)
    return parser


class WebMarkdown:
    def __init__(
        self, text: str, scrubber: Scrubber, *, hyperlinks: bool, width: int, sources: Iterable[Source] = ()
    ) -> None:
        """The text is scrubbed already, and our markers in it are tagged."""
        self._styler = InlineStyler(scrubber, sources, hyperlinks=hyperlinks)
        self.parsed = _parser().parse(with_unescaped_markers(text), {"width": width})
        # The parser drops what is nested too deep, and indentation would leave no room for it.
        if any(token.level >= min(_DEEPEST, width // 4) for token in self.parsed):
            self.parsed = [verbatim_token(text)]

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
