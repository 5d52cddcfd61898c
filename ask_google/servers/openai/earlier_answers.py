"""An earlier answer of ours as the model should see it again, or it would imitate what we added."""

import re

from ask_google.citations.audit import OWN_NUMBERS_WARNING
from ask_google.markdown.outline import Outline

# With the spaces that keep a marker from joining its neighbours.
_MARKER = re.compile(r"(?:(?<=[\]\\*_~]) )?\\?\[([1-9]\d{0,3}(?:,[1-9]\d{0,3})*)\\?\](?: (?=[(\[]))?")


def without_citations(content: str) -> str:
    """Takes out our warnings, markers, sources and queries. Where it is unsure, the text stays."""
    warnings = re.match(r"(?:> Warning: .*\n\n)*", content)
    assert warnings is not None
    text, _ = _without_section(content[warnings.end() :].rstrip(), "Search queries performed", "- ")
    if "> Warning: No sources" in warnings[0]:
        return text
    text, source_count = _without_section(text, "Sources", "{}. ")
    # The answer itself says which bracketed numbers are the model's.
    theirs = warnings[0].partition(OWN_NUMBERS_WARNING)[2].partition("\n")[0]
    if not source_count or theirs.endswith(" more"):
        return text
    outline = Outline(text)

    def kept(match: re.Match[str]) -> str:
        is_ours = max(map(int, match[1].split(","))) <= source_count and f"[{match[1]}]" not in theirs
        return "" if is_ours and not outline.is_literal(match.start(1)) else match[0]

    return _MARKER.sub(kept, text).rstrip()


def _without_section(text: str, heading: str, bullet: str) -> tuple[str, int]:
    """The text before a closing list of ours, and the length of that list."""
    before, found, section = text.rpartition(f"\n\n## {heading}\n")
    lines = section.split("\n")
    if found and all(line.startswith(bullet.format(number)) for number, line in enumerate(lines, 1)):
        return before, len(lines)
    return text, 0
