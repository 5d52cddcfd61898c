"""Finds the character positions of a text's paragraphs, headings, table cells and code blocks.

The parser gives only the line numbers and the content of each block, so the positions are worked out from those.
"""

import re
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from markdown_it.token import Token

from ask_google.markdown.parsers import block_parser
from ask_google.markdown.tables import HEAD_LINES, Table
from ask_google.safety.edits import Edit

_CODE_INDENT = 4  # This many spaces make an indented code block, and a tab counts for as many.
_NEITHER_QUOTE_MARK_NOR_TAB = re.compile(r"[^>\t]")
_WINDOWS_PATH = re.compile(r"\\\w|\b[A-Za-z]:\\")  # Examples are `src\lib` and `C:\`.


class Region(NamedTuple):
    """The characters of a text from `start` up to, but not including, `end`."""

    start: int
    end: int


@dataclass(eq=False)
class Block:
    """A paragraph, a heading, a table cell or a code block."""

    start: int
    end: int
    lines: list[Region] = field(default_factory=list)
    """The text on each of its lines. A code block has none."""
    is_code: bool = False
    indent: str | None = None
    """What a new line after a code block starts with, to stay in its list or quote. None if it is never closed."""
    row_start: int | None = None
    """Where a table cell's row starts. None for any other block."""
    in_header: bool = False

    @property
    def is_cell(self) -> bool:
        return self.row_start is not None


class BlockLine(NamedTuple):
    """One line of a block, with no list marker, quote mark or table border. A whole code block counts as one line."""

    start: int
    end: int
    block: Block


class BlockReader:
    """Parses a text, and holds what it found in its public attributes."""

    def __init__(self, text: str) -> None:
        self.lines: list[BlockLine] = []
        """The lines of every block, in the order of the text."""
        self.fence_edits: list[Edit] = []
        """The edits that align each closing fence, so that other renderers end each code block where we do."""
        self.missing_fence = ""
        """The fence that would close the code block in which the text is cut off, if it is."""
        self.env: dict[str, Any] = {}
        """The parser's environment, where it collects the text's link definitions."""

        self._text = text
        self._source_lines = text.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._source_lines)]
        for token in block_parser().parse(text, self.env):
            if token.map is None:
                continue
            first_line, end_line = token.map
            if token.type == "inline":
                self._read_prose(token, first_line)
            elif token.type == "table":
                self._read_table(token.meta["table"], first_line)
            elif token.type == "fence":
                self._read_fenced_code(token, first_line, end_line)
            elif token.type == "code_block":
                self._read_indented_code(token, first_line, end_line)

    def _read_prose(self, token: Token, first_line: int) -> None:
        contents = token.content.split("\n")
        last_line = first_line + len(contents) - 1
        regions = []
        for line, content in enumerate(contents, first_line):
            content = content.strip()
            # The search is from the right because a list marker on the left could look like the content.
            column = self._source_lines[line].rfind(content)
            if column < 0:
                continue
            start = self._line_starts[line] + column
            end = start + len(content)
            if line < last_line and _ends_with_hard_break(content):
                end -= 1
            if start < end:
                regions.append(Region(start, end))

        if regions:
            block = Block(regions[0].start, regions[-1].end, regions)
            for start, end in regions:
                self.lines.append(BlockLine(start, end, block))

    def _read_table(self, table: Table, first_line: int) -> None:
        self._read_table_row(table.header, first_line, table.column_count, in_header=True)
        for line, cells in enumerate(table.body, first_line + HEAD_LINES):
            self._read_table_row(cells, line, table.column_count, in_header=False)

    def _read_table_row(self, cells: list[str], line: int, column_count: int, *, in_header: bool) -> None:
        # The cells are as they were written, so joining them gives the row without its outer pipes.
        cell_start = self._line_starts[line] + self._source_lines[line].rfind("|".join(cells))
        has_opening_pipe = self._text.endswith("|", 0, cell_start)
        row_start = cell_start - 1 if has_opening_pipe else cell_start

        # Renderers drop the cells for which the header has no column.
        for cell in cells[:column_count]:
            content = cell.strip()
            if content:
                start = cell_start + _leading_space_count(cell)
                end = start + len(content)
                block = Block(start, end, [Region(start, end)], row_start=row_start, in_header=in_header)
                self.lines.append(BlockLine(start, end, block))
            cell_start += len(cell) + len("|")

    def _read_fenced_code(self, token: Token, first_line: int, end_line: int) -> None:
        fence_line_count = end_line - first_line - _count_lines(token.content)
        is_closed = fence_line_count == 2  # It has both an opening fence and a closing one.
        if not is_closed:
            # A code block in a list or a quote ends with that list or quote, so it needs no fence.
            if token.level == 0:
                self.missing_fence = token.markup
            self._add_code(first_line, end_line, indent=None)
            return

        opening_line = self._source_lines[first_line]
        indent = _continuation_indent(opening_line[: opening_line.index(token.markup)])
        if token.meta["misaligned"]:
            closing_line_start = self._line_starts[end_line - 1]
            fence_start = self._text.index(token.markup, closing_line_start)
            self.fence_edits.append(Edit(closing_line_start, fence_start, indent))
        self._add_code(first_line, end_line, indent)

    def _read_indented_code(self, token: Token, first_line: int, end_line: int) -> None:
        first_code_line = token.content.partition("\n")[0]
        before_code = self._source_lines[first_line].removesuffix(first_code_line.lstrip()).expandtabs(_CODE_INDENT)
        # What is left without the code's own indentation belongs to the list or the quote around it.
        code_indent = _CODE_INDENT + _leading_space_count(first_code_line)
        self._add_code(first_line, end_line, _continuation_indent(before_code[:-code_indent]))

    def _add_code(self, first_line: int, end_line: int, indent: str | None) -> None:
        start = self._line_starts[first_line]
        end = self._line_starts[end_line] - len("\n")
        self.lines.append(BlockLine(start, end, Block(start, end, is_code=True, indent=indent)))


def _ends_with_hard_break(line: str) -> bool:
    """Return whether a line ends with a backslash that breaks the line, rather than one that ends a path."""
    return line.endswith("\\") and not _WINDOWS_PATH.search(line.split()[-1])


def _continuation_indent(prefix: str) -> str:
    """Return the prefix that continues a list item or a quote. For `> 1. `, that is `>` and four spaces."""
    return _NEITHER_QUOTE_MARK_NOR_TAB.sub(" ", prefix)


def _leading_space_count(text: str) -> int:
    return len(text) - len(text.lstrip())


def _count_lines(text: str) -> int:
    if not text:
        return 0
    return text.removesuffix("\n").count("\n") + 1
