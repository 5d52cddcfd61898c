"""The two parsers behind an outline: one finds a text's blocks, and the other looks inside a block.

They are separate because inline parsing is slow, and most blocks never need it. To both of them HTML is plain text,
which is what it becomes once it has been escaped.
"""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from ask_google.markdown.block_state import line_text, text_start
from ask_google.markdown.emphasis import cjk_emphasis
from ask_google.markdown.fences import FENCE_INTERRUPTS, lenient_fence
from ask_google.markdown.tables import TABLE_INTERRUPTS, read_table


class _AnyLinkParser(MarkdownIt):
    """A parser that accepts a link definition with any address, as other renderers do."""

    def validateLink(self, url: str) -> bool:
        return True


@cache
def block_parser() -> MarkdownIt:
    """Return the parser that finds blocks and link definitions, and leaves the text inside a block unparsed."""
    parser = _AnyLinkParser("commonmark", {"html": False})
    parser.enable("table")
    parser.disable(["inline", "text_join", "html_block"])
    parser.block.ruler.before("table", "plain_paragraph", _plain_paragraph)
    parser.block.ruler.at("table", _table_as_one_token, {"alt": TABLE_INTERRUPTS})
    parser.block.ruler.at("fence", lenient_fence, {"alt": FENCE_INTERRUPTS})
    return parser


@cache
def inline_parser() -> MarkdownIt:
    """Return the parser that finds code spans, links and emphasis in the text of one block."""
    parser = MarkdownIt("commonmark", {"html": False})
    parser.enable("strikethrough")
    parser.inline.ruler.at("emphasis", cjk_emphasis)
    return parser


def _plain_paragraph(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Read the commonest block, a single line that starts with a letter, without trying all the other rules first."""
    starts_with_letter = state.src[text_start(state, line)].isalpha()
    if not starts_with_letter or not state.isEmpty(line + 1) or state.is_code_block(line):
        return False

    state.line = line + 1
    token = state.push("inline", "", 0)
    token.map = [line, state.line]
    token.content = line_text(state, line)
    return True


def _table_as_one_token(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Read a table into a single token, whose `meta` holds the `table`."""
    table = read_table(state, first_line, end_line, silent)
    if table is None:
        return False
    if silent:
        return True

    token = state.push("table", "table", 0)
    token.map = [first_line, state.line]
    token.meta["table"] = table
    return True
