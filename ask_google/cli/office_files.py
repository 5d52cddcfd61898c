"""Recognises Office documents, which Gemini does not read, so that the error can say what to do instead."""

import re
from pathlib import PurePath

from ask_google.errors import InputError

_WORKBOOK_SUFFIXES = {".xls", ".xlsb", ".xlsm", ".xlsx", ".ods"}
_OFFICE_SUFFIXES = {".doc", ".docm", ".docx", ".odt", ".ppt", ".pptm", ".pptx", ".odp", *_WORKBOOK_SUFFIXES}
# Today's documents are ZIP archives, and older or encrypted ones are OLE compound files.
_CONTAINER_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Matches what Microsoft's formats and OpenDocument put first in the archive. A pipe has no suffix to go by.
_FIRST_ENTRY = re.compile(rb"\[Content_Types\]\.xml|application/vnd\.oasis\.opendocument")


def refuse_office_file(first_bytes: bytes, name: str) -> None:
    """Raise InputError if the file is a document, a presentation or a workbook."""
    if not first_bytes.startswith(_CONTAINER_SIGNATURES):
        return
    suffix = PurePath(name).suffix.lower()
    if suffix not in _OFFICE_SUFFIXES and not _FIRST_ENTRY.search(first_bytes):
        return
    hint = "Save it as PDF."
    if suffix in _WORKBOOK_SUFFIXES:
        hint += " To ask a question for each of its rows, give it to `ask --batch`, as .xlsx or CSV."
    raise InputError(f"{name} is an Office file, and those are not read.", hint)
