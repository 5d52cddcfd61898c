"""Turns an answer's Markdown into the plain text that a cell can show."""

import re
import textwrap
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ask_google.batch.grid import with_address
from ask_google.citations.links import LINE_BREAK_TAG
from ask_google.markdown.tables import read_table
from ask_google.render.terminal.block_rules import add_block_rules
from ask_google.render.terminal.inline_rules import add_inline_rules

# A spreadsheet would take a cell that starts with "- " for a formula.
_BULLET = "•"
# The parser drops text that is nested 20 levels deep.
_DEEPEST_LEVEL = 18
# Matches a single line that starts with a letter and has no inline syntax, such as "Acme has 8 offices.[1]".
_PLAIN_LINE = re.compile(r"[^\W\d_](?:[^\n*`\\<\]]|\](?!\())*+")


def without_markdown(text: str) -> str:
    """Return the text without its Markdown syntax. Citation markers, code and formulas stay as they were written."""
    if _PLAIN_LINE.fullmatch(text):
        return text
    tokens = _parser().parse(text)
    if any(token.level >= _DEEPEST_LEVEL for token in tokens):
        return text
    return _children_text(SyntaxTreeNode(_with_plain_inlines(tokens)), "\n\n") or text


@cache
def _parser() -> MarkdownIt:
    # HTML, entities, images and link definitions stay text, so that none of it vanishes.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["entity", "image", "reference"])
    add_block_rules(parser, table_rule=_table_as_lines)
    add_inline_rules(parser)
    return parser


def _table_as_lines(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """Parse a table into a line of text for each row, with a bar between its cells."""
    table = read_table(state, first_line, end_line, silent)
    if table is None:
        return False
    if not silent:
        state.push("table_open", "table", 1)
        for cells in [table.header, *table.body]:
            line = " | ".join(cell.strip() for cell in cells)
            state.push("inline", "", 0).content = LINE_BREAK_TAG.sub(" ", line)
        state.push("table_close", "table", -1)
    return True


def _with_plain_inlines(tokens: list[Token]) -> list[Token]:
    """Replace each run of inline Markdown with one token that holds its plain text."""
    plain_tokens = []
    for token in tokens:
        if token.type == "inline":
            plain_tokens.append(Token("text", "", 0, content=_inline_text(token.children or [])))
        else:
            plain_tokens.append(token)
    return plain_tokens


def _inline_text(tokens: list[Token]) -> str:
    text = ""
    label_start = 0
    url = ""
    for token in tokens:
        if token.type == "link_open":
            label_start = len(text)
            url = str(token.attrs["href"])
        elif token.type == "link_close":
            text = text[:label_start] + with_address(text[label_start:], url)
        elif token.type in ("softbreak", "hardbreak"):
            text += "\n"
        else:
            text += token.content
    return text


def _block_text(block: SyntaxTreeNode) -> str:
    match block.type:
        case "text" | "fence" | "code_block":
            return block.content.removesuffix("\n")
        case "list_item":
            return _list_item_text(block)
        case "blockquote":
            return textwrap.indent(_children_text(block, "\n\n"), "> ")
        case _:
            return _children_text(block, "\n")


def _children_text(block: SyntaxTreeNode, separator: str) -> str:
    texts = [_block_text(child) for child in block.children]
    return separator.join(text for text in texts if text)


def _list_item_text(item: SyntaxTreeNode) -> str:
    is_numbered = bool(item.info)
    marker = f"{item.info}{item.markup} " if is_numbered else f"{_BULLET} "
    indent = " " * len(marker)
    return marker + textwrap.indent(_children_text(item, "\n"), indent).removeprefix(indent)
