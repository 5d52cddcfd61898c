"""Readable names for what our block rules look up in the line tables of markdown-it-py's `StateBlock`.

A block rule is called with the parser's state, the number of the line to try, the number of the line at which to stop,
and `silent`. It returns whether its kind of block starts there. Unless `silent` is set, it also adds the block's tokens
and moves `state.line` past the block.

`state.push(type, tag, nesting)` adds a token. Its nesting is 1 if it opens something, -1 if it closes that, or else 0.
"""

from markdown_it.rules_block import StateBlock


def text_start(state: StateBlock, line: int) -> int:
    """Return the position in the source at which a line's text starts, after its indentation and quote marks."""
    return state.bMarks[line] + state.tShift[line]


def line_text(state: StateBlock, line: int) -> str:
    """Return a line without its indentation, its quote marks and its line break."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def is_outdented(state: StateBlock, line: int) -> bool:
    """Return whether a line is indented too little to be in the list item or the quote that is being read."""
    return state.sCount[line] < state.blkIndent
