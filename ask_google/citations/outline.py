"""Where a Markdown text has prose, code and links, by character position."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, islice
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ask_google.citations.tables import CELL_BORDER, INTERRUPTS, cell_count, table_rows
from ask_google.safety.scrubbing import URL

_INLINE_OPENER = re.compile(r"[`\[!<&\\]")


class Span(NamedTuple):
    start: int
    end: int


@dataclass(eq=False)
class Block:
    """A paragraph, heading, table cell or code block."""

    start: int
    end: int
    is_code: bool = False
    indent: str | None = None  # what a new line after closed code starts with, to stay in its list or quote
    row_start: int | None = None  # where a table cell's row starts
    lines: list[Span] = field(default_factory=list)
    atoms: list[Span] | None = None
    code_spans: list[Span] = field(default_factory=list)  # filled along with the atoms


class Line(NamedTuple):
    """A stretch of a block with no list marker, quote mark or table border in it."""

    start: int
    end: int
    block: Block


class _BlockParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # other renderers take a link definition with any address


def _whole_table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    rows = table_rows(state, first_line, min(first_line + 2, end_line) if silent else end_line)
    if rows and not silent:
        state.line = first_line + len(rows)
        token = state.push("table", "table", 0)
        token.map, token.meta = [first_line, state.line], {"rows": rows}
    return bool(rows)


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    # HTML is text here, as it is once it has been escaped.
    blocks = _BlockParser("commonmark", {"html": False}).enable("table").disable(["inline", "text_join"])
    blocks.block.ruler.at("table", _whole_table, {"alt": INTERRUPTS})
    return blocks, MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self._rows = text.split("\n")
        self._row_starts = [0, *accumulate(len(row) + 1 for row in self._rows)]
        self._env: dict[str, Any] = {}
        self.lines = list(self._read(_parsers()[0].parse(text, self._env)))
        self._line_starts = [line.start for line in self.lines]

    def defines_link(self, label: str) -> bool:
        return normalizeReference(label) in self._env.get("references", ())

    def line_before(self, position: int) -> Line | None:
        """The last line that starts before this position."""
        count = bisect_left(self._line_starts, position)
        return self.lines[count - 1] if count else None

    def line_at(self, position: int) -> Line | None:
        line = self.line_before(position + 1)
        return line if line and position < line.end else None

    def atoms(self, block: Block) -> list[Span]:
        """The stretches that must stay whole: code, links, entities, escapes and bare URLs."""
        if block.atoms is None:
            source = self._source(block)
            constructs = list(self._inline_constructs(source))
            block.code_spans = [
                Span(block.start + start, block.start + end)
                for start, end in constructs
                if source[start] == "`" and end <= len(source)
            ]
            spans = sorted([*constructs, *(url.span() for url in URL.finditer(source))])
            block.atoms = []
            for start, end in spans:
                atom = Span(block.start + start, min(block.start + end, block.end))
                if not block.atoms or atom.start >= block.atoms[-1].end:
                    block.atoms.append(atom)
                elif atom.end > block.atoms[-1].end:
                    block.atoms[-1] = Span(block.atoms[-1].start, atom.end)
        return block.atoms

    def is_code(self, position: int) -> bool:
        if (line := self.line_at(position)) is None:
            return False
        if line.block.is_code:
            return True
        self.atoms(line.block)
        return _around(line.block.code_spans, position) is not None

    def atom_around(self, block: Block, position: int) -> Span | None:
        return _around(self.atoms(block), position)

    def formatting(self, source: str) -> list[str]:
        """The inline constructs in a piece of this text, for telling whether an edit changed them."""
        tokens = _parsers()[1].parseInline(source, self._env)[0].children or []
        return [token.type for token in tokens if token.type != "text"]

    def _source(self, block: Block) -> str:
        """The block's text, with the quote marks between its lines blanked."""
        parts, done = [], block.start
        for start, end in block.lines:
            parts += [self.text[done:start].replace(">", " "), self.text[start:end]]
            done = end
        return "".join(parts)

    def _inline_constructs(self, source: str) -> Iterator[tuple[int, int]]:
        """At its nesting limit, the parser gives an end that is past the end of the source."""
        if not (opener := _INLINE_OPENER.search(source)):
            return
        parser = _parsers()[1]
        state = StateInline(source, parser, self._env, [])
        while opener:
            state.pos = opener.start()
            parser.inline.skipToken(state)
            if state.pos > opener.end():
                yield opener.start(), state.pos
                if opener[0] in "![" and state.pos <= len(source):
                    yield from _label_constructs(state, source.index("[", opener.start()) + 1)
            opener = _INLINE_OPENER.search(source, state.pos)

    def _read(self, tokens: list[Token]) -> Iterator[Line]:
        for token in tokens:
            if token.map is None:
                continue
            if token.type == "table":
                yield from self._table(token.meta["rows"], token.map[0])
            elif token.type in ("fence", "code_block"):
                block = self._code(token, *token.map)
                yield Line(block.start, block.end, block)
            elif token.type == "inline":
                yield from _lines_of_block(list(self._prose(token, token.map[0])))

    def _prose(self, token: Token, first_row: int) -> Iterator[Span]:
        contents = token.content.split("\n")
        for row, content in enumerate(contents, first_row):
            content = content.strip()
            if (column := self._rows[row].rfind(content)) >= 0:
                start = self._row_starts[row] + column
                breaks_line = content.endswith("\\") and row < first_row + len(contents) - 1
                yield Span(start, start + len(content) - breaks_line)

    def _table(self, rows: list[str], first_row: int) -> Iterator[Line]:
        columns = cell_count(rows[1])
        for row, content in enumerate(rows, first_row):
            if row != first_row + 1:
                start = self._row_starts[row] + len(self._rows[row].rstrip()) - len(content)
                for cell in islice(_cells(content, start), columns):
                    yield from _lines_of_block([cell], row_start=start)

    def _code(self, token: Token, first_row: int, end_row: int) -> Block:
        opening, contents = self._rows[first_row], token.content.removesuffix("\n").split("\n")
        if token.type == "fence":
            closed = end_row - first_row - (len(contents) if token.content else 0) == 2
            marks = opening[: opening.index(token.markup)] if closed else None
        else:
            marks = opening.removesuffix(contents[0].lstrip()).expandtabs(4)
            marks = marks[: max(len(marks) - 4 - len(contents[0]) + len(contents[0].lstrip()), 0)]
        indent = None if marks is None else re.sub(r"[^>\t]", " ", marks)
        return Block(self._row_starts[first_row], self._row_starts[end_row] - 1, is_code=True, indent=indent)


def _lines_of_block(spans: list[Span], row_start: int | None = None) -> Iterator[Line]:
    if spans := [span for span in spans if span.start < span.end]:
        block = Block(spans[0].start, spans[-1].end, row_start=row_start, lines=spans)
        yield from (Line(*span, block) for span in spans)


def _cells(row: str, at: int) -> Iterator[Span]:
    at += row.startswith("|")
    for cell in CELL_BORDER.split(row.removeprefix("|")):
        start = at + len(cell) - len(cell.lstrip())
        yield Span(start, start + len(cell.strip()))
        at += len(cell) + 1


def _label_constructs(state: StateInline, at: int) -> Iterator[tuple[int, int]]:
    """What the parser stepped over in a link's label, such as code."""
    while at in state.cache and state.src[at] not in "[]":
        yield at, (at := state.cache[at])


def _around(spans: list[Span], position: int) -> Span | None:
    count = bisect_left(spans, (position,))
    return spans[count - 1] if count and position < spans[count - 1].end else None
