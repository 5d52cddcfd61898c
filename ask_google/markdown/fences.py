"""Lets a code block end at a closing fence that is indented differently from its opening one.

CommonMark reads such a fence as code, or as the start of another block, and all that follows becomes code.
"""

import re

from markdown_it.rules_block import StateBlock, fence
from markdown_it.rules_block.table import getLine

FENCE_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]  # as for the parser's own rule
_FENCE = re.compile(r"`+|~+")


def lenient_fence(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """The token's `meta` says whether the closing fence is `misaligned`."""
    if not (is_fence := fence(state, first_line, end_line, True)) or silent:
        return is_fence
    if (closing := _misaligned_closing_line(state, first_line, end_line)) is not None:
        state.sCount[closing] = state.sCount[first_line]
    fence(state, first_line, end_line, False)
    state.tokens[-1].meta["misaligned"] = closing is not None
    return True


def _misaligned_closing_line(state: StateBlock, first_line: int, end_line: int) -> int | None:
    markup = _FENCE.findall(getLine(state, first_line))[0]
    too_deep: list[int] = []
    for line in range(first_line + 1, end_line):
        if not (row := getLine(state, line).rstrip(" \t")):
            continue
        is_bare = row.startswith(markup) and not row.strip(markup[0])
        if state.sCount[line] < state.blkIndent:  # the list item or the quote has ended
            if is_bare and state.sCount[line] >= 0:
                return line
            break
        if not row.startswith(markup):
            continue
        if state.is_code_block(line):
            too_deep.append(line)
        elif is_bare:
            return None
        else:
            break
    # Deep fences in pairs are an example inside the code.
    return too_deep[-1] if len(too_deep) % 2 and not getLine(state, too_deep[-1]).strip(markup[0] + " \t") else None
