"""Tags our citation markers, so that after parsing they can be told from a `[3]` that the model wrote."""

import re
from dataclasses import replace

from ask_google.models import CitedAnswer, with_markers

# This character goes right after a marker's opening bracket, where it changes no Markdown. No text can fake it, since
# scrubbing removes control characters and no entity decodes to this one.
MARKER_TAG = "\x01"
TAGGED_MARKER = re.compile(rf"\[{MARKER_TAG}(?P<numbers>\d+(?:,\d+)*)\]")

# This matches a tagged marker that was written as `\[1\]`.
_ESCAPED_MARKER = re.compile(rf"\\(?P<opening>\[{MARKER_TAG}[\d,]+)\\\]")
# This matches `[1]`, `[1,2]`, and all of `\[1\]` but its first backslash.
_BRACKETED_NUMBERS = re.compile(r"\[\d+(?:,\d+)*\\?\]")
# A marker may bring along spaces, line breaks, quote marks and backslashes.
_MARKER_PADDING = re.compile(r"[\s>\\]+")


def tagged_answer(answer: CitedAnswer) -> str:
    """Return an answer's text with its markers inserted and tagged."""
    markers = [replace(marker, text=_tagged(marker.text)) for marker in answer.markers]
    return with_markers(answer.text, markers)


def tagged_by_comparing(cited: str, uncited: str) -> str:
    """Return `cited` with a tag in each bracketed number that `uncited`, the same text without markers, lacks.

    The two texts are walked backwards from their ends, so `cited` may start with a heading that `uncited` has not.
    """
    original = _without_padding(uncited)
    # These are the ends of the parts of the two texts that are still to be compared.
    original_end = len(original)
    cited_end = len(cited)

    reversed_parts = []
    for match in reversed(list(_BRACKETED_NUMBERS.finditer(cited))):
        text_after = cited[match.end() : cited_end]
        reversed_parts.append(text_after)
        original_end -= len(_without_padding(text_after))

        label = _without_padding(match[0])
        is_in_heading = original_end <= 0
        is_in_original = original.endswith(label, 0, original_end)
        if is_in_heading or is_in_original:
            reversed_parts.append(match[0])
            original_end -= len(label)
        else:
            reversed_parts.append(_tagged(match[0]))
        cited_end = match.start()

    reversed_parts.append(cited[:cited_end])
    return "".join(reversed(reversed_parts))


def with_unescaped_markers(tagged: str) -> str:
    """Remove the backslashes from escaped markers. A terminal follows no link definition, so it needs none."""
    return _ESCAPED_MARKER.sub(r"\g<opening>]", tagged)


def _tagged(marker: str) -> str:
    return marker.replace("[", f"[{MARKER_TAG}")


def _without_padding(text: str) -> str:
    return _MARKER_PADDING.sub("", text)
