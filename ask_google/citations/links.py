"""Keeps an answer text: no image, no HTML, and no link to anything but a web page."""

import re
from collections.abc import Iterator, Sequence

from ask_google.citations.outline import Block, Outline
from ask_google.safety.edits import Edit, edited

_SUSPECT = re.compile(
    r"(?=[\\\]<!])(?:"  # lets the engine skip ordinary text quickly
    r"(?P<escape>\\[\\<\]!])"
    r"|(?P<link>\](?=[(:](?!\s*<?https?://)))"
    r"|(?P<autolink><(?!https?://)(?=(?:[a-z][a-z0-9+.-]{1,31}:[^\s<>]*|[^\s<>@]+@[^\s<>]+)>))"
    r"|(?P<html><(?=[!?]|/?[a-z][a-z0-9-]*+(?:[\s/>]|\Z)))"
    r"|(?P<image>!(?=\[))"
    r")",
    re.IGNORECASE,
)
_PLAIN_LABEL = re.compile(
    r"!\[(?P<label>[^\[\]`\\<\n]*+)\](?:(?P<web>\(\s*<?https?://)|\[(?P<name>[^\[\]\\\n]*+)\]|(?!\[))", re.I
)


def as_text(outline: Outline, positions: Sequence[int]) -> tuple[Outline, Sequence[int]]:
    """The outline of the harmless text, and each position moved along with its character."""
    # An edit can turn what was code into prose. If that keeps uncovering more, code is spared no longer.
    for spares_code in (True, True, False):
        if not (edits := list(_needed_edits(outline))):
            break
        text, positions = edited(
            outline.text, edits if spares_code else list(map(_escape, _suspects(outline))), positions
        )
        outline = Outline(text)
    return outline, positions


def _suspects(outline: Outline) -> Iterator[re.Match[str]]:
    return (suspect for suspect in _SUSPECT.finditer(outline.text) if not suspect["escape"])


def _escape(suspect: re.Match[str]) -> Edit:
    at = suspect.end() if suspect["link"] else suspect.start()
    return Edit(at, at, "\\")


def _needed_edits(outline: Outline) -> Iterator[Edit]:
    text = outline.text
    last_tag_ends: dict[Block, int] = {}
    for suspect in _suspects(outline):
        at = suspect.start()
        line = outline.line_at(at)
        if line is None:  # a link definition, or what is nested too deep for the parser
            needed = True
        elif suspect["html"] and at == line.start and line.block.row_start in (None, at):
            needed = not line.block.is_code  # an HTML block needs no `>`, and breaks into inline code
        elif text.startswith("]:", at) or outline.is_code(at):
            needed = False
        elif suspect["image"]:
            yield from _image_as_link(outline, suspect)
            continue
        elif suspect["html"]:
            if line.block not in last_tag_ends:
                last_tag_ends[line.block] = text.rfind(">", line.block.start, line.block.end)
            needed = at < last_tag_ends[line.block]
        else:
            needed = True
        if needed:
            yield _escape(suspect)


def _image_as_link(outline: Outline, suspect: re.Match[str]) -> Iterator[Edit]:
    """`vec![1]` is no image and stays. Where that is hard to tell, an escape is right either way."""
    at = suspect.start()
    if not (image := _PLAIN_LABEL.match(outline.text, at)):
        yield _escape(suspect)
    elif image["web"] or any(map(outline.defines_link, filter(None, image.group("label", "name")))):
        if outline.text.endswith("!", 0, at):
            yield _escape(suspect)
        else:
            yield Edit(at, at + 2, "[" if image["label"].strip() else "[image")
