"""Turns the bytes of one input into text, or says why they are not text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import webencodings

from ask_google.cli.console import counted, note
from ask_google.errors import InputError
from ask_google.system.encodings import encoding_named

_UNREADABLE = "\ufffd"
# A log that was cut mid-character, or that quotes a few raw bytes, is still in its encoding.
_STRAY_BYTES = 3
_CHARS_PER_STRAY_BYTE = 10_000


@dataclass(frozen=True)
class Decoder:
    encoding: str | None = None  # as given with --encoding; a BOM overrides it
    remedy: str = "Name its code page, such as --encoding windows-1252 or shift_jis; --encoding utf-8 sends it as is."

    def __post_init__(self) -> None:
        if self.encoding:
            encoding_named(self.encoding)

    def pieces(self, chunks: Iterable[bytes], name: str) -> Iterator[str]:
        unreadable = size = 0

        def watched() -> Iterator[bytes]:
            nonlocal unreadable
            for chunk in chunks:
                unreadable -= chunk.count(_UNREADABLE.encode())  # these were written so
                yield chunk

        pieces, encoding = webencodings.iter_decode(watched(), encoding_named(self.encoding or "utf-8"))
        for piece in pieces:
            if "\0" in piece:
                raise InputError(
                    f"{name} is binary, or is UTF-16 without a BOM.",
                    "Give a question, with an image, a PDF or text such as `tail -n 200` of a log. "
                    "For UTF-16, pass --encoding utf-16le.",
                )
            unreadable += piece.count(_UNREADABLE)
            size += len(piece)
            yield piece
        label = encoding.name.upper()
        is_insisted_on = self.encoding and label == "UTF-8"
        if unreadable > max(_STRAY_BYTES, size // _CHARS_PER_STRAY_BYTE) and not is_insisted_on:
            raise InputError(f"{name} is not {label} text.", self.remedy)
        if unreadable > 0:
            stray = f"{name} has {counted(unreadable, 'character')} that {label} cannot read, sent as �."
            note(stray if is_insisted_on else f"{stray} If it has another code page, name that with --encoding.")
