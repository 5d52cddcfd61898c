"""Masks secrets in context before it leaves the machine. Every pattern runs in linear time."""

import re
from collections.abc import Iterator

from ask_google.safety.scrubbing import Scrubber

MASK = "[masked]"

_KEY_FOOTER = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
    rf"(?:[^-]*(?:-(?!----)[^-]*)*{_KEY_FOOTER}|(?:(?:\s|\\n){{0,20}}[A-Za-z0-9+/=]{{16,}})*)"
)
# `tail` may have cut off the header. The run is consumed with or without a footer, to stay linear.
_HEADLESS_KEY = rf"(?m)^(?:[A-Za-z0-9+/=]{{1,80}}\n)+(?P<footer>{_KEY_FOOTER})?"
# Each starts with a literal and checks the word boundary afterwards, which lets `re` scan for it quickly.
_TOKEN_SHAPES = {
    "AIza": r"[\w-]{30,}",
    r"AQ\.": r"[\w.-]{25,}",
    r"ya29\.": r"[\w.-]{20,}",
    "GOCSPX-": r"[\w-]{20,}",
    "A[KS]IA": r"[A-Z0-9]{16}\b",
    "gh[pousr]_": r"\w{20,}",
    "github_pat_": r"\w{20,}",
    "glpat-": r"[\w.-]{16,}",
    "sk-": r"[\w-]{20,}",
    "[sr]k_(?:live|test)_": r"\w{10,}",
    "whsec_": r"\w{16,}",
    "xox[abeprs]-": r"[\w-]{10,}",
    r"hooks\.slack\.com/services/": r"[\w/]{20,}",
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": r"[\w-]{40,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    r"SG\.": r"[\w-]{16,}\.[\w-]{16,}",
    "eyJ": r"[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
}
_TOKENS = "|".join(rf"{start}(?<![\w-]{start}){rest}" for start, rest in _TOKEN_SHAPES.items())
_URL_PASSWORD = r"://[^\s/:@]*:(?P<value>[^\s/]+)@"

# These run on lower-cased text, which is several times faster than IGNORECASE.
_HEADERS = (
    r"bearer[ \t]+(?P<value>(?=[a-z]*[0-9._~+/=-]|[a-z]{20})[\w.~+/=-]{8,})",
    r"authorization[\"']?[ \t]*[:=][ \t]*[\"']?(?:(?:basic|bearer|token) +)?(?P<value>[\w.~+/=:-]{8,})",
    r"cookie[\"']?:[ \t]*[\"']?(?P<value>[\w.-]{1,80}=[^\n\"']+)",
    r" -(?:u|-user)[ =][\"']?[^\s:]{1,100}:(?P<value>(?!\d+\s)[^\s\"']+)",
)
_ASSIGNMENT = (
    r"(?P<name>pass(?:word|wd|phrase)|[_.-]p(?:ass|wd)|;pwd|secret|token|credentials?|[_-]auth"
    r"|(?:api|access|account|private|secret|signing|encryption|master|license)[_-]?key(?:_base)?"
    r"|(?P<any_key>[_?&-]key))"
    r"(?:\\?[\"'])?(?P<sign>[ \t]*(?::=|=>|=(?!=)|:(?!:))[ \t]*|[ >])"
    r"(?:\\?\"(?P<double>(?:[^\"\\\n]|\\[^\"\n]){1,4000})\\?\"|'(?P<single>[^'\n]{1,4000})'"
    r"|[\"']?(?P<bare>[^\s\"']{1,100}))"
)
_REST_OF_WORD = re.compile(r"[^\s\"']*")
_STAND_IN = r"\*+|\[masked\]|\$\{\w+\}|\$\{\{.*|\$[A-Z_]+|\{\w*\}?|<\w+>"
_CODE = (
    r"(?i:str|string|bytes|int|bool|none|null|nil|true|false|undefined|yes|no)"
    r"|[\w.]+[(\[](?:.*[,)\]=(])?"  # a call or a look-up
)


def mask_secrets(text: str, scrubber: Scrubber) -> tuple[str, int]:
    """The text with its secrets masked, and how many there were."""
    spans = [
        match.span() for pattern in (scrubber.secrets, _PRIVATE_KEY, _TOKENS) for match in re.finditer(pattern, text)
    ]
    if "PRIVATE KEY" in text:
        spans += [match.span() for match in re.finditer(_HEADLESS_KEY, text) if match["footer"]]
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    for pattern in (_URL_PASSWORD, *_HEADERS):
        spans += [match.span("value") for match in re.finditer(pattern, lowered)]
    spans += _assigned_secrets(text, lowered)

    parts, done, count = [], 0, 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], MASK]
            count += 1
        done = max(done, end)
    return "".join([*parts, text[done:]]), count


def _assigned_secrets(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    position, search = 0, re.compile(_ASSIGNMENT).search
    while match := search(lowered, position):
        group = next(name for name in ("double", "single", "bare") if match[name] is not None)
        start, end = match.span(group)
        position = start  # in "token password=x", what is no value may be the next name
        if not _is_secret(match, text[start:end], is_quoted=group != "bare"):
            continue
        if match["sign"] == ">":
            end = text.index("</", start, end)
        elif group == "bare" and (rest := _REST_OF_WORD.match(text, end)):
            end = rest.end()
        yield start, end
        position = end


def _is_secret(match: re.Match[str], value: str, *, is_quoted: bool) -> bool:
    sign = match["sign"]
    if re.fullmatch(_STAND_IN if is_quoted else rf"(?:{_STAND_IN}|{_CODE})[,;)]*", value):
        return False
    if match["any_key"] and not (len(value) >= 16 and re.search(r"\d", value)):  # such as `sort_key=name`
        return False
    if sign == ">":  # <password>…</password>
        return value.find("</") > 0
    if sign == " ":  # prose, unless the name is a command-line option
        word = match.string[max(match.start() - 30, 0) : match.end("name")].rsplit(None, 1)[-1]
        return word.startswith("--") and not value.startswith("-")
    # Parsers also speak of tokens: "unexpected token: '}'".
    return "p" in match["name"][:2] or len(value) >= 8 or (sign == "=" and len(value) >= 4)
