"""Images and PDFs, which are sent inline as they are."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ask_google.errors import InputError
from ask_google.models import Attachment

MAX_ATTACHMENT_BYTES = 20 << 20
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
    "application/pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-\d",  # a web server may have put these before it
}
_OTHER_IMAGES = {
    "ICO": rb"\0\0\x01\0[^\0]\0",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "Photoshop": rb"8BPS\0",
}
SIGNATURE_BYTES = 1024  # PDF readers look this far for the header


def attachment_type(first_bytes: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, first_bytes)), None)


def refuse_other_image(first_bytes: bytes, name: str) -> None:
    if kind := next((kind for kind, signature in _OTHER_IMAGES.items() if re.match(signature, first_bytes)), None):
        raise InputError(f"{name} is an image of a type that Gemini does not take ({kind}).", "Save it as PNG or JPEG.")


def too_many_bytes() -> InputError:
    return InputError("The images and PDFs are larger than 20 MB in all.", "Send fewer, or smaller ones.")


def read_attachments(
    files: Iterable[Attachment | Path | str], clean_name: Callable[[str], str]
) -> tuple[Attachment, ...]:
    attachments, room = [], MAX_ATTACHMENT_BYTES
    for file in files:
        each = file if isinstance(file, Attachment) else Path(file)
        data = each.data if isinstance(each, Attachment) else _read(each, room + 1)
        # The folders above a file tell Google about the user, and nothing about the question.
        name = clean_name(Path(each.name).name)
        if (room := room - len(data)) < 0:
            raise too_many_bytes()
        if not (mime_type := attachment_type(data)):
            refuse_other_image(data, name)
            raise InputError(
                f"{name} is not a PDF, or a PNG, JPEG, GIF, WebP, HEIF, AVIF, BMP or TIFF image.",
                "Pass text as context.",
            )
        attachments.append(Attachment(name, data, mime_type))
    return tuple(attachments)


def _read(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most_bytes)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error
