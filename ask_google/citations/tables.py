"""Reads the extent of a Markdown table without making its cells.

The parser's own rule pads each short row to the header's width, so a few kilobytes can become millions of tokens.
"""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import MAX_AUTOCOMPLETED_CELLS, getLine, table

CELL_BORDER = re.compile(r"(?<!\\)\|")
INTERRUPTS = ["paragraph", "reference"]  # the blocks that a table may end, as for the parser's own rule


def table_rows(state: StateBlock, first_line: int, end_line: int) -> list[str]:
    """The rows of the table that starts here, with its delimiter row; none if there is no table."""
    if not table(state, first_line, end_line, silent=True):
        return []
    rows = [getLine(state, line).strip() for line in (first_line, first_line + 1)]
    columns, missing = cell_count(rows[1]), 0
    other_blocks = state.md.block.ruler.getRules("blockquote")
    parent, state.parentType = state.parentType, "table"
    for line in range(first_line + 2, end_line):
        row = getLine(state, line).strip()
        missing += columns - cell_count(row)
        if (
            not row
            or missing > MAX_AUTOCOMPLETED_CELLS
            or state.sCount[line] < state.blkIndent
            or state.is_code_block(line)
            or any(starts(state, line, end_line, True) for starts in other_blocks)
        ):
            break
        rows.append(row)
    state.parentType = parent
    return rows


def cell_count(row: str) -> int:
    cells = CELL_BORDER.split(row)
    return len(cells) - (not cells[0]) - (len(cells) > 1 and not cells[-1])
