"""Turns the bytes of one input into text, or says why they are not text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import webencodings

from ask_google.cli.console import counted, note
from ask_google.errors import InputError
from ask_google.system.encodings import encoding_named

# A decoder puts this character in place of bytes that it cannot read.
_REPLACEMENT = "\ufffd"
# A log that was cut mid-character, or that quotes a few raw bytes, is still in its encoding.
_STRAY_BYTES = 3
_CHARS_PER_STRAY_BYTE = 10_000


@dataclass(frozen=True)
class Decoder:
    """Decodes input as UTF-8, or in the `encoding` that --encoding named. A byte order mark overrides both.

    `remedy` is the hint for input that turns out to be in another encoding.
    """

    encoding: str | None = None
    remedy: str = "Name its code page, such as --encoding windows-1252 or shift_jis; --encoding utf-8 sends it as is."

    def __post_init__(self) -> None:
        # An unknown name is refused now, rather than after a wait for input.
        if self.encoding:
            encoding_named(self.encoding)

    def pieces(self, chunks: Iterable[bytes], name: str) -> Iterator[str]:
        """Yield the text as it arrives. `name` is what an error or a notice calls the input."""
        replacements_in_input = 0
        replacements_in_text = 0
        text_length = 0

        def counted_chunks() -> Iterator[bytes]:
            nonlocal replacements_in_input
            for chunk in chunks:
                replacements_in_input += chunk.count(_REPLACEMENT.encode())
                yield chunk

        pieces, encoding = webencodings.iter_decode(counted_chunks(), encoding_named(self.encoding or "utf-8"))
        for piece in pieces:
            if "\0" in piece:
                raise _binary_input(name)
            replacements_in_text += piece.count(_REPLACEMENT)
            text_length += len(piece)
            yield piece

        # Text that was garbled before it came here says nothing about its encoding.
        unreadable = replacements_in_text - replacements_in_input
        if unreadable > 0:
            self._report_unreadable(name, encoding.name.upper(), unreadable, text_length)

    def _report_unreadable(self, name: str, encoding: str, unreadable: int, text_length: int) -> None:
        """Print a notice if a few characters could not be read, and raise InputError if many could not."""
        notice = f"{name} has {counted(unreadable, 'character')} that {encoding} cannot read, sent as �."
        user_chose_utf8 = bool(self.encoding) and encoding == "UTF-8"
        tolerated = max(_STRAY_BYTES, text_length // _CHARS_PER_STRAY_BYTE)
        if user_chose_utf8:
            note(notice)
        elif unreadable <= tolerated:
            note(f"{notice} If it has another code page, name that with --encoding.")
        else:
            raise InputError(f"{name} is not {encoding} text.", self.remedy)


def _binary_input(name: str) -> InputError:
    return InputError(
        f"{name} is binary, or is UTF-16 without a BOM.",
        "Give a question, with an image, a PDF or text such as `tail -n 200` of a log. "
        "For UTF-16, pass --encoding utf-16le.",
    )
