"""Rich's Markdown, changed so that web text stays text and none of it vanishes."""

import re
from functools import cache
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, MarkdownElement, TableElement
from rich.table import Table

from ask_google.citations.tables import INTERRUPTS, cell_count, table_rows
from ask_google.safety.scrubbing import Scrubber

_DEEPEST = 18
_CODE_OR_ESCAPED_TAG = re.compile(r"`[^`]*`|\\(<)")


class _WebParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


@cache
def _parser() -> MarkdownIt:
    # Rich shows neither HTML nor link definitions, and an image would hide its address.
    parser = (
        _WebParser("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["reference", "image"])
    )
    parser.block.ruler.at("table", _lossless_table, {"alt": INTERRUPTS})
    return parser


class _FoldingTable(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for drawn in super().__rich_console__(console, options):
            for column in drawn.columns if isinstance(drawn, Table) else ():
                column.overflow = "fold"
            yield drawn


class WebMarkdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {"table_open": _FoldingTable}

    def __init__(self, text: str, scrubber: Scrubber, *, hyperlinks: bool, width: int) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=hyperlinks)
        self.parsed = _parser().parse(text, {"width": width})
        # The parser drops what is nested too deep, and indentation leaves Rich no room for it.
        if any(token.level >= min(_DEEPEST, width // 4) for token in self.parsed):
            self.parsed = [_verbatim(text)]
        for token in (child for block in self.parsed for child in block.children or ()):
            token.content = scrubber.text(token.content)  # entities such as &#x202e; are decoded by now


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
