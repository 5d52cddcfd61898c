"""Escapes the links that a model wrote to anything but a web page, so that they render as text."""

import re
from collections.abc import Sequence

from ask_google.citations.outline import Outline
from ask_google.safety.edits import Edit, edited

# Each match ends where a backslash would turn the link into text.
_OTHER_LINK = re.compile(
    r"(?P<escape>\\[\\<\]])"
    r"|\](?=[(:](?!\s*<?https?://))"
    r"|(?=<(?!https?://)(?:[a-z][a-z0-9+.-]{1,31}:[^\s<>]*|[^\s<>@]+@[^\s<>]+)>)"
    r"""|(?=<a\s[^<>]*?href=["']?(?!https?:)[a-z]+:)""",
    re.IGNORECASE,
)


def with_only_web_links(outline: Outline, positions: Sequence[int]) -> tuple[Outline, Sequence[int]]:
    """The outline of the escaped text, and each position moved along with its character."""
    text = outline.text
    # An escape can turn what was code into prose. If that uncovers a link, code is spared no longer.
    for spares_code in (True, False):
        spots = [link.end() for link in _OTHER_LINK.finditer(text) if not link["escape"]]
        live = [at for at in spots if _is_live(outline, at)]
        if not live:
            break
        spots = live if spares_code else spots
        text, positions = edited(text, [Edit(at, at, "\\") for at in spots], positions)
        outline = Outline(text)
    return outline, positions


def _is_live(outline: Outline, position: int) -> bool:
    if outline.text[position] == ":":  # a link definition is in no line; elsewhere `]:` is plain text
        return outline.line_at(position) is None
    return not outline.is_code(position)
