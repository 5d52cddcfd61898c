"""Keeps an answer text: no image, no HTML, and no link to anything but a web page."""

import re
from collections.abc import Iterator, Sequence

from ask_google.markdown.outline import Block, Outline
from ask_google.markdown.tables import PIPE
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
OUR_ESCAPE = r"\\(?:<|!(?=\[))|(?<=\])\\[(:]"  # what `as_text` writes
_ESCAPE = re.compile(rf"\\\\|(?P<ours>{OUR_ESCAPE})")
LINE_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)  # harmless, and the only way to break a line in a table cell


def as_text(outline: Outline, positions: Sequence[int]) -> tuple[Outline, Sequence[int]]:
    """The outline of the harmless text, and each position moved along with its character."""
    # An edit can turn what was code into prose. If that keeps uncovering more, code is escaped too.
    for skips_code in (True, True, True, True, False):
        # The first two make other renderers find the code where we do, so that it is safe to skip.
        if not (edits := outline.fence_edits or _pipe_escapes(outline) or list(_needed_edits(outline))):
            break
        if not skips_code:
            edits = [_escape(outline, suspect) for suspect in _suspects(outline)]
        text, positions = edited(outline.text, edits, positions)
        outline = Outline(text)
    return outline, positions


def without_escapes(text: str) -> str:
    """Undoes the backslashes of `as_text`, for a model that copies values out. Those in code and formulas stay."""
    if "\\" not in text:
        return text
    outline = Outline(text)

    def unescaped(found: re.Match[str]) -> str:
        return found[0][1:] if found["ours"] and not outline.is_literal(found.start()) else found[0]

    return _ESCAPE.sub(unescaped, text)


def _suspects(outline: Outline) -> Iterator[re.Match[str]]:
    return (suspect for suspect in _SUSPECT.finditer(outline.text) if not suspect["escape"])


def _escape(outline: Outline, suspect: re.Match[str]) -> Edit:
    at = suspect.start()
    if outline.formula_around(at):  # LaTeX ignores a space, and would read a backslash as a command
        return Edit(at + 1, at + 1, " ")
    at += bool(suspect["link"])
    return Edit(at, at, "\\")


def _pipe_escapes(outline: Outline) -> list[Edit]:
    """Other renderers split a cell at a pipe in code. It is escaped only where that could bring a tag to life."""
    text = outline.text
    cells = [line for line in outline.lines if line.block.row_start is not None and "|" in text[line.start : line.end]]
    if not cells:
        return []
    in_code = (outline.line_at(suspect.start()) for suspect in _suspects(outline) if outline.is_code(suspect.start()))
    rows = {line.block.row_start for line in in_code if line}
    return [
        Edit(pipe.start(), pipe.start(), "\\")
        for start, end, block in cells
        if block.row_start in rows or (rows and block.in_header)  # with a split header there is no table at all
        for pipe in PIPE.finditer(text, start, end)
    ]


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
        elif (
            text.startswith("]:", at)
            or outline.is_code(at)
            or (line.block.row_start is not None and LINE_BREAK_TAG.match(text, at))
        ):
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
            yield _escape(outline, suspect)


def _image_as_link(outline: Outline, suspect: re.Match[str]) -> Iterator[Edit]:
    """`vec![1]` is no image and stays. Where that is hard to tell, an escape is right either way."""
    at = suspect.start()
    if not (image := _PLAIN_LABEL.match(outline.text, at)):
        yield _escape(outline, suspect)
    elif image["web"] or any(map(outline.defines_link, filter(None, image.group("label", "name")))):
        if outline.text.endswith("!", 0, at) or outline.formula_around(at):
            yield _escape(outline, suspect)
        else:
            yield Edit(at, at + 2, "[" if image["label"].strip() else "[image")
