"""Chooses where each `[n]` goes, so that it breaks no word and no Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ask_google.citations.outline import Block, Line, Outline
from ask_google.citations.words import splits_word
from ask_google.models import Citation, Marker, with_markers

_CLOSING_EMPHASIS = re.compile(r"(?<=[*_~])[*_~]|(?<=\S)[*_~]+(?!\w)")  # it closes before a marker, never after
_EMPHASIS = "*_~"
_WHITESPACE = re.compile(r"\s|\Z")

Spots = dict[int, set[int]]


def place_markers(outline: Outline, citations: Iterable[Citation]) -> tuple[Marker, ...]:
    by_block: dict[Block, Spots] = defaultdict(lambda: defaultdict(set))
    settled = 0
    for citation in sorted(citations, key=lambda citation: citation.end):
        end = citation.start + len(outline.text[citation.start : citation.end].rstrip())
        line = outline.line_before(end)
        if line is None or line.end <= citation.start:
            continue
        # Starting from the last spot keeps many citations inside one long word linear.
        settled = _next_safe(outline, line, max(min(end, line.end), settled))
        # After `[name]:` a marker would be the address in a link definition, which is not displayed.
        defines = settled == line.end and outline.text.endswith("]:", 0, settled)
        by_block[line.block][settled - defines].update(citation.sources)
    return tuple(
        marker
        for block, spots in by_block.items()
        for marker in (_after_code if block.is_code else _in_prose)(outline, block, spots)
    )


def _next_safe(outline: Outline, line: Line, position: int, *, at_whitespace: bool = False) -> int:
    if line.block.is_code:
        return line.end
    text = outline.text
    while position < line.block.end:
        if atom := outline.atom_around(line.block, position):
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


def _in_prose(outline: Outline, block: Block, spots: Spots) -> list[Marker]:
    text = outline.text
    markers = [_snug(outline, position, numbers) for position, numbers in sorted(spots.items())]
    touching = {at for at in spots if any(mark in text[at - 1 : at + 1] for mark in _EMPHASIS)}
    source = text[block.start : block.end]
    if not touching or outline.formatting(source) == outline.formatting(with_markers(source, markers, block.start)):
        return markers
    # A bracket has changed what some `*` or `_` means. Between spaces it cannot.
    line = Line(block.start, block.end, block)
    moved: Spots = defaultdict(set)
    for position, numbers in spots.items():
        moved[_next_safe(outline, line, position, at_whitespace=position in touching)] |= numbers
    return [_snug(outline, position, moved[position], apart=_EMPHASIS) for position in sorted(moved)]


def _snug(outline: Outline, position: int, numbers: set[int], apart: str = "") -> Marker:
    """The marker, with a space on any side where it would join its neighbour into a link or an escape."""
    text, label = outline.text, _label(outline, numbers)
    before = " " if text[position - 1] in "]\\" + apart else ""
    after = " " if text.startswith(("(", "["), position) else ""
    return Marker(position, before + label + after)


def _after_code(outline: Outline, block: Block, spots: Spots) -> list[Marker]:
    if block.indent is None:  # the fence never closes, so whatever follows it is code
        return []
    blank = f"\n{block.indent.rstrip()}"
    crowded = outline.text[block.end + 1 : block.end + 200].partition("\n")[0].strip("> \t")
    label = _label(outline, spots[block.end])
    return [Marker(block.end, f"{blank}\n{block.indent}{label}{blank if crowded else ''}")]
