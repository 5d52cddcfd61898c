"""Finds the code spans, links, entities, escapes and bare URLs inside one block."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from markdown_it.rules_inline import StateInline

from ask_google.markdown.blocks import Block, Region
from ask_google.markdown.parsers import inline_parser
from ask_google.safety.scrubbing import URL

# This matches the first character of a code span, a link, an image, an autolink, an entity or an escape.
_CONSTRUCT_OPENER = re.compile(r"[`\[!<&\\]")


class InlineRegions(NamedTuple):
    """The regions inside one block, by their positions in the whole text. Each list is sorted."""

    code_spans: list[Region]
    unbreakable: list[Region]
    """The code spans, links, entities, escapes and bare URLs, which any inserted text would break."""


def find_inline_regions(text: str, block: Block, env: dict[str, Any]) -> InlineRegions:
    """Parse one block of the text. `env` is the block parser's environment, which has the link definitions."""
    source = _block_source(text, block)
    code_spans = []
    unbreakable = []
    for start, end in _constructs(source, env):
        region = Region(block.start + start, min(block.start + end, block.end))
        unbreakable.append(region)
        if source[start] == "`" and not _hit_nesting_limit(source, end):
            code_spans.append(region)

    for url in URL.finditer(source):
        start = block.start + url.start()
        # A backslash after a URL breaks the line or escapes the next character.
        unbreakable.append(Region(start, start + len(url[0].rstrip("\\"))))
    return InlineRegions(code_spans, _merge_overlapping(unbreakable))


def _block_source(text: str, block: Block) -> str:
    """Return the block's text with spaces in place of the quote marks between its lines, so that positions hold."""
    parts = []
    previous_end = block.start
    for start, end in block.lines:
        parts.append(text[previous_end:start].replace(">", " "))
        parts.append(text[start:end])
        previous_end = end
    return "".join(parts)


def _constructs(source: str, env: dict[str, Any]) -> Iterator[Region]:
    """Yield each inline construct. Inline tokens have no positions, so this steps the parser through the source."""
    opener = _CONSTRUCT_OPENER.search(source)
    if opener is None:
        return

    state = StateInline(source, inline_parser(), env, [])
    while opener:
        start = opener.start()
        end = _token_end(state, start)
        is_plain_character = end == start + 1
        is_line_break = source.startswith("\\\n", start)
        if not is_plain_character and not is_line_break:
            yield Region(start, end)
            is_link_or_image = opener[0] in "![" and not _hit_nesting_limit(source, end)
            if is_link_or_image:
                yield from _label_tokens(state, source.index("[", start) + 1)
        opener = _CONSTRUCT_OPENER.search(source, end)


def _label_tokens(state: StateInline, position: int) -> Iterator[Region]:
    """Yield the tokens of a link's label up to its next bracket, since a label can hold code spans."""
    while position < len(state.src) and state.src[position] not in "[]":
        end = _token_end(state, position)
        yield Region(position, end)
        position = end


def _token_end(state: StateInline, start: int) -> int:
    state.pos = start
    state.md.inline.skipToken(state)
    return state.pos


def _hit_nesting_limit(source: str, token_end: int) -> bool:
    """Return whether the parser gave up on a token, which it shows by ending it past the end of the source."""
    return token_end > len(source)


def _merge_overlapping(regions: list[Region]) -> list[Region]:
    merged: list[Region] = []
    for region in sorted(regions):
        if not merged or region.start >= merged[-1].end:
            merged.append(region)
        elif region.end > merged[-1].end:
            merged[-1] = Region(merged[-1].start, region.end)
    return merged
