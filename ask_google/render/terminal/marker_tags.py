"""Tags our citation markers, so that after parsing they can be told from a `[3]` that the model wrote."""

import re
from dataclasses import replace

from ask_google.models import CitedAnswer, with_markers

# Scrubbed text has no control character, and no entity decodes to this one. Inside the bracket it changes no Markdown.
MARKER_TAG = "\x01"
TAGGED_MARKER = re.compile(rf"\[{MARKER_TAG}(\d+(?:,\d+)*)\]")

_ESCAPED_MARKER = re.compile(rf"\\(\[{MARKER_TAG}[\d,]+)\\\]")
_NUMBERS = re.compile(r"\[\d+(?:,\d+)*\\?\]")
_SPACING = re.compile(r"[\s>\\]+")  # what a marker may bring along


def tagged_answer(answer: CitedAnswer) -> str:
    markers = [replace(marker, text=marker.text.replace("[", f"[{MARKER_TAG}")) for marker in answer.markers]
    return with_markers(answer.text, markers)


def with_unescaped_markers(tagged: str) -> str:
    """A terminal follows no link definition, so a marker needs no backslashes there."""
    return _ESCAPED_MARKER.sub(r"\1]", tagged)


def tagged_by_comparing(cited: str, uncited: str) -> str:
    """Tag the markers that `uncited` lacks. The texts are compared from their ends, so `cited` may have a heading."""
    bare = _SPACING.sub("", uncited)
    left, end = len(bare), len(cited)
    parts = []
    for match in reversed(list(_NUMBERS.finditer(cited))):
        between, label = cited[match.end() : end], _SPACING.sub("", match[0])
        left -= len(_SPACING.sub("", between))
        is_ours = left > 0 and not bare.endswith(label, 0, left)
        left -= 0 if is_ours else len(label)
        parts += [between, f"[{MARKER_TAG}{match[0][1:]}" if is_ours else match[0]]
        end = match.start()
    return cited[:end] + "".join(reversed(parts))
