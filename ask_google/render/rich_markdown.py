"""Rich's Markdown, changed so that web text stays text and none of it vanishes."""

from collections.abc import Iterator
from functools import cache
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, MarkdownElement, TableElement
from rich.table import Table

from ask_google.citations.outline import CELL_BORDER
from ask_google.safety.scrubbing import Scrubber

_DEEPEST = 18


class _WebParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


@cache
def _parser() -> MarkdownIt:
    # Rich shows neither HTML nor link definitions, and an image would hide its address.
    return _WebParser("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["reference", "image"])


class _FoldingTable(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class WebMarkdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {"table_open": _FoldingTable}

    def __init__(self, text: str, scrubber: Scrubber, *, hyperlinks: bool, width: int) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=hyperlinks)
        self.parsed = list(_lossless_tables(_parser().parse(text), text.split("\n"), width))
        # The parser drops what is nested too deep, and indentation leaves Rich no room for it.
        if any(token.level >= min(_DEEPEST, width // 4) for token in self.parsed):
            self.parsed = [_verbatim(text)]
        for token in (child for block in self.parsed for child in block.children or ()):
            token.content = scrubber.text(token.content)  # entities such as &#x202e; are decoded by now


def _verbatim(text: str) -> Token:
    return Token("code_block", "code", 0, content=text)


def _lossless_tables(tokens: list[Token], rows: list[str], width: int) -> Iterator[Token]:
    """Show as plain text each table that would lose cells: a row has too many, or the screen is too narrow."""
    replaced = False
    for token in tokens:
        if token.type == "table_open" and token.map:
            table = rows[slice(*token.map)]
            counts = [len(CELL_BORDER.split(row.strip("> \t").strip("|"))) for row in table]
            if replaced := max(counts) > counts[1] or counts[1] * 6 > width:
                yield _verbatim("\n".join(table))
        if not replaced:
            yield token
        replaced = replaced and token.type != "table_close"
