"""Rewrites any legal server-sent event stream into the one form that google-genai reads: `data: ` and blank lines."""

import re
from collections.abc import AsyncIterable, AsyncIterator

# Matches a line that carries no data. Unknown lines stay, because Google sends an error in mid-stream as bare JSON.
_LINE_WITHOUT_DATA = re.compile(
    rb"^(?:\xef\xbb\xbf)?"  # a byte order mark
    rb"(?::.*"  # a comment
    rb"|(?:event|id|retry)(?::.*)?"  # another field
    rb"|data(?::[ \t]*)?)\n",  # an empty data field
    re.MULTILINE,
)
# Matches `data:` with or without its space, and any byte order mark before it.
_DATA_FIELD = re.compile(rb"^(?:\xef\xbb\xbf)?data: ?", re.MULTILINE)
_SEVERAL_BLANK_LINES = re.compile(rb"\n\n\n+")


async def normalized_events(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Yield the stream's lines as soon as each is whole, with LF for a line end and without those that hold no data."""
    unfinished_line = bytearray()
    follows_return = False
    async for chunk in chunks:
        if not chunk:
            continue
        # A CR ends its line at once, so that the event does not wait for an LF that may never come.
        # If that LF does come, at the start of the next chunk, it is dropped.
        text = chunk.removeprefix(b"\n") if follows_return else chunk
        follows_return = chunk.endswith(b"\r")

        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines, line_end, rest = text.rpartition(b"\n")
        if line_end:
            yield _normalized(b"".join((unfinished_line, lines, line_end)))
            unfinished_line.clear()
        unfinished_line += rest
    if unfinished_line:
        yield _normalized(bytes(unfinished_line) + b"\n")


def _normalized(lines: bytes) -> bytes:
    lines = _LINE_WITHOUT_DATA.sub(b"", lines)
    lines = _DATA_FIELD.sub(b"data: ", lines)
    return _SEVERAL_BLANK_LINES.sub(b"\n\n", lines)
