"""Finds the text that each support really refers to."""

from collections.abc import Sequence

from ask_google.engines.protocol import Support
from ask_google.safety.scrubbing import mend_surrogates


def locate(text: str, supports: Sequence[Support]) -> list[tuple[int, int] | None]:
    """Each support's span in characters; None where its text is not in the answer."""
    data = text.encode()
    spans = [_byte_span(data, support) for support in supports]
    characters, byte_count, character_count = {}, 0, 0
    for offset in sorted({offset for span in spans if span for offset in span}):
        character_count += len(data[byte_count:offset].decode())
        characters[offset], byte_count = character_count, offset
    return [span and (characters[span[0]], characters[span[1]]) for span in spans]


def _byte_span(data: bytes, support: Support) -> tuple[int, int] | None:
    """The occurrence nearest to the claimed offset, which is that offset whenever it is right."""
    wanted = mend_surrogates(support.text).encode()
    if not wanted.strip():
        return None
    claimed = max(support.start, 0)
    if data.startswith(wanted, claimed):
        return claimed, claimed + len(wanted)
    found = [at for at in (data.find(wanted, claimed), data.rfind(wanted, 0, claimed + len(wanted))) if at >= 0]
    if not found:
        return None
    start = min(found, key=lambda at: abs(at - claimed))
    return start, start + len(wanted)
