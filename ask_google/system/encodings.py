"""The encodings that --encoding can name."""

import codecs
import re
from contextlib import suppress

import webencodings

from ask_google.errors import InputError

# Matches `850`, `cp850`, `IBM850` or `windows-850`.
_CODE_PAGE = re.compile(r"(?:cp|ibm|windows)?-?(?P<number>\d+)", re.ASCII | re.IGNORECASE)


def encoding_named(name: str) -> webencodings.Encoding:
    """Return the encoding that has this name on the web, or this number as a Windows code page, as `chcp` prints it."""
    if encoding := webencodings.lookup(name):
        return encoding
    if code_page := _CODE_PAGE.fullmatch(name):
        with suppress(LookupError):
            codec = codecs.lookup(f"cp{code_page['number']}")
            return webencodings.Encoding(codec.name, codec)
    raise InputError(
        f"--encoding cannot be {name!r}.", "Use a name such as windows-1252, or a code page such as cp850."
    )
