"""Says where a Markdown text has prose, code, formulas and links, by character position."""

from bisect import bisect_left
from functools import cached_property
from operator import attrgetter

from markdown_it.common.utils import normalizeReference

from ask_google.markdown.blocks import Block, BlockLine, BlockReader, Region
from ask_google.markdown.formulas import formula_end, formula_openers
from ask_google.markdown.inline import InlineRegions, find_inline_regions
from ask_google.markdown.parsers import inline_parser
from ask_google.safety.edits import apply_edits

__all__ = ["Block", "BlockLine", "Outline", "Region", "with_closed_fence"]

_START = attrgetter("start")


class Outline:
    """A Markdown text and its structure.

    A position is the gap before a character. It is inside a code span, a link or a formula only if that has characters
    on both sides of it. The blocks are parsed at once, and what is inside a block only when it is first asked for.
    """

    def __init__(self, text: str) -> None:
        reader = BlockReader(text)
        self.text = text
        self.lines = reader.lines
        self.fence_edits = reader.fence_edits
        self.missing_fence = reader.missing_fence
        self._env = reader.env
        self._line_starts = [line.start for line in self.lines]
        self._inline_regions_by_block: dict[Block, InlineRegions] = {}
        self._has_backtick_by_block: dict[Block, bool] = {}

    def line_before(self, position: int) -> BlockLine | None:
        """Return the last line that starts before this position, if any does."""
        earlier_lines = bisect_left(self._line_starts, position)
        if earlier_lines == 0:
            return None
        return self.lines[earlier_lines - 1]

    def line_at(self, position: int) -> BlockLine | None:
        """Return the line that holds the character at this position, or None for syntax such as a list marker."""
        line = self.line_before(position + 1)
        if line is None or position >= line.end:
            return None
        return line

    def is_code(self, position: int) -> bool:
        """Return whether this position is in a code block or a code span."""
        line = self.line_at(position)
        if line is None:
            return False
        if line.block.is_code:
            return True
        # Most blocks have no backtick, and so they are spared the inline parser.
        if not self._has_backtick(line.block):
            return False
        return _region_around(self._inline_regions(line.block).code_spans, position) is not None

    def is_literal(self, position: int) -> bool:
        """Return whether this position is in code or a formula, where every character counts."""
        return self.formula_around(position) is not None or self.is_code(position)

    def formula_around(self, position: int) -> Region | None:
        """Return the formula that this position is inside, if there is one."""
        return _region_around(self._formulas, position)

    def unbreakable_around(self, block: Block, position: int) -> Region | None:
        """Return the block's code span, link, entity, escape or bare URL that this position is inside, if any."""
        return _region_around(self._inline_regions(block).unbreakable, position)

    def defines_link(self, label: str) -> bool:
        """Return whether the text has a definition such as `[label]: https://…`, which makes `[label]` a link."""
        if "references" not in self._env:
            return False
        return normalizeReference(label) in self._env["references"]

    def inline_token_types(self, source: str) -> list[str]:
        """Return the kinds of markup in a piece of this text, in order, so as to tell whether an edit changes them."""
        [inline] = inline_parser().parseInline(source, self._env)
        tokens = inline.children or []
        return [token.type for token in tokens if token.type != "text"]

    def _has_backtick(self, block: Block) -> bool:
        if block not in self._has_backtick_by_block:
            self._has_backtick_by_block[block] = "`" in self.text[block.start : block.end]
        return self._has_backtick_by_block[block]

    def _inline_regions(self, block: Block) -> InlineRegions:
        if block not in self._inline_regions_by_block:
            self._inline_regions_by_block[block] = find_inline_regions(self.text, block, self._env)
        return self._inline_regions_by_block[block]

    @cached_property
    def _formulas(self) -> list[Region]:
        """Find every formula. One may span several blocks, since the parser takes its line `- b` for a list."""
        formulas: list[Region] = []
        for start in formula_openers(self.text):
            if formulas and start < formulas[-1].end:
                continue
            line = self.line_at(start)
            if line is None:
                continue

            limit = line.end if line.block.is_cell else len(self.text)
            end = formula_end(self.text, start, limit)
            if end is None or self.is_code(start):
                continue
            ends_in_later_code = end > line.block.end and self.is_code(end - 1)
            if not ends_in_later_code:
                formulas.append(Region(start, end))
        return formulas


def with_closed_fence(text: str) -> str:
    """Return the text with every code block properly closed, so that none swallows what is printed after it."""
    if "```" not in text and "~~~" not in text:
        return text

    outline = Outline(text)
    text, _ = apply_edits(text, outline.fence_edits, [])
    if outline.missing_fence:
        return f"{text}\n{outline.missing_fence}"
    return text


def _region_around(regions: list[Region], position: int) -> Region | None:
    """Return the one of these sorted regions that starts before the position and ends after it, if there is one."""
    earlier_regions = bisect_left(regions, position, key=_START)
    if earlier_regions == 0:
        return None
    region = regions[earlier_regions - 1]
    return region if position < region.end else None
