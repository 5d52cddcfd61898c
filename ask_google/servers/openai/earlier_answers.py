"""Removes what we added to an earlier answer before the model sees it again, or the model would imitate it."""

import re
from typing import NamedTuple

from ask_google.citations.audit import MODEL_NUMBERS_WARNING
from ask_google.markdown.outline import Outline

# This matches the warnings that open an answer, each a paragraph such as "> Warning: No sources.".
_OPENING_WARNINGS = re.compile(r"(?:> Warning: .*\n\n)*")
# This matches a citation marker such as "[1]" or "[2,14]", with the spaces that kept it from joining its neighbours.
_MARKER = re.compile(
    r"""
    (?: (?<=[\]\\*_~]) [ ] )?                           # A space that follows Markdown syntax.
    \\? \[                                              # The brackets may be escaped.
    (?P<numbers> [1-9]\d{0,3} (?: ,[1-9]\d{0,3} )* )
    \\? \]
    (?: [ ] (?=[(\[]) )?                                # A space that kept the marker from becoming a link.
    """,
    re.VERBOSE,
)


class _SplitText(NamedTuple):
    """A text whose closing list has been taken off."""

    text: str
    item_count: int


def without_citations(content: str) -> str:
    """Remove our warnings, markers, sources and search queries. Whatever may be the model's own text stays."""
    text = _OPENING_WARNINGS.sub("", content, count=1)
    warnings = content[: len(content) - len(text)]
    text = _split_off_list(text.rstrip(), "Search queries performed", bullet="- ").text
    if "> Warning: No sources" in warnings:
        return text

    text, source_count = _split_off_list(text, "Sources", bullet="{number}. ")
    model_numbers = _numbers_written_by_model(warnings)
    # A long list ends with "and 3 more", and then any marker may be one of those that it leaves out.
    is_list_shortened = model_numbers.endswith(" more")
    if source_count == 0 or is_list_shortened:
        return text
    return _without_markers(text, source_count, model_numbers).rstrip()


def _numbers_written_by_model(warnings: str) -> str:
    """Return the list of bracketed numbers that a warning says are not citations, such as "[7] [3,4]"."""
    _, _, after_label = warnings.partition(MODEL_NUMBERS_WARNING)
    numbers, _, _ = after_label.partition("\n")
    return numbers


def _without_markers(text: str, source_count: int, model_numbers: str) -> str:
    outline = Outline(text)

    def remove_if_ours(marker: re.Match[str]) -> str:
        numbers = marker["numbers"]
        names_only_sources = all(int(number) <= source_count for number in numbers.split(","))
        is_written_by_model = f"[{numbers}]" in model_numbers
        if names_only_sources and not is_written_by_model and not outline.is_literal(marker.start("numbers")):
            return ""
        return marker[0]

    return _MARKER.sub(remove_if_ours, text)


def _split_off_list(text: str, heading: str, *, bullet: str) -> _SplitText:
    """Take off the last section if it has this heading, and nothing under it but lines with this bullet."""
    before, heading_line, section = text.rpartition(f"\n\n## {heading}\n")
    lines = section.split("\n")
    is_list = all(line.startswith(bullet.format(number=number)) for number, line in enumerate(lines, 1))
    if heading_line and is_list:
        return _SplitText(before, len(lines))
    return _SplitText(text, 0)
