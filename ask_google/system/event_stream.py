"""Rewrites any legal server-sent event stream into the one form that google-genai reads: `data: ` and blank lines."""

import re
from collections.abc import AsyncIterable, AsyncIterator

# Other lines pass, because Google sends an error in mid-stream as bare JSON.
_NO_DATA = re.compile(rb"^(?:\xef\xbb\xbf)?(?::.*|(?:event|id|retry)(?::.*)?|data(?::[ \t]*)?)\n", re.MULTILINE)
_DATA_FIELD = re.compile(rb"^(?:\xef\xbb\xbf)?data: ?", re.MULTILINE)
_BLANK_LINES = re.compile(rb"\n\n\n+")


async def only_data(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    unfinished, after_return = bytearray(), False
    async for chunk in chunks:
        # A CR ends its line at once, so that the event does not wait for an LF that may never come.
        text = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r") if chunk else after_return
        lines, line_end, rest = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rpartition(b"\n")
        if line_end:
            yield _normalized(b"".join((unfinished, lines, line_end)))
            unfinished.clear()
        unfinished += rest
    if unfinished:
        yield _normalized(b"".join((unfinished, b"\n")))


def _normalized(lines: bytes) -> bytes:
    return _BLANK_LINES.sub(b"\n\n", _DATA_FIELD.sub(b"data: ", _NO_DATA.sub(b"", lines)))
