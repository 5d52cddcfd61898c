"""A parser rule that lets a code block end at a closing fence that is indented differently from its opening one.

CommonMark reads such a fence as code, or as the start of another block, and all that follows becomes code.
"""

import re

from markdown_it.rules_block import StateBlock, fence

from ask_google.markdown.block_state import is_outdented, line_text

# A fence may end these blocks with no blank line before it. The list is that of the parser's own rule.
FENCE_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]
_FENCE = re.compile(r"`+|~+")


def lenient_fence(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Read a fenced code block, and record in its token's `meta` whether the closing fence is `misaligned`."""
    is_fence = fence(state, first_line, end_line, True)  # A silent call only tests for a fence.
    if silent or not is_fence:
        return is_fence

    closing_line = _misaligned_closing_line(state, first_line, end_line)
    if closing_line is not None:
        # The parser's own rule accepts the closing fence once it seems to be indented as the opening one is.
        state.sCount[closing_line] = state.sCount[first_line]
    fence(state, first_line, end_line, False)
    state.tokens[-1].meta["misaligned"] = closing_line is not None
    return True


def _misaligned_closing_line(state: StateBlock, first_line: int, end_line: int) -> int | None:
    """Return the line of a closing fence that CommonMark would miss, or None if there is no such fence."""
    opening_fence = _FENCE.findall(line_text(state, first_line))[0]
    overindented_fences: list[int] = []
    for line in range(first_line + 1, end_line):
        text = line_text(state, line).rstrip(" \t")
        if not text:
            continue

        if is_outdented(state, line):
            # The parser gives a negative indentation to a line that has left its quote.
            has_left_quote = state.sCount[line] < 0
            if _can_close(text, opening_fence) and not has_left_quote:
                return line
            break

        if not text.startswith(opening_fence):
            continue
        if state.is_code_block(line):
            overindented_fences.append(line)
        elif _can_close(text, opening_fence):
            return None  # The block is closed properly.
        else:
            break  # A fence with a language opens the next block.

    # Overindented fences that come in pairs are an example inside the code.
    if len(overindented_fences) % 2 == 0:
        return None
    last_fence = overindented_fences[-1]
    if line_text(state, last_fence).strip(opening_fence[0] + " \t"):
        return None  # It names a language, so it closes nothing.
    return last_fence


def _can_close(text: str, opening_fence: str) -> bool:
    """Return whether a line holds only a fence of the same kind, at least as long as the opening one."""
    return text.startswith(opening_fence) and not text.strip(opening_fence[0])
