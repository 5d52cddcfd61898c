"""Makes an answer safe to render: it leaves no image, no HTML, and no link to anything but a web page.

A front end fetches images and runs HTML without asking, and a web page can talk the model into writing either. Code is
left as it is, since no renderer acts on it and a backslash there would show.
"""

import re
from collections.abc import Iterator, Sequence

from ask_google.markdown.outline import Block, BlockLine, Outline
from ask_google.markdown.tables import PIPE
from ask_google.safety.edits import Edit, apply_edits

# This matches the escapes that `make_safe_to_render` writes: `\<`, `\![`, and the backslash in `]\(` and `]\:`.
OUR_ESCAPE = r"\\(?:<|!(?=\[))|(?<=\])\\[(:]"
# This tag is harmless, and it is the only way to break a line in a table cell.
LINE_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)

# An escape can turn what was code into prose, and so uncover more to escape. If that still happens after this many
# rounds, code is escaped too.
_MOST_ROUNDS = 4

# This matches a *suspect*, which is the one character that would make a renderer see a link, a tag or an image.
_SUSPECT = re.compile(
    r"""
    (?=[\\\]<!])                                                    # This lets the search skip ordinary text quickly.
    (?: (?P<escape> \\ [\\<\]!] )                                   # What is escaped already is stepped over.
      | (?P<link> \] (?= [(:] (?! \s* <? https?:// ) ) )            # [a](javascript:b), or [a]: javascript:b
      | (?P<autolink> < (?!https?://)                               # <ssh://host>, or <me@example.com>
            (?= (?: [a-z][a-z0-9+.-]{1,31} : [^\s<>]* | [^\s<>@]+ @ [^\s<>]+ ) > ) )
      | (?P<html> < (?= [!?] | /? [a-z][a-z0-9-]*+ (?:[\s/>]|\Z) ) )    # <img src=a>, </p>, or <!-- a -->
      | (?P<image> ! (?=\[) )                                       # ![a](https://example.com)
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# This matches the start of an image whose label has no brackets, code, escapes or tags.
_SIMPLE_IMAGE = re.compile(
    r"""
    ! \[ (?P<label> [^\[\]`\\<\n]*+ ) \]
    (?: (?P<web_address> \( \s* <? https?:// )      # ![label](https://
      | \[ (?P<reference> [^\[\]\\\n]*+ ) \]        # ![label][reference]
      | (?!\[)                                      # ![label]
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A doubled backslash is matched too, so that its second half is never taken for an escape.
_DOUBLE_BACKSLASH_OR_OUR_ESCAPE = re.compile(rf"\\\\|(?P<ours>{OUR_ESCAPE})")


def make_safe_to_render(outline: Outline, positions: Sequence[int]) -> tuple[Outline, Sequence[int]]:
    """Make a text safe to render. Return its new outline, and each position moved along with its character."""
    for _ in range(_MOST_ROUNDS):
        edits = _next_edits(outline)
        if not edits:
            return outline, positions
        text, positions = apply_edits(outline.text, edits, positions)
        outline = Outline(text)

    if not _next_edits(outline):
        return outline, positions
    # The rounds have not settled what is code, so every suspect is escaped, wherever it is.
    edits = [_escape(outline, suspect) for suspect in _suspects(outline)]
    text, positions = apply_edits(outline.text, edits, positions)
    return Outline(text), positions


def without_escapes(text: str) -> str:
    """Remove the backslashes that `make_safe_to_render` adds, for a model that copies values out.

    Code and formulas keep their backslashes.
    """
    if "\\" not in text:
        return text
    outline = Outline(text)

    def unescape(match: re.Match[str]) -> str:
        if match["ours"] and not outline.is_literal(match.start()):
            return match[0].removeprefix("\\")
        return match[0]

    return _DOUBLE_BACKSLASH_OR_OUR_ESCAPE.sub(unescape, text)


def _next_edits(outline: Outline) -> list[Edit]:
    """Return the edits for one round, or none if the text is safe."""
    # Code is safe to skip only if other renderers find it where we do, so fences and table cells are mended first.
    if outline.fence_edits:
        return outline.fence_edits
    if pipe_escapes := _pipe_escapes(outline):
        return pipe_escapes
    return _edits_outside_code(outline)


def _suspects(outline: Outline) -> Iterator[re.Match[str]]:
    for match in _SUSPECT.finditer(outline.text):
        if not match["escape"]:
            yield match


def _escape(outline: Outline, suspect: re.Match[str]) -> Edit:
    """Return the insertion that makes a suspect character plain text."""
    start, end = suspect.span()
    if outline.formula_around(start):
        # LaTeX ignores a space, whereas it would read a backslash as a command.
        return Edit(end, end, " ")
    if suspect["link"]:
        return Edit(end, end, "\\")
    return Edit(start, start, "\\")


def _pipe_escapes(outline: Outline) -> list[Edit]:
    """Return edits that escape the pipes inside the cells of each table row whose code holds something suspect.

    Other renderers split a cell at a pipe in code. That ends the code span, and could turn a tag in it into HTML.
    """
    text = outline.text
    cells_with_pipes = [line for line in outline.lines if line.block.is_cell and "|" in text[line.start : line.end]]
    if not cells_with_pipes:
        return []

    # Code outside any table adds None here. It counts too, since it may be read as prose once a table falls apart.
    suspect_rows: set[int | None] = set()
    for suspect in _suspects(outline):
        line = outline.line_at(suspect.start())
        if line and outline.is_code(suspect.start()):
            suspect_rows.add(line.block.row_start)
    if not suspect_rows:
        return []

    edits = []
    for cell in cells_with_pipes:
        # Headers are always mended, because with a split header there is no table at all.
        if cell.block.in_header or cell.block.row_start in suspect_rows:
            for pipe in PIPE.finditer(text, cell.start, cell.end):
                edits.append(Edit(pipe.start(), pipe.start(), "\\"))
    return edits


def _edits_outside_code(outline: Outline) -> list[Edit]:
    """Return an edit for each suspect that a renderer could act on."""
    edits = []
    last_tag_ends: dict[Block, int] = {}  # Each block is searched for its last `>` only once.
    for suspect in _suspects(outline):
        position = suspect.start()
        line = outline.line_at(position)
        if line is None or _opens_html_block(suspect, line):
            # What is in no block is a link definition, or is nested too deep for our parser.
            edits.append(_escape(outline, suspect))
        elif _is_harmless(outline, position, line):
            continue
        elif suspect["image"]:
            if edit := _disarm_image(outline, suspect):
                edits.append(edit)
        elif suspect["html"]:
            # With no `>` later in its block, as in `if x<y then`, this is no tag.
            block = line.block
            if block not in last_tag_ends:
                last_tag_ends[block] = outline.text.rfind(">", block.start, block.end)
            if position < last_tag_ends[block]:
                edits.append(_escape(outline, suspect))
        else:
            edits.append(_escape(outline, suspect))
    return edits


def _opens_html_block(suspect: re.Match[str], line: BlockLine) -> bool:
    """Return whether a tag starts its line. Such a tag needs no `>`, and is HTML even in the middle of a code span."""
    position = suspect.start()
    if not suspect["html"] or position != line.start or line.block.is_code:
        return False
    if line.block.is_cell:
        return position == line.block.row_start
    return True


def _is_harmless(outline: Outline, position: int, line: BlockLine) -> bool:
    # The parser puts no link definition into a block, so `]:` in a block is plain text.
    if outline.text.startswith("]:", position):
        return True
    if line.block.is_cell and LINE_BREAK_TAG.match(outline.text, position):
        return True
    return outline.is_code(position)


def _disarm_image(outline: Outline, suspect: re.Match[str]) -> Edit | None:
    """Return the edit that turns an image into a link, or None for what is no image, such as `vec![1]`."""
    position = suspect.start()
    image = _SIMPLE_IMAGE.match(outline.text, position)
    if image is None:
        # It is hard to tell whether this is an image, and an escape is right either way.
        return _escape(outline, suspect)

    names = [name for name in image.group("label", "reference") if name]
    has_address = image["web_address"] or any(outline.defines_link(name) for name in names)
    if not has_address:
        return None

    # Deleting one `!` of `!![a]` would leave an image, and deleting one from a formula would change its meaning.
    if outline.text.endswith("!", 0, position) or outline.formula_around(position):
        return _escape(outline, suspect)

    # A link with an empty label would be invisible.
    link_opening = "[" if image["label"].strip() else "[image"
    return Edit(position, position + len("!["), link_opening)
