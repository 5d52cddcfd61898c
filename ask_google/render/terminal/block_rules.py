"""Parser rules for the blocks whose text the parser's own rules would lose: tables and displayed formulas."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from ask_google.markdown.block_state import line_text, text_start
from ask_google.markdown.fences import FENCE_INTERRUPTS, lenient_fence
from ask_google.markdown.formulas import formula_end, formula_openers
from ask_google.markdown.tables import TABLE_INTERRUPTS, Table, read_table

_NARROWEST_COLUMN = 6

# Each of these matches an escape, and also the places where that escape must stay, so as to step over them.
_CODE_OR_ESCAPED_TAG = re.compile(r"`[^`]*`|\\(?P<escaped><)")
_QUOTED_OR_ESCAPED_PIPE = re.compile(
    r"""
      (?<!\w) (?: '[^'`]*' | "[^"`]*" )     # A quoted pattern needs its backslash: grep 'a\|b'
    | \\ (?P<escaped>\|)
    """,
    re.VERBOSE,
)


def add_block_rules(parser: MarkdownIt, table_rule: Callable[[StateBlock, int, int, bool], bool]) -> None:
    """Make a parser accept misaligned fences, keep displayed formulas whole, and read tables with the given rule."""
    parser.block.ruler.at("table", table_rule, {"alt": TABLE_INTERRUPTS})
    parser.block.ruler.at("fence", lenient_fence, {"alt": FENCE_INTERRUPTS})
    parser.block.ruler.after("fence", "formula", displayed_formula, {"alt": ["paragraph"]})


def verbatim_token(text: str) -> Token:
    """Return a token that shows Markdown unparsed, though without the backslashes that keep its HTML harmless."""
    return Token("code_block", "code", 0, content=_unescape(_CODE_OR_ESCAPED_TAG, text))


def lossless_table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Read a table into rows of cells, or into plain text if columns would not suit it.

    The parser's environment gives the screen's `width`. The opening token's `meta` gets each column's `delimiters`.
    """
    table = read_table(state, first_line, end_line, silent)
    if table is None:
        return False
    if silent:
        return True

    if _suits_columns(table, state.env["width"]):
        _push_table(state, table)
    else:
        lines = [line_text(state, line).strip() for line in range(first_line, state.line)]
        state.tokens.append(verbatim_token("\n".join(lines)))
    return True


def displayed_formula(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Read a formula of several lines as one paragraph, since its line `- b` would otherwise become a bullet."""
    start = text_start(state, first_line)
    end = formula_end(state.src, start, limit=state.eMarks[end_line - 1])
    if end is None or state.is_code_block(first_line):
        return False
    line_breaks = state.src.count("\n", start, end)
    if line_breaks == 0:
        return False
    if silent:
        return True

    state.line = first_line + line_breaks + 1
    state.push("paragraph_open", "p", 1)
    inline = state.push("inline", "", 0)
    inline.content = state.getLines(first_line, state.line, state.blkIndent, keepLastLF=False).strip()
    state.push("paragraph_close", "p", -1)
    return True


def _suits_columns(table: Table, screen_width: int) -> bool:
    if table.column_count * _NARROWEST_COLUMN > screen_width:
        return False

    # A cell that has no column would be lost.
    cell_counts = [len(row) for row in (table.header, table.delimiters, *table.body)]
    if max(cell_counts) > table.column_count:
        return False

    # If most cells are missing, filling them in could turn a short text into a huge one.
    cells_when_filled = table.column_count * table.line_count
    return sum(cell_counts) >= cells_when_filled / 2


def _push_table(state: StateBlock, table: Table) -> None:
    opening = state.push("table_open", "table", 1)
    opening.meta["delimiters"] = [delimiter.strip() for delimiter in table.delimiters]
    for row in (table.header, *table.body):
        state.push("tr_open", "tr", 0)
        missing_cells = [""] * (table.column_count - len(row))
        for cell in row + missing_cells:
            inline = state.push("inline", "", 0)
            inline.content = _without_pipe_escapes(cell.strip())
    state.push("table_close", "table", -1)


def _without_pipe_escapes(cell: str) -> str:
    r"""Turn each `\|` in a cell into a pipe, except in a formula, where it means a double bar."""
    if "\\|" not in cell:
        return cell

    parts = []
    copied_to = 0
    for start in formula_openers(cell):
        if start < copied_to:
            continue
        end = formula_end(cell, start, len(cell))
        if end is not None:
            parts.append(_unescape(_QUOTED_OR_ESCAPED_PIPE, cell[copied_to:start]))
            parts.append(cell[start:end])
            copied_to = end
    parts.append(_unescape(_QUOTED_OR_ESCAPED_PIPE, cell[copied_to:]))
    return "".join(parts)


def _unescape(pattern: re.Pattern[str], text: str) -> str:
    """Replace each match that has an `escaped` character with that character, and leave the other matches alone."""
    return pattern.sub(lambda match: match["escaped"] or match[0], text)
