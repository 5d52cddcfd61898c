"""Keeps text from users and the web as text, and keys out of it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ask_google.safety.edits import Edit, edited

WRAPPER_TAG = "untrusted"
REDACTED = "[redacted]"
URL = re.compile(r"https?://[^\s<>\"`|]*[^\s<>\"`|.,;:!?'*_~\]]", re.IGNORECASE)
_SHORTEST_SECRET = 8  # anything shorter would match ordinary words
_LONG_USER_NAME = 32

_CONTROL = re.compile(
    # The lookahead lets the engine skip ordinary text at the speed of one character class.
    r"(?=[^ -~\n\t])(?:"
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # CSI
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)"  # OSC and its kin
    r"|\x1b[()][0-B]"  # character sets, as `tput sgr0` writes them
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
    r"|[\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff]"  # invisible, or reorders what follows
    # Tag characters hide whole sentences. Their one honest use is a regional flag.
    r"|(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]+"
    r"|(?<=\U0001f3f4)[\U000e0000-\U000e007f]{8,}"
    r")"
)
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")
_LONE_RETURN = re.compile(r"\r(?!\n)")
# What could pad the tag unseen: anything but letters and visible ASCII, and the blank letters of Hangul.
_PADDING = r"(?:[^!-.0-~\w]|[\u115f\u1160\u3164\uffa0])*+"
_WRAPPER = re.compile(rf"<(?={_PADDING}{_PADDING.join(WRAPPER_TAG)})", re.IGNORECASE)


def fix_surrogates(text: str) -> str:
    """Join surrogate pairs, and replace lone halves, which no encoder accepts."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def strip_controls(text: str) -> str:
    return _CONTROL.sub("", _LONE_RETURN.sub("\n", fix_surrogates(text)))


def tidy(typed: str) -> str:
    return strip_controls(typed).replace("\xa0", " ").strip()


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def web_url(url: str) -> str | None:
    """An http(s) URL with everything escaped that could end a link; None for any other."""
    url = quote(fix_surrogates(url.strip()), safe="%/:?#@!$&'*+,;=~()[]")
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return url if parts.scheme in ("http", "https") and parts.hostname else None


def _any_of(secrets: Iterable[str]) -> str:
    forms = {form for secret in secrets if secret for form in (secret, quote(secret, "", errors="replace"))}
    return "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))


def _in_userinfo(passwords: str) -> str:
    """Matches the password alone. A lookbehind has one width, so each length of user name needs its own."""
    users = [rf"//[^\s/:]{{{length}}}" for length in range(_LONG_USER_NAME)] + [rf"[^\s/:]{{{_LONG_USER_NAME}}}"]
    after_user = "|".join(f"(?<={user}:)" for user in users)
    return f"(?<=:)(?=(?:{passwords})@)(?:{after_user})(?:{passwords})(?=@)"


class Scrubber:
    def __init__(self, secrets: Iterable[str] = (), url_passwords: Iterable[str] = ()) -> None:
        """A URL's password may be an ordinary word, so it is a secret only in `//user:password@`."""
        keys = _any_of(secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)
        passwords = _any_of(form for password in url_passwords for form in (password, unquote(password)))
        self.secrets = re.compile("|".join(filter(None, [passwords and _in_userinfo(passwords), keys])) or r"\A(?!)")

    def text(self, text: str) -> str:
        return self.text_keeping(fix_surrogates(text), [])[0]

    def without_keys(self, text: str) -> str:
        """For a user's own data, whose controls and tags have to stay."""
        return self.secrets.sub(REDACTED, fix_surrogates(text))

    def text_keeping(self, text: str, positions: Sequence[int]) -> tuple[str, Sequence[int]]:
        """Scrub text that has no surrogates, and move each position along with its character."""
        # Controls go first: removing one can bring the halves of a key or a tag together.
        steps = ((_LONE_RETURN, "\n"), (_CONTROL, ""), (self.secrets, REDACTED), (_WRAPPER, "‹"))
        for pattern, replacement in steps:
            if not positions:
                text = pattern.sub(replacement, text)
            elif pattern.search(text):
                edits = [Edit(*match.span(), replacement) for match in pattern.finditer(text)]
                text, positions = edited(text, edits, positions)
        return text, positions

    def line(self, text: str, limit: int = 1000) -> str:
        # Scrubbing comes before shortening, or half a key could remain.
        return shorten(" ".join(self.text(text).split()), limit)

    def url(self, url: str) -> str | None:
        return web_url(self.text(url))

    def json(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self.json(item) for key, item in value.items()}
        return [self.json(item) for item in value] if isinstance(value, list) else value


def first_few(items: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    return separator.join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
