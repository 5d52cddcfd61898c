"""Keeps text from users and the web from acting as anything but text, and keeps the user's keys out of it.

Start with `Scrubber`. The functions above it need no keys, and some only shape text for a message.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ask_google.safety.edits import Edit, apply_edits

# An agent gets text from the web inside this tag, so the text itself must not be able to close it.
WRAPPER_TAG = "untrusted"
REDACTED = "[redacted]"
# Matches an http or https URL in prose, without the punctuation that follows it.
URL = re.compile(r"https?://[^\s<>\"`|]*[^\s<>\"`|.,;:!?'*_~\]]", re.IGNORECASE)

_SHORTEST_SECRET = 8  # Anything shorter would match ordinary words.
_LONG_USER_NAME = 32  # In a URL, a user name of this length or more is not checked for the `//` before it.
_MATCHES_NOTHING = r"\A(?!)"

# Matches a character or a sequence that a terminal acts on, or that hides text from a reader.
_CONTROL = re.compile(
    # The lookahead lets the engine skip ordinary text at the speed of one character class.
    r"(?=[^ -~\n\t])(?:"
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # a CSI sequence, such as a colour
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)"  # a string, such as OSC's link
    r"|\x1b[()][0-B]"  # a choice of character set, as `tput sgr0` writes one
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # any other control, apart from tab and line feed
    r"|[\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff]"  # a character that is invisible, or reorders what follows
    # Tag characters can hide whole sentences. Their one honest use is a short run in a regional flag.
    r"|(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]+"
    r"|(?<=\U0001f3f4)[\U000e0000-\U000e007f]{8,}"
    r")"
)
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<]"
    r"|(?<!\w)_|_(?!\w)"  # an underscore at the edge of a word
    r"|&(?=#?\w+;)"  # the start of an entity, such as &amp;
)
_LONE_RETURN = re.compile(r"\r(?!\n)")
# Matches what could pad the tag unseen: a slash, anything but letters and visible ASCII, and Hangul's blank letters.
_PADDING = r"(?:[^!-.0-~\w]|[\u115f\u1160\u3164\uffa0])*+"
# Matches the < of `</untrusted>` or `< un trusted>`.
_START_OF_WRAPPER_TAG = re.compile(rf"<(?={_PADDING}{_PADDING.join(WRAPPER_TAG)})", re.IGNORECASE)


def fix_surrogates(text: str) -> str:
    """Join surrogate pairs, and replace lone halves, which no encoder accepts."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def strip_controls(text: str) -> str:
    """Remove terminal controls and invisible characters. A lone carriage return becomes a line end."""
    text = fix_surrogates(text)
    text = _LONE_RETURN.sub("\n", text)
    return _CONTROL.sub("", text)


def tidy(typed: str) -> str:
    """Return typed or pasted text without controls, no-break spaces or the white space around it."""
    return strip_controls(typed).replace("\xa0", " ").strip()


def escape_markdown(text: str) -> str:
    """Put a backslash before each character that Markdown would read as inline syntax."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def web_url(url: str) -> str | None:
    """Return an http or https URL with everything escaped that could end a link, or None for any other URL."""
    url = quote(fix_surrogates(url.strip()), safe="%/:?#@!$&'*+,;=~()[]")
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme in ("http", "https") and parts.hostname:
        return url
    return None


def first_few(items: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """Join the first items, and count the rest: "a, b and 3 more"."""
    listed = separator.join(items[:most])
    if len(items) <= most:
        return listed
    return f"{listed} and {len(items) - most:,} more"


def shorten(text: str, limit: int) -> str:
    """Cut the text to at most `limit` characters, the last of which is an ellipsis if anything was cut."""
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…"


class Scrubber:
    """Makes text safe to show: it removes controls, redacts the user's own secrets, and disarms the wrapper tag.

    Each of `secrets` is redacted wherever it stands, unless it is so short that it would match ordinary words. One of
    `url_passwords` may be an ordinary word, so it is redacted only in `//user:password@`. The attribute `secrets` is
    the pattern that matches both kinds.
    """

    def __init__(self, secrets: Iterable[str] = (), url_passwords: Iterable[str] = ()) -> None:
        passwords = []
        for password in url_passwords:
            if password:
                passwords += [password, unquote(password)]
        keys = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]

        patterns = []
        if passwords:
            patterns.append(_url_password_pattern(passwords))
        if keys:
            patterns.append(_any_of(keys))
        self.secrets = re.compile("|".join(patterns) or _MATCHES_NOTHING)

    def text(self, text: str) -> str:
        """Return the text scrubbed."""
        scrubbed, _ = self.text_with_positions(fix_surrogates(text), positions=[])
        return scrubbed

    def without_keys(self, text: str) -> str:
        """Redact the secrets and nothing else. This is for a user's own data, whose controls and tags have to stay."""
        return self.secrets.sub(REDACTED, fix_surrogates(text))

    def text_with_positions(self, text: str, positions: Sequence[int]) -> tuple[str, Sequence[int]]:
        """Scrub text that has no surrogates, and return it with each position moved along with its character."""
        # Controls go first, because removing one can bring the halves of a key or a tag together.
        replacements = (
            (_LONE_RETURN, "\n"),
            (_CONTROL, ""),
            (self.secrets, REDACTED),
            (_START_OF_WRAPPER_TAG, "‹"),
        )
        for pattern, replacement in replacements:
            if not positions:
                text = pattern.sub(replacement, text)
            elif pattern.search(text):
                edits = [Edit(match.start(), match.end(), replacement) for match in pattern.finditer(text)]
                text, positions = apply_edits(text, edits, positions)
        return text, positions

    def line(self, text: str, limit: int = 1000) -> str:
        """Return the text scrubbed, on one line of at most `limit` characters."""
        # Scrubbing comes before shortening, or half a key could remain.
        words = self.text(text).split()
        return shorten(" ".join(words), limit)

    def url(self, url: str) -> str | None:
        """Return the URL scrubbed and escaped, or None if it is not an http or https URL."""
        return web_url(self.text(url))

    def json(self, value: Any) -> Any:
        """Return a copy of a JSON value in which every string and every key is scrubbed."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self.json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.json(item) for item in value]
        return value


def _any_of(secrets: Sequence[str]) -> str:
    """Return a pattern that matches any of the secrets, as it is or percent-encoded."""
    encoded = [quote(secret, safe="", errors="replace") for secret in secrets]
    # One secret may begin with another, so the longest is tried first.
    spellings = sorted({*secrets, *encoded}, key=len, reverse=True)
    return "|".join(re.escape(spelling) for spelling in spellings)


def _url_password_pattern(passwords: Sequence[str]) -> str:
    """Return a pattern that matches any of the passwords in `//user:password@`, and nothing around it."""
    # A lookbehind has a fixed width, so each length of user name needs its own. The last serves all the longer ones.
    users = [rf"//[^\s/:]{{{length}}}" for length in range(_LONG_USER_NAME)]
    users.append(rf"[^\s/:]{{{_LONG_USER_NAME}}}")
    after_user = "|".join(f"(?<={user}:)" for user in users)
    password = f"(?:{_any_of(passwords)})"
    # The two cheap tests come first, so that the many lookbehinds are rarely tried.
    return f"(?<=:)(?={password}@)(?:{after_user}){password}(?=@)"
