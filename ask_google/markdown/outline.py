"""Where a Markdown text has prose, code, formulas and links, by character position."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ask_google.markdown.emphasis import cjk_emphasis
from ask_google.markdown.fences import FENCE_INTERRUPTS, lenient_fence
from ask_google.markdown.formulas import formula_end, formula_openers
from ask_google.markdown.tables import TABLE_INTERRUPTS, table_rows
from ask_google.safety.edits import Edit, edited
from ask_google.safety.scrubbing import URL

_INLINE_OPENER = re.compile(r"[`\[!<&\\]")
_NOT_INDENT = re.compile(r"[^>\t]")
_WINDOWS_PATH = re.compile(r"\\\w|\b[A-Za-z]:\\")


class Region(NamedTuple):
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
    in_header: bool = False
    lines: list[Region] = field(default_factory=list)
    atoms: list[Region] | None = None
    code_spans: list[Region] | None = None  # filled along with the atoms


class BlockLine(NamedTuple):
    """A stretch of a block with no list marker, quote mark or table border in it."""

    start: int
    end: int
    block: Block


class _BlockParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # other renderers take a link definition with any address


def _table_as_one_token(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    rows = table_rows(state, first_line, min(first_line + 2, end_line) if silent else end_line)
    if rows and not silent:
        state.line = first_line + len(rows)
        token = state.push("table", "table", 0)
        token.map, token.meta = [first_line, state.line], {"rows": rows}
    return bool(rows)


def _plain_paragraph(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """A shortcut past the other rules for the commonest block: one line that starts with a letter."""
    start = state.bMarks[line] + state.tShift[line]
    if not (state.src[start].isalpha() and state.isEmpty(line + 1)) or state.is_code_block(line):
        return False
    state.line = line + 1
    token = state.push("inline", "", 0)
    token.map, token.content = [line, state.line], state.src[start : state.eMarks[line]]
    return True


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    # HTML is text here, as it is once it has been escaped.
    blocks = _BlockParser("commonmark", {"html": False}).enable("table").disable(["inline", "text_join", "html_block"])
    blocks.block.ruler.before("table", "plain_paragraph", _plain_paragraph)
    blocks.block.ruler.at("table", _table_as_one_token, {"alt": TABLE_INTERRUPTS})
    blocks.block.ruler.at("fence", lenient_fence, {"alt": FENCE_INTERRUPTS})
    inline = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
    inline.inline.ruler.at("emphasis", cjk_emphasis)
    return blocks, inline


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self._rows = text.split("\n")
        self._row_starts = [0, *accumulate(len(row) + 1 for row in self._rows)]
        self._env: dict[str, Any] = {}
        self.fence_edits: list[Edit] = []  # with these, other renderers too end each code block where we do
        self.missing_fence = ""  # the line that would close the code block in which the text is cut off
        self.lines = list(self._read(_parsers()[0].parse(text, self._env)))
        self._line_starts = [line.start for line in self.lines]

    def defines_link(self, label: str) -> bool:
        return "references" in self._env and normalizeReference(label) in self._env["references"]

    def line_before(self, position: int) -> BlockLine | None:
        """The last line that starts before this position."""
        count = bisect_left(self._line_starts, position)
        return self.lines[count - 1] if count else None

    def line_at(self, position: int) -> BlockLine | None:
        line = self.line_before(position + 1)
        return line if line and position < line.end else None

    def atoms(self, block: Block) -> list[Region]:
        """The stretches that must stay unbroken: code, links, entities, escapes and bare URLs."""
        if block.atoms is None:
            source = self._source(block)
            constructs = list(self._inline_constructs(source))
            block.code_spans = [
                Region(block.start + start, block.start + end)
                for start, end in constructs
                if source[start] == "`" and end <= len(source)
            ]
            urls = ((url.start(), url.start() + len(url[0].rstrip("\\"))) for url in URL.finditer(source))
            spans = sorted([*constructs, *urls])
            block.atoms = []
            for start, end in spans:
                atom = Region(block.start + start, min(block.start + end, block.end))
                if not block.atoms or atom.start >= block.atoms[-1].end:
                    block.atoms.append(atom)
                elif atom.end > block.atoms[-1].end:
                    block.atoms[-1] = Region(block.atoms[-1].start, atom.end)
        return block.atoms

    def is_code(self, position: int) -> bool:
        return (line := self.line_at(position)) is not None and self._is_code_in(line.block, position)

    def is_literal(self, position: int) -> bool:
        """Whether this is in code or a formula, where every character counts."""
        return self.formula_around(position) is not None or self.is_code(position)

    def formula_around(self, position: int) -> Region | None:
        return _around(self._formulas, position)

    def unbreakable_around(self, block: Block, position: int) -> Region | None:
        return _around(self.atoms(block), position)

    def inline_token_types(self, source: str) -> list[str]:
        """The inline constructs in a piece of this text, for telling whether an edit changed them."""
        tokens = _parsers()[1].parseInline(source, self._env)[0].children or []
        return [token.type for token in tokens if token.type != "text"]

    def _is_code_in(self, block: Block, position: int) -> bool:
        if block.is_code:
            return True
        if block.code_spans is None:
            block.code_spans = []
            if self.text.find("`", block.start, block.end) >= 0:  # most blocks skip the inline parser
                self.atoms(block)
        return _around(block.code_spans, position) is not None

    @cached_property
    def _formulas(self) -> list[Region]:
        """Found apart from the blocks, since a formula's line such as `- b` starts a list."""
        formulas, done = [], 0
        for start in formula_openers(self.text):
            if start < done or (line := self.line_at(start)) is None:
                continue
            block = line.block
            end = formula_end(self.text, start, len(self.text) if block.row_start is None else line.end)
            if end and not self._is_code_in(block, start) and (end <= block.end or not self.is_code(end - 1)):
                formulas.append(Region(start, done := end))
        return formulas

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
            if state.pos > opener.end() and not source.startswith("\\\n", opener.start()):
                yield opener.start(), state.pos
                if opener[0] in "![" and state.pos <= len(source):
                    yield from _label_constructs(state, source.index("[", opener.start()) + 1)
            opener = _INLINE_OPENER.search(source, state.pos)

    def _read(self, tokens: list[Token]) -> Iterator[BlockLine]:
        for token in tokens:
            if token.map is None:
                continue
            if token.type == "table":
                yield from self._table(token.meta["rows"], token.map[0])
            elif token.type in ("fence", "code_block"):
                block = self._code(token, *token.map)
                yield BlockLine(block.start, block.end, block)
            elif token.type == "inline":
                yield from _lines_of_block(list(self._prose(token, token.map[0])))

    def _prose(self, token: Token, first_row: int) -> Iterator[Region]:
        contents = token.content.split("\n")
        last_row = first_row + len(contents) - 1
        for row, content in enumerate(contents, first_row):
            content = content.strip()
            if (column := self._rows[row].rfind(content)) >= 0:
                start = self._row_starts[row] + column
                breaks_line = (
                    content.endswith("\\") and row < last_row and not _WINDOWS_PATH.search(content.split()[-1])
                )
                yield Region(start, start + len(content) - breaks_line)

    def _table(self, rows: list[list[str]], first_row: int) -> Iterator[BlockLine]:
        for row, cells in enumerate(rows, first_row):
            if row == first_row + 1:
                continue
            source, content = self._rows[row], "|".join(cells)
            at = self._row_starts[row] + source.rfind(content)
            row_start = at - self.text.endswith("|", 0, at)
            for cell in cells[: len(rows[1])]:
                start = at + len(cell) - len(cell.lstrip())
                yield from _lines_of_block([Region(start, start + len(cell.strip()))], row_start, row == first_row)
                at += len(cell) + 1

    def _code(self, token: Token, first_row: int, end_row: int) -> Block:
        opening, contents = self._rows[first_row], token.content.removesuffix("\n").split("\n")
        if token.type == "fence":
            closed = end_row - first_row - (len(contents) if token.content else 0) == 2
            marks = opening[: opening.index(token.markup)] if closed else None
            if not closed and not token.level:  # one in a list or a quote ends with that
                self.missing_fence = token.markup
        else:
            marks = opening.removesuffix(contents[0].lstrip()).expandtabs(4)
            marks = marks[: max(len(marks) - 4 - len(contents[0]) + len(contents[0].lstrip()), 0)]
        indent = None if marks is None else _NOT_INDENT.sub(" ", marks)
        if indent is not None and token.meta.get("misaligned"):
            start = self._row_starts[end_row - 1]
            self.fence_edits.append(Edit(start, self.text.index(token.markup, start), indent))
        return Block(self._row_starts[first_row], self._row_starts[end_row] - 1, is_code=True, indent=indent)


def with_closed_fence(text: str) -> str:
    """An answer that is cut off in a code block would swallow all that follows it."""
    if "```" not in text and "~~~" not in text:
        return text
    outline = Outline(text)
    text, _ = edited(text, outline.fence_edits, [])
    return f"{text}\n{outline.missing_fence}" if outline.missing_fence else text


def _lines_of_block(spans: list[Region], row_start: int | None = None, in_header: bool = False) -> Iterator[BlockLine]:
    if spans := [span for span in spans if span.start < span.end]:
        block = Block(spans[0].start, spans[-1].end, row_start=row_start, in_header=in_header, lines=spans)
        yield from (BlockLine(*span, block) for span in spans)


def _label_constructs(state: StateInline, at: int) -> Iterator[tuple[int, int]]:
    """What the parser stepped over in a link's label, such as code."""
    while at in state.cache and state.src[at] not in "[]":
        yield at, (at := state.cache[at])


def _around(spans: list[Region], position: int) -> Region | None:
    count = bisect_left(spans, (position,))
    return spans[count - 1] if count and position < spans[count - 1].end else None
