"""Parser rules for the blocks whose text the parser's own rules would lose: tables and displayed formulas."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import getLine
from markdown_it.token import Token

from ask_google.markdown.formulas import formula_end, formula_openers
from ask_google.markdown.tables import table_rows

_NARROWEST_COLUMN = 6
_CODE_OR_ESCAPED_TAG = re.compile(r"`[^`]*`|\\(<)")
_QUOTED_OR_ESCAPED_PIPE = re.compile(r"""(?<!\w)(?:'[^'`]*'|"[^"`]*")|\\(\|)""")  # `grep 'a\|b'` needs its backslash


def verbatim_token(text: str) -> Token:
    return Token("code_block", "code", 0, content=_CODE_OR_ESCAPED_TAG.sub(_unescaped, text))


def lossless_table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Shows a table as plain text if a row has too many cells, the screen is too narrow, or most cells are missing."""
    rows = table_rows(state, first_line, min(first_line + 2, end_line) if silent else end_line)
    if silent or not rows:
        return bool(rows)
    state.line = first_line + len(rows)
    counts, columns = [len(row) for row in rows], len(rows[1])
    too_wide = columns * _NARROWEST_COLUMN > state.env["width"]
    if max(counts) > columns or too_wide or columns * len(rows) > 2 * sum(counts):
        state.tokens.append(
            verbatim_token("\n".join(getLine(state, line).strip() for line in range(first_line, state.line)))
        )
        return True
    state.push("table_open", "table", 1).meta["delimiters"] = [cell.strip() for cell in rows.pop(1)]
    for row in rows:
        state.push("tr_open", "tr", 0)
        for cell in row + [""] * (columns - len(row)):
            state.push("inline", "", 0).content = _without_pipe_escapes(cell.strip())
    state.push("table_close", "table", -1)
    return True


def displayed_formula(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """A formula of several lines is one paragraph, or its line `- b` would become a bullet."""
    end = formula_end(state.src, state.bMarks[first_line] + state.tShift[first_line], state.eMarks[end_line - 1])
    if not end or end <= state.eMarks[first_line] or state.is_code_block(first_line):
        return False
    if not silent:
        state.line = first_line + state.src.count("\n", state.bMarks[first_line], end) + 1
        state.push("paragraph_open", "p", 1)
        state.push("inline", "", 0).content = state.getLines(first_line, state.line, state.blkIndent, False).strip()
        state.push("paragraph_close", "p", -1)
    return True


def _without_pipe_escapes(cell: str) -> str:
    """In a formula, `\\|` is a double bar."""
    if "\\|" not in cell:
        return cell
    parts, done = [], 0
    for start in formula_openers(cell):
        if start >= done and (end := formula_end(cell, start, len(cell))):
            parts += [_QUOTED_OR_ESCAPED_PIPE.sub(_unescaped, cell[done:start]), cell[start:end]]
            done = end
    return "".join([*parts, _QUOTED_OR_ESCAPED_PIPE.sub(_unescaped, cell[done:])])


def _unescaped(match: re.Match[str]) -> str:
    return match[1] or match[0]
