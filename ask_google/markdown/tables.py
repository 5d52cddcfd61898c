"""Reads a Markdown table's rows and cells.

The parser's own rule splits a cell at a pipe in code or a formula, which Gemini does not escape. It also pads each
short row to the header's width, so a few kilobytes can become millions of tokens.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from markdown_it.rules_block import StateBlock

from ask_google.markdown.block_state import is_outdented, line_text
from ask_google.markdown.formulas import formula_end

# A table may end these blocks with no blank line before it. The list is that of the parser's own rule.
TABLE_INTERRUPTS = ["paragraph", "reference"]
PIPE = re.compile(r"(?<!\\)\|")  # This matches a pipe that is not escaped.

HEAD_LINES = 2  # These are the header and the row of delimiters under it.
# Renderers built on markdown-it end a table once its rows lack this many cells in all, so we must end it there too.
_MOST_MISSING_CELLS = 65_536

_DELIMITER = r"[ \t]*+:?-++:?[ \t]*+"  # Examples are `---`, `:-:` and `--:`.
_DELIMITER_ROW = re.compile(
    rf"""
    (?!-[ \t]) (?=..)       # It is neither a list item nor a lone hyphen.
    \|? {_DELIMITER} (?: \| {_DELIMITER} )*+ \|?
    """,
    re.VERBOSE,
)
# This matches what may open code or a formula. An escape is matched whole, so that `\$` opens nothing.
_LITERAL_OPENER = re.compile(r"`+|\$|\\.")
_BACKTICKS = re.compile(r"`+")


@dataclass
class Table:
    """A table's cells as they were written, with their spaces. A row of the body may have too few or too many."""

    header: list[str]
    delimiters: list[str]
    body: list[list[str]]

    @property
    def column_count(self) -> int:
        return len(self.delimiters)

    @property
    def line_count(self) -> int:
        return HEAD_LINES + len(self.body)


def read_table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> Table | None:
    """Return the table that starts at this line, if one does, and move the parser past it.

    With `silent`, the parser only asks whether a table starts here, so it is not moved and the body is not read.
    """
    table = _read_head(state, first_line, end_line)
    if table is not None and not silent:
        table.body = _read_body(state, first_line + HEAD_LINES, end_line, table.column_count)
        state.line = first_line + table.line_count
    return table


def _read_head(state: StateBlock, first_line: int, end_line: int) -> Table | None:
    """Return the table that starts at this line with an empty body, or None if no table starts there."""
    second_line = first_line + 1
    if second_line >= end_line:
        return None
    delimiter_row = line_text(state, second_line).rstrip()
    if not _DELIMITER_ROW.fullmatch(delimiter_row) or is_outdented(state, second_line):
        return None
    if state.is_code_block(first_line) or state.is_code_block(second_line):
        return None

    header_row = line_text(state, first_line).strip()
    delimiters = _without_outer_pipes(delimiter_row.split("|"))
    header = _split_row(header_row, len(delimiters))
    if "|" not in header_row or len(header) != len(delimiters):
        return None
    return Table(header, delimiters, body=[])


def _read_body(state: StateBlock, first_line: int, end_line: int, column_count: int) -> list[list[str]]:
    """Return the cells of each row from this line to the end of the table."""
    # The blocks that end a table are those that end a quote. Their rules look at what kind of block they are in.
    terminating_rules = state.md.block.ruler.getRules("blockquote")
    outer_type = state.parentType
    state.parentType = "table"

    rows = []
    missing_cells = 0
    for line in range(first_line, end_line):
        row = line_text(state, line).strip()
        if not row or is_outdented(state, line) or state.is_code_block(line):
            break
        starts_another_block = any(rule(state, line, end_line, True) for rule in terminating_rules)
        if starts_another_block:
            break
        cells = _split_row(row, column_count)
        missing_cells += column_count - len(cells)
        if missing_cells > _MOST_MISSING_CELLS:
            break
        rows.append(cells)

    state.parentType = outer_type
    return rows


def _split_row(row: str, column_count: int) -> list[str]:
    """Split a row at every pipe, or if that gives too many cells, at those outside code and formulas.

    Every pipe is tried first because a row such as `| $$ | $$ |` holds no formula.
    """
    cells = _without_outer_pipes(PIPE.split(row))
    if len(cells) <= column_count:
        return cells

    pipes = [pipe.start() for pipe in PIPE.finditer(_blank_out_literals(row))]
    borders = [-1, *pipes, len(row)]
    cells = [row[left + 1 : right] for left, right in pairwise(borders)]
    return _without_outer_pipes(cells)


def _without_outer_pipes(cells: list[str]) -> list[str]:
    """Drop the empty strings that splitting leaves before a row's opening pipe and after its closing one."""
    if cells[0] == "":
        cells = cells[1:]
    if cells and cells[-1] == "":
        cells = cells[:-1]
    return cells


def _blank_out_literals(row: str) -> str:
    """Return the row with spaces in place of its code and its formulas."""
    # Knowing where each run of backticks last occurs saves a search to the end of the row for each unclosed one.
    last_start_of_run = {run[0]: run.start() for run in _BACKTICKS.finditer(row)}
    parts = []
    copied_to = 0
    position = 0
    while opener := _LITERAL_OPENER.search(row, position):
        # Backticks open code only if a run of the same length comes later. Any other opener may start a formula.
        opens_code = last_start_of_run.get(opener[0], 0) > opener.start()
        end = _code_span_end(row, opener) if opens_code else formula_end(row, opener.start(), len(row))
        if end is None:
            position = opener.end()
            continue
        parts.append(row[copied_to : opener.start()])
        parts.append(" " * (end - opener.start()))
        copied_to = end
        position = end
    parts.append(row[copied_to:])
    return "".join(parts)


def _code_span_end(row: str, opener: re.Match[str]) -> int | None:
    """Return the end of the next run of backticks that is as long as the opening one."""
    for run in _BACKTICKS.finditer(row, opener.end()):
        if run[0] == opener[0]:
            return run.end()
    return None
