"""Where a Markdown text has prose, code and links, by character position."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ask_google.safety.scrubbing import URL

CELL_BORDER = re.compile(r"(?<!\\)\|")
_INLINE_OPENER = re.compile(r"[`\[!<&\\]")
_CONTAINER_MARKS = re.compile(r"(?:[ \t]*(?:>|[-+*](?=\s)|\d{1,9}[.)](?=\s)))*[ \t]*")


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
    atoms: list[Span] | None = None


class Line(NamedTuple):
    """A stretch of a block with no list marker, quote mark or table border in it."""

    start: int
    end: int
    block: Block


class _BlockParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # other renderers take a link definition with any address


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    # Without HTML blocks, code inside `<details>` and the like is still seen as code.
    blocks = _BlockParser().enable("table").disable(["html_block", "inline", "text_join"])
    return blocks, MarkdownIt().enable("strikethrough")


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self._rows = text.split("\n")
        self._row_starts = [0, *accumulate(len(row) + 1 for row in self._rows)]
        self._env: dict[str, Any] = {}
        self.lines = list(self._read(_parsers()[0].parse(text, self._env)))
        self._line_starts = [line.start for line in self.lines]

    def defines_link(self, label: str) -> bool:
        return label in self._env.get("references", ())

    def line_before(self, position: int) -> Line | None:
        """The last line that starts before this position."""
        count = bisect_left(self._line_starts, position)
        return self.lines[count - 1] if count else None

    def line_at(self, position: int) -> Line | None:
        line = self.line_before(position + 1)
        return line if line and position < line.end else None

    def atoms(self, block: Block) -> list[Span]:
        """The stretches that must stay whole: code, links, tags, entities, escapes and bare URLs."""
        if block.atoms is None:
            source = self.text[block.start : block.end]
            spans = sorted([*self._inline_constructs(source), *(url.span() for url in URL.finditer(source))])
            block.atoms = []
            for start, end in spans:
                atom = Span(block.start + start, block.start + end)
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
        atom = self.atom_around(line.block, position)
        return atom is not None and self.text[atom.start] == "`"

    def atom_around(self, block: Block, position: int) -> Span | None:
        atoms = self.atoms(block)
        count = bisect_left(atoms, (position,))
        return atoms[count - 1] if count and position < atoms[count - 1].end else None

    def formatting(self, source: str) -> list[str]:
        """The inline constructs in a piece of this text, for telling whether an edit changed them."""
        tokens = _parsers()[1].parseInline(source, self._env)[0].children or []
        return [token.type for token in tokens if token.type != "text"]

    def _inline_constructs(self, source: str) -> Iterator[tuple[int, int]]:
        parser = _parsers()[1]
        state = StateInline(source, parser, self._env, [])
        while opener := _INLINE_OPENER.search(source, state.pos):
            state.pos = opener.start()
            parser.inline.skipToken(state)
            if state.pos > opener.end():
                yield opener.start(), min(state.pos, len(source))  # at its nesting limit the parser overshoots

    def _read(self, tokens: list[Token]) -> Iterator[Line]:
        cells: Iterator[Span] = iter(())
        in_row = False
        for token in tokens:
            if token.type == "tr_close":
                in_row = False
            elif token.map is None:
                continue
            elif token.type == "tr_open":
                cells, in_row = self._cells(token.map[0], nested=token.level > 2), True
            elif token.type in ("fence", "code_block"):
                block = self._code(token, *token.map)
                yield Line(block.start, block.end, block)
            elif token.type == "inline":
                spans = [next(cells, Span(0, 0))] if in_row else list(self._prose(token, token.map[0]))
                if spans := [span for span in spans if span.start < span.end]:
                    block = Block(
                        spans[0].start, spans[-1].end, row_start=self._row_starts[token.map[0]] if in_row else None
                    )
                    yield from (Line(*span, block) for span in spans)

    def _prose(self, token: Token, first_row: int) -> Iterator[Span]:
        contents = token.content.split("\n")
        for row, content in enumerate(contents, first_row):
            content = content.strip()
            if (column := self._rows[row].rfind(content)) >= 0:
                start = self._row_starts[row] + column
                breaks_line = content.endswith("\\") and row < first_row + len(contents) - 1
                yield Span(start, start + len(content) - breaks_line)

    def _cells(self, row: int, *, nested: bool) -> Iterator[Span]:
        text = self._rows[row]
        skipped = _leading_marks(text) if nested else text[: len(text) - len(text.lstrip())]
        at = len(skipped) + text.startswith("|", len(skipped))
        for cell in CELL_BORDER.split(text[at:]):
            start = self._row_starts[row] + at + len(cell) - len(cell.lstrip())
            yield Span(start, start + len(cell.strip()))
            at += len(cell) + 1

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


def _leading_marks(row: str) -> str:
    marks = _CONTAINER_MARKS.match(row)
    return marks[0] if marks else ""
