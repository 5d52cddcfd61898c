"""Reads a request's body within two limits: a small one for its text, and a large one for its images and files."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

# A front end sends every image of the chat again with each message.
MAX_BODY_BYTES = 100 * 1024 * 1024
MAX_TEXT_BYTES = 1024 * 1024
# This matches a key whose value is a file's data, up to the value's opening quote, as in `"url": "`. Inside a JSON
# string these quotes would be escaped, so no message's text can match.
_FILE_DATA_KEY = re.compile(rb'"(?:url|file_data|data)"\s*:\s*"')


async def read_body(request: Request) -> bytearray:
    """Return the body, or raise HTTPException as soon as it is known to be too large."""
    _refuse_if_too_large(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            _refuse_if_too_large(len(body))
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut off.") from None
    if _has_too_much_text(body):
        raise HTTPException(413, "The request has more than 1 MB beside its images and files.")
    return body


def _refuse_if_too_large(body_bytes: int) -> None:
    if body_bytes > MAX_BODY_BYTES:
        raise HTTPException(413, "The request is larger than 100 MB. Start a new chat, or send smaller images.")


def _has_too_much_text(body: bytearray) -> bool:
    """Return whether the body, without the data of its files, is over the limit for text.

    This is measured before parsing, because many small messages take far more memory than one image of their size.
    """
    bytes_left = MAX_TEXT_BYTES
    text_start = 0
    # Each turn counts the text up to the next file's data, and then steps over that data.
    while key := _FILE_DATA_KEY.search(body, text_start, text_start + bytes_left):
        data_start = key.end()
        data_end = body.find(b'"', data_start)
        if data_end == -1:
            break
        bytes_left -= data_start - text_start
        text_start = data_end
    return len(body) - text_start > bytes_left
