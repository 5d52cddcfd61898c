"""Finds the model's internal citation markers, which name no page and mean nothing to a reader."""

import re
from collections.abc import Collection, Iterator

from ask_google.markdown.outline import Outline, Region
from ask_google.safety.edits import Edit

_QUOTED = r"""(?:"(?:\\.|[^"\\\n])*+"?|'(?:\\.|'(?=\w)|[^'\\\n])*+'?)"""
_RESULT = rf"PerQueryResult\((?:\w+=(?:{_QUOTED}|[\d.]*+)(?:, ?)?|…|\.\.\.)*+\)?"
_VERSION = r"\d{1,3}\.\d{1,3}\.\d{1,3}"
_LEAK = re.compile(
    r"\[(?:cite_(?:start|end)\]"
    rf"|(?:cite: ?)?{_RESULT}(?:[,;] ?{_RESULT})*+\]?"
    r"|cite: ?(?:(?:[^\W\d]*+[\d.]++(?:[,;] ?)?)++(?:\]|$)"
    r"|[\d.,;– -]*+(?:\]|$)|\d+(?:(?:\.|[,;] ?)\d+)*+(?![\d.,;– -]*+\]))"
    rf"|(?P<dotted>{_VERSION}(?:[,;] ?{_VERSION})*+)\](?![(:]))"
    r"(?<!\](?=\(http))",
    re.MULTILINE,
)
_ENDS_PHRASE = re.compile(r"[\s.,;:!?)\]|。、，]|[*_]{1,3}(?!\w)|\Z")


def leaked_markers(outline: Outline, claim_ends: Collection[int] = ()) -> Iterator[Region]:
    """A dotted `[1.1.2]` may be a version, so it counts only right after a cited claim or another marker."""
    text, last_end = outline.text, -1
    for leak in _LEAK.finditer(text.replace("\u00a0", " ")):
        if outline.is_literal(leak.start()):
            continue
        if leak["dotted"]:
            gap = range(_before_spaces(text, leak.start()), leak.start() + 1)
            follows = gap[0] == last_end or any(at in claim_ends for at in gap)
            trails_sentence = leak.end() in claim_ends and text.endswith((".", "!", "?", "。"), 0, gap[0])
            if not (follows or trails_sentence) or _opens_line(outline, leak.start()):
                continue
        last_end = leak.end()
        yield Region(*leak.span())


def removals(outline: Outline, spans: list[Region]) -> list[Edit]:
    """Edits that take out sorted spans with the space before them, unless words would then run together."""
    text = outline.text
    runs: list[Region] = []
    for span in spans:
        if runs and _before_spaces(text, span.start) <= runs[-1].end:
            span = Region(runs.pop().start, span.end)
        runs.append(span)
    edits = []
    for start, end in runs:
        if _opens_line(outline, start):
            while text.startswith(" ", end):
                end += 1
        elif _ENDS_PHRASE.match(text, end):
            start = _before_spaces(text, start)
        edits.append(Edit(start, end))
    return edits


def _before_spaces(text: str, position: int) -> int:
    while position and text[position - 1] in " \t\u00a0":
        position -= 1
    return position


def _opens_line(outline: Outline, position: int) -> bool:
    line = outline.line_at(position)
    return line is not None and line.start == position
