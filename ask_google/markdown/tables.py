"""Reads a Markdown table's rows and cells.

The parser's own rule splits a cell at a pipe in code or a formula, which Gemini does not escape. It also pads each
short row to the header's width, so a few kilobytes can become millions of tokens.
"""

import re
from itertools import pairwise

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import MAX_AUTOCOMPLETED_CELLS, getLine

from ask_google.markdown.formulas import formula_end

PIPE = re.compile(r"(?<!\\)\|")
TABLE_INTERRUPTS = ["paragraph", "reference"]  # the blocks that a table may end, as for the parser's own rule
_DELIMITER_ROW = re.compile(r"(?!-[ \t])(?=..)\|?[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*+\|?")
_LITERAL_OPENER = re.compile(r"`+|\$|\\.")
_BACKTICKS = re.compile(r"`+")


def table_rows(state: StateBlock, first_line: int, end_line: int) -> list[list[str]]:
    """The cells of the table that starts here, with its delimiter row; none if there is no table."""
    second_line = first_line + 1
    if second_line >= end_line or not _DELIMITER_ROW.fullmatch(delimiters := getLine(state, second_line).rstrip()):
        return []
    if state.sCount[second_line] < state.blkIndent or any(map(state.is_code_block, (first_line, second_line))):
        return []
    header, alignments = getLine(state, first_line).strip(), _without_edges(delimiters.split("|"))
    rows, columns, missing = [_cells(header, len(alignments)), alignments], len(alignments), 0
    if "|" not in header or len(rows[0]) != columns:
        return []
    other_blocks = state.md.block.ruler.getRules("blockquote")
    parent, state.parentType = state.parentType, "table"
    for line in range(first_line + 2, end_line):
        row = getLine(state, line).strip()
        cells = _cells(row, columns)
        missing += columns - len(cells)
        if (
            not row
            or missing > MAX_AUTOCOMPLETED_CELLS
            or state.sCount[line] < state.blkIndent
            or state.is_code_block(line)
            or any(starts(state, line, end_line, True) for starts in other_blocks)
        ):
            break
        rows.append(cells)
    state.parentType = parent
    return rows


def _cells(row: str, columns: int) -> list[str]:
    """Unless it has too many cells, a row is split at every pipe: in `| $$ | $$ |` there is no formula."""
    if len(cells := _without_edges(PIPE.split(row))) <= columns:
        return cells
    borders = [-1, *(pipe.start() for pipe in PIPE.finditer(_without_literals(row))), len(row)]
    return _without_edges([row[before + 1 : after] for before, after in pairwise(borders)])


def _without_edges(cells: list[str]) -> list[str]:
    return cells[not cells[0] : len(cells) - (not cells[-1])]


def _without_literals(row: str) -> str:
    """The row with its code and formulas blanked."""
    last_runs = {run[0]: run.start() for run in _BACKTICKS.finditer(row)}
    parts, done, at = [], 0, 0
    while opener := _LITERAL_OPENER.search(row, at):
        if last_runs.get(opener[0], 0) > opener.start():
            end = next((run.end() for run in _BACKTICKS.finditer(row, opener.end()) if run[0] == opener[0]), None)
        else:
            end = formula_end(row, opener.start(), len(row))
        at = end or opener.end()
        if end:
            parts += [row[done : opener.start()], " " * (end - opener.start())]
            done = end
    return "".join([*parts, row[done:]])
