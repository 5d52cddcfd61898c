"""Reads and checks images and PDFs, which are sent inline as they are."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ask_google.errors import InputError
from ask_google.models import Attachment

MAX_ATTACHMENT_BYTES = 20 * 1024 * 1024
# The types that Gemini takes, by their first bytes. A name proves nothing, and a wrong type is a 400.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    "image/heic": rb"(?s)....ftyphe[iv][cxms]",
    "image/heif": rb"(?s)....ftypm[is]f1",
    "image/avif": rb"(?s)....ftypavi[fs]",
    "image/bmp": rb"(?s)BM....\0\0\0\0",
    "image/tiff": rb"II[*+]\0|MM\0[*+]",
    "application/pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-\d",  # A web server may have put a BOM or blank lines first.
}
_OTHER_IMAGES = {
    "ICO": rb"\0\0\x01\0[^\0]\0",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "Photoshop": rb"8BPS\0",
}
SIGNATURE_BYTES = 1024  # PDF readers look this far for the header.


def attachment_type(first_bytes: bytes) -> str | None:
    """Return the MIME type of a file that Gemini takes as an attachment, or None for any other file."""
    for mime_type, signature in _SIGNATURES.items():
        if re.match(signature, first_bytes):
            return mime_type
    return None


def refuse_other_image(first_bytes: bytes, name: str) -> None:
    """Raise InputError if the file is an image of a type that Gemini does not take."""
    for kind, signature in _OTHER_IMAGES.items():
        if re.match(signature, first_bytes):
            raise InputError(
                f"{name} is an image of a type that Gemini does not take ({kind}).", "Save it as PNG or JPEG."
            )


def too_many_bytes() -> InputError:
    return InputError("The images and PDFs are larger than 20 MB in all.", "Send fewer, or smaller ones.")


def read_attachments(
    files: Iterable[Attachment | Path | str], clean_name: Callable[[str], str]
) -> tuple[Attachment, ...]:
    """Return the files as attachments with their types. Raise InputError for a wrong type, or for too many bytes."""
    attachments = []
    bytes_left = MAX_ATTACHMENT_BYTES
    for file in files:
        # One byte more than fits is enough to show that a file is too large.
        attachment = file if isinstance(file, Attachment) else _read(Path(file), bytes_left + 1)
        # The folders above a file tell Google about the user, and nothing about the question.
        name = clean_name(Path(attachment.name).name)
        bytes_left -= len(attachment.data)
        if bytes_left < 0:
            raise too_many_bytes()
        mime_type = attachment_type(attachment.data)
        if not mime_type:
            refuse_other_image(attachment.data, name)
            raise InputError(
                f"{name} is not a PDF, or a PNG, JPEG, GIF, WebP, HEIF, AVIF, BMP or TIFF image.",
                "Pass text as context.",
            )
        attachments.append(Attachment(name, attachment.data, mime_type))
    return tuple(attachments)


def _read(path: Path, max_bytes: int) -> Attachment:
    try:
        with path.open("rb") as file:
            return Attachment(path.name, file.read(max_bytes))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error
