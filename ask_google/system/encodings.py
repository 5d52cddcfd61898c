"""The encodings that --encoding can name."""

import codecs
import re
from contextlib import suppress

import webencodings

from ask_google.errors import InputError

_CODE_PAGE = re.compile(r"(?:cp|ibm|windows)?-?(\d+)", re.ASCII | re.IGNORECASE)


def encoding_named(name: str) -> webencodings.Encoding:
    """By its name on the web, or by the number of a Windows code page, which is what `chcp` prints."""
    if encoding := webencodings.lookup(name):
        return encoding
    if code_page := _CODE_PAGE.fullmatch(name):
        with suppress(LookupError):
            codec = codecs.lookup(f"cp{code_page[1]}")
            return webencodings.Encoding(codec.name, codec)
    raise InputError(
        f"--encoding cannot be {name!r}.", "Use a name such as windows-1252, or a code page such as cp850."
    )
