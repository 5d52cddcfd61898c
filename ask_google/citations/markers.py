"""Chooses where each `[n]` goes, so that it breaks no word and no Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ask_google.citations.words import splits_word
from ask_google.markdown.outline import Block, BlockLine, Outline
from ask_google.models import Citation, Marker, with_markers

_CLOSING_EMPHASIS = re.compile(r"(?<=[*_~])[*_~/]|(?<=\S)[*_~]+(?!\w)")  # it closes before a marker, never after
_EMPHASIS = "*_~"
_AFTER_BOLD_WORD = re.compile(r"(?<=[A-Za-z0-9]\*\*)(?:[\s.,]|\Z)")  # a bracket changes nothing here
_CLOSING_LINE = re.compile(r"(\n[ \t>]*+)(?:\$\$|\\\])\Z")
_WHITESPACE = re.compile(r"\s|\Z")

SourcesAt = dict[int, set[int]]  # the numbers of the sources to cite at each position


def place_markers(outline: Outline, citations: Iterable[Citation]) -> tuple[Marker, ...]:
    by_block: dict[Block, SourcesAt] = defaultdict(lambda: defaultdict(set))
    position = 0
    for citation in sorted(citations, key=lambda citation: citation.end):
        end = citation.start + len(outline.text[citation.start : citation.end].rstrip())
        line = outline.line_before(end)
        if line is None or line.end <= citation.start:
            continue
        # Starting from the last position keeps many citations inside one long word linear.
        position = _next_safe(outline, line, max(min(end, line.end), position))
        line = outline.line_before(position) or line  # a formula may end in a later block
        # After `[name]:` a marker would be the address in a link definition, which is not displayed.
        before_colon = position == line.end and outline.text.endswith("]:", 0, position)
        by_block[line.block][position - 1 if before_colon else position].update(citation.sources)
    return tuple(
        marker
        for block, sources_at in by_block.items()
        for marker in (_after_code if block.is_code else _in_prose)(outline, block, sources_at)
    )


def _next_safe(outline: Outline, line: BlockLine, position: int, *, at_whitespace: bool = False) -> int:
    if line.block.is_code:
        return line.end
    text = outline.text
    while position < line.block.end or outline.formula_around(position):
        if atom := outline.formula_around(position) or outline.unbreakable_around(line.block, position):
            position = atom.end
        elif _must_join(text, position) or (at_whitespace and not _WHITESPACE.match(text, position)):
            position += 1
        else:
            break
    return position


def _must_join(text: str, position: int) -> bool:
    return splits_word(text, position) or _CLOSING_EMPHASIS.match(text, position) is not None


def _label(outline: Outline, numbers: set[int]) -> str:
    label = ",".join(map(str, sorted(numbers)))
    return rf"\[{label}\]" if outline.defines_link(label) else f"[{label}]"


def _in_prose(outline: Outline, block: Block, sources_at: SourcesAt) -> list[Marker]:
    text = outline.text
    markers = [_inline_marker(outline, position, numbers) for position, numbers in sorted(sources_at.items())]
    touching = {at for at in sources_at if any(mark in text[at - 1 : at + 1] for mark in _EMPHASIS)}
    if all(_AFTER_BOLD_WORD.match(text, at) for at in touching):
        return markers
    source = text[block.start : block.end]
    if outline.inline_token_types(source) == outline.inline_token_types(with_markers(source, markers, block.start)):
        return markers
    # A bracket has changed what some `*` or `_` means. Between spaces it cannot.
    line = BlockLine(block.start, block.end, block)
    moved: SourcesAt = defaultdict(set)
    for position, numbers in sources_at.items():
        moved[_next_safe(outline, line, position, at_whitespace=position in touching)] |= numbers
    return [_inline_marker(outline, position, moved[position], apart=_EMPHASIS) for position in sorted(moved)]


def _inline_marker(outline: Outline, position: int, numbers: set[int], apart: str = "") -> Marker:
    """The marker, with a space on any side where it would join its neighbour into a link or an escape."""
    text, label = outline.text, _label(outline, numbers)
    after = " " if text.startswith(("(", "["), position) else ""
    if (formula := outline.formula_around(position - 1)) and (
        last_line := _CLOSING_LINE.search(text, formula.start, position)
    ):  # renderers end a displayed formula only at a delimiter that is alone on its line
        return Marker(position, last_line[1] + label + after)
    before = " " if text[position - 1] in "]\\" + apart else ""
    return Marker(position, before + label + after)


def _after_code(outline: Outline, block: Block, sources_at: SourcesAt) -> list[Marker]:
    if block.indent is None:  # the fence never closes, so whatever follows it is code
        return []
    blank = f"\n{block.indent.rstrip()}"
    crowded = outline.text[block.end + 1 : block.end + 200].partition("\n")[0].strip("> \t")
    label = _label(outline, sources_at[block.end])
    return [Marker(block.end, f"{blank}\n{block.indent}{label}{blank if crowded else ''}")]
