"""Chooses where each marker such as `[1]` goes, so that it breaks no word and no Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ask_google.citations.words import splits_word
from ask_google.markdown.outline import Block, Outline
from ask_google.models import Citation, Marker, with_markers

_EMPHASIS_CHARACTERS = "*_~"
_LONGEST_LINE_PREFIX = 199  # The quote marks and the indentation of a line are looked for this far.

# This matches at a position that emphasis has yet to close after. In the examples, ^ marks the position.
_BEFORE_CLOSING_EMPHASIS = re.compile(
    r"""
      (?<=[*_~]) [*_~/]         # **bold*^*, or the glob **^/src
    | (?<=\S) [*_~]+ (?!\w)     # **bold^**
    """,
    re.VERBOSE,
)
# This matches right after `**word**` where the phrase ends, which is a place where a bracket changes no emphasis.
_AFTER_BOLD_WORD = re.compile(r"(?<=[A-Za-z0-9]\*\*)(?:[\s.,]|\Z)")
# This matches the last line of a displayed formula, if that holds only the closing `$$` or `\]`.
_FORMULA_CLOSING_LINE = re.compile(r"(?P<break_and_indent>\n[ \t>]*+)(?:\$\$|\\\])\Z")
_WHITESPACE_OR_END = re.compile(r"\s|\Z")

SourcesByPosition = dict[int, set[int]]
"""The numbers of the sources to cite at each position."""


def place_markers(outline: Outline, citations: Iterable[Citation]) -> tuple[Marker, ...]:
    """Return the markers for these citations, in the order of the text. Citations that end together share one."""
    markers = []
    for block, sources_by_position in _choose_positions(outline, citations).items():
        if not block.is_code:
            markers += _markers_in_prose(outline, block, sources_by_position)
        elif block.indent is not None:
            # A code block that is never closed gets no marker, since whatever follows it is code too.
            markers.append(_marker_after_code(outline, block.end, block.indent, sources_by_position[block.end]))
    return tuple(markers)


def _choose_positions(outline: Outline, citations: Iterable[Citation]) -> dict[Block, SourcesByPosition]:
    """Find the first safe position at or after the end of each claim, and group those positions by block."""
    text = outline.text
    positions_by_block: dict[Block, SourcesByPosition] = defaultdict(lambda: defaultdict(set))
    previous_position = 0
    for citation in sorted(citations, key=lambda citation: citation.end):
        claim = text[citation.start : citation.end].rstrip()
        claim_end = citation.start + len(claim)
        line = outline.line_before(claim_end)
        if line is None or line.end <= citation.start:
            continue  # The claim is nothing but syntax, such as a table's border.

        # Going on from the previous position keeps the time linear when many citations end inside one long word.
        position = max(min(claim_end, line.end), previous_position)
        position = _next_safe_position(outline, line.block, position)
        previous_position = position

        # A formula may have led into a later block.
        line = outline.line_before(position) or line
        line_ends_like_definition = position == line.end and text.endswith("]:", 0, position)
        if line_ends_like_definition:
            # After `[name]:` a marker would be the address in a link definition, which is not displayed.
            position -= len(":")
        positions_by_block[line.block][position].update(citation.sources)
    return positions_by_block


def _next_safe_position(outline: Outline, block: Block, position: int, *, needs_whitespace: bool = False) -> int:
    """Move a position forward until it is inside no word, link, code, formula or closing emphasis."""
    if block.is_code:
        return block.end

    text = outline.text
    while True:
        if formula := outline.formula_around(position):
            position = formula.end
        elif position >= block.end:
            return position
        elif unbreakable := outline.unbreakable_around(block, position):
            position = unbreakable.end
        elif _is_gap(text, position, needs_whitespace=needs_whitespace):
            return position
        else:
            position += 1


def _is_gap(text: str, position: int, *, needs_whitespace: bool) -> bool:
    if needs_whitespace and not _WHITESPACE_OR_END.match(text, position):
        return False
    return not splits_word(text, position) and not _BEFORE_CLOSING_EMPHASIS.match(text, position)


def _markers_in_prose(outline: Outline, block: Block, sources_by_position: SourcesByPosition) -> list[Marker]:
    """Return one block's markers, moved away from any `*`, `_` or `~` whose meaning a bracket would change."""
    text = outline.text
    markers = _inline_markers(outline, sources_by_position, spaced_from_emphasis=False)
    beside_emphasis = {position for position in sources_by_position if _touches_emphasis(text, position)}

    # Parsing the block twice is slow, so the commonest safe case is recognised first.
    if all(_AFTER_BOLD_WORD.match(text, position) for position in beside_emphasis):
        return markers
    unmarked = text[block.start : block.end]
    marked = with_markers(unmarked, markers, block.start)
    is_markup_unchanged = outline.inline_token_types(marked) == outline.inline_token_types(unmarked)
    if is_markup_unchanged:
        return markers

    # A marker that stands between spaces cannot change any emphasis.
    moved_sources: SourcesByPosition = defaultdict(set)
    for position, numbers in sources_by_position.items():
        new_position = _next_safe_position(outline, block, position, needs_whitespace=position in beside_emphasis)
        moved_sources[new_position].update(numbers)
    return _inline_markers(outline, moved_sources, spaced_from_emphasis=True)


def _touches_emphasis(text: str, position: int) -> bool:
    neighbours = text[position - 1 : position + 1]
    return any(character in _EMPHASIS_CHARACTERS for character in neighbours)


def _inline_markers(
    outline: Outline, sources_by_position: SourcesByPosition, *, spaced_from_emphasis: bool
) -> list[Marker]:
    """Return a marker for each position, with any spacing that keeps it apart from the Markdown beside it."""
    markers = []
    for position, numbers in sorted(sources_by_position.items()):
        before = _spacing_before(outline, position, spaced_from_emphasis=spaced_from_emphasis)
        # Without a space, `[1](…)` and `[1][…]` would be links.
        after = " " if outline.text.startswith(("(", "["), position) else ""
        markers.append(Marker(position, before + _label(outline, numbers) + after))
    return markers


def _spacing_before(outline: Outline, position: int, *, spaced_from_emphasis: bool) -> str:
    """Return the whitespace that keeps a marker from changing the meaning of what stands before it."""
    if formula := outline.formula_around(position - 1):
        # Renderers end a displayed formula only at a delimiter that is alone on its line.
        closing_line = _FORMULA_CLOSING_LINE.search(outline.text, formula.start, position)
        if closing_line:
            return closing_line["break_and_indent"]

    previous_character = outline.text[position - 1]
    if previous_character in ("]", "\\"):
        return " "  # Otherwise `[name][1]` would be a link, and `\[1]` an escape.
    if spaced_from_emphasis and previous_character in _EMPHASIS_CHARACTERS:
        return " "
    return ""


def _marker_after_code(outline: Outline, position: int, indent: str, numbers: set[int]) -> Marker:
    """Return a marker that is a paragraph of its own after a code block, in the same list item or quote."""
    blank_line = "\n" + indent.rstrip()
    marker_text = f"{blank_line}\n{indent}{_label(outline, numbers)}"

    next_line_start = position + len("\n")
    next_line = outline.text[next_line_start : next_line_start + _LONGEST_LINE_PREFIX].partition("\n")[0]
    next_line_has_text = next_line.strip("> \t") != ""
    if next_line_has_text:
        marker_text += blank_line
    return Marker(position, marker_text)


def _label(outline: Outline, numbers: set[int]) -> str:
    """Return a label such as `[1,2]`, escaped if a link definition in the text would make it a link."""
    label = ",".join(str(number) for number in sorted(numbers))
    if outline.defines_link(label):
        return rf"\[{label}\]"
    return f"[{label}]"
