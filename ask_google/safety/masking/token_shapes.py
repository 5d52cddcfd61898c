"""Secrets that show what they are: private keys, tokens with a known prefix, and base64 that may hold either."""

import binascii
import re
from collections.abc import Iterator
from typing import NamedTuple

from ask_google.safety.masking.literals import is_literal
from ask_google.safety.masking.randomness import is_unlike_words
from ask_google.safety.masking.spans import SecretSpan

_BASE64 = r"[A-Za-z0-9+/=]"
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
_KEY_FOOTER = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
# Matches a private key in PEM form, from its header on.
_PRIVATE_KEY = (
    rf"{_KEY_HEADER}(?:"
    # Code that only names the header and the footer has a quote straight after the header.
    r"""(?!["'`/])"""
    rf"(?:[^-]++|-(?!----))*+{_KEY_FOOTER}"  # everything up to the footer
    rf"|(?:(?:\s|\\n){{0,20}}{_BASE64}{{16,}})+)"  # the lines of base64, if the footer was cut off
)
# `tail` may have cut off the header. The lines match with or without a footer, so that none is scanned twice.
_KEY_WITHOUT_HEADER = rf"(?m)^(?:{_BASE64}{{1,80}}\r?\n)+(?P<footer>{_KEY_FOOTER})?"
# Matches `Private-Lines: 3` in a .ppk file, and the lines of base64 below it.
_PUTTY_KEY = rf"Private-Lines: \d+\s++(?P<lines>(?:\s*+{_BASE64}++(?=\r?\n|$))++)"

# A token is one of these prefixes, and then a tail that matches the pattern of its group.
_PREFIXES_BY_TAIL = {
    r"[\w-]{20,}": (
        "AIza GOCSPX- 1//0 sk- github_pat_ glpat- gldt- glrt- glptt- glft- glcbt- gloas- glsoat- glagent- GR1348941 "
        "hvs. hvb. hvr. pypi- dckr_pat_ dckr_oat_ sq0atp- sq0csp- PMAK- NRAK- NRII- xkeysib- xsmtpsib- figd_ tskey- "
        "pscale_tkn_ pscale_pw_ pscale_oauth_ sb_secret_ nvapi- pplx- xai- lsv2_ pcsk_ ops_eyJ AGE-SECRET-KEY-1 "
        "fo1_ sha256~ CFPAT- HRKU- tfp_ cfut_ CCIPAT_ bkua_ tvly-"
    ),
    r"[\w-]{10,}": "xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xapp-",
    r"\w{10,}": "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_",
    r"\w{20,}": "ghp_ gho_ ghu_ ghs_ ghr_ glsa_ whsec_ sntryu_ dop_v1_ doo_v1_ dor_v1_ nfp_ sbp_ sgp_ squ_ sqp_ sqa_",
    r"[A-Za-z0-9]{30,}": (
        "npm_ hf_ api_org_ gsk_ r8_ shpat_ shpca_ shppa_ shpss_ lin_api_ ntn_ secret_ rubygems_ pul- dp.pt. rnd_ "
        "AKCp cmVmd EAAA EAAC EAAM EZAK CLOJARS_ pnu_ rdme_ shippo_live_"
    ),
    r"[\w.-]{20,}": "ya29. AQ. dp.st. dt0c01. sk.eyJ sl.u.",
    r"[\w+/=-]{30,}": "ATATT3 ATCTT3 glc_ sntrys_ eyJrIjoi fm2_ ABSK .atlasv1.",
    r"[a-f0-9]{32}\b": "dapi key- SK",
    r"[A-Z0-9]{16}\b": "AKIA ASIA ABIA ACCA",
    r"[A-Za-z0-9]{12,20}\b": "LTAI",
    r"[\w-]{16,}\.[\w-]{16,}": "SG.",
    r"[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*(?<!\.)": "eyJ",
}
# These tokens have no prefix to go by. Each pattern is tried only if the text has the substring before it.
_SHAPES_BY_MARKER = {
    ":AA": r"AA(?<=\d{6}:AA)[\w-]{32,}",  # Telegram
    "Q~": r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{31,}",  # Microsoft Entra
    "-us": r"\b[a-f0-9]{32}-us\d\d?\b",  # Mailchimp
    "re_": r"re_(?<!\wre_)[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b",  # Resend
    "$": r"\$(?:2[aby]|apr1|[156y]|argon2id?)\$[\w./$=,+]{20,}",  # password hashes
}

_LONG_WORD = r"[A-Za-z0-9_.+/~-]{16,}={0,2}"
# To save time, a short text such as a question is searched for tokens only if one of its words is unusually long.
_SHORT_TEXT_LENGTH = 1000
_LONG_WORD_IN_SHORT_TEXT = 20
_FEWEST_WORDS_IN_SLUG = 2
_LONGEST_PIECE_OF_SLUG = 12
_PLAIN_WORD = r"[A-Za-z][a-z]{1,19}"

_SHORTEST_WRAPPED_LINE = 60
# Matches the further lines of base64 that was wrapped.
_WRAPPED_LINES = rf"(?:\r?\n *+{_BASE64}{{4,80}}+(?=\r?\n|$)){{1,200}}+"
# Matches `bob:hunter2`, which is what Basic authentication encodes.
_USER_AND_PASSWORD = r"[A-Za-z][\w.@-]{1,60}:(?=\S*[A-Za-z])(?P<password>[^\s:/]{6,})\n?"


class EncodedText(NamedTuple):
    """A run of base64, and the text that it decodes to."""

    span: SecretSpan
    decoded: str


def private_keys(text: str) -> Iterator[SecretSpan]:
    """Yield the span of each private key in PEM or PuTTY form, even if one of its ends was cut off."""
    if "PRIVATE KEY" in text:
        for key in re.finditer(_PRIVATE_KEY, text):
            yield key.span()
        for key in re.finditer(_KEY_WITHOUT_HEADER, text):
            if key["footer"]:
                yield key.span()
    if "Private-Lines:" in text:
        for key in re.finditer(_PUTTY_KEY, text):
            yield key.span("lines")


def long_words(text: str) -> list[re.Match[str]]:
    """Return the words that are long enough to be a token or encoded text."""
    # An ordinary question is spared the pattern.
    if len(text) < _SHORT_TEXT_LENGTH and all(len(word) < _LONG_WORD_IN_SHORT_TEXT for word in text.split()):
        return []
    return list(re.finditer(_LONG_WORD, text))


def prefixed_tokens(text: str, words: list[re.Match[str]]) -> Iterator[SecretSpan]:
    """Yield the span of each token that has the shape of a known service's. `words` are the text's long words."""
    for pattern in _token_patterns(text, words):
        for token in re.finditer(pattern, text):
            if is_literal(token[0]) and not _is_slug(token[0]):
                yield token.span()


def encoded_texts(text: str, words: list[re.Match[str]]) -> Iterator[EncodedText]:
    """Yield each run of base64 that decodes to text. `words` are the text's long words."""
    position = 0  # Every word before this has been read.
    for word in words:
        start, end = word.span()
        # Text that is encoded in base64 all but always has capitals.
        if start < position or word[0].islower():
            continue
        decoded = _decode_base64(word[0])
        if not decoded:
            continue
        if end - start >= _SHORTEST_WRAPPED_LINE:
            if further_lines := re.compile(_WRAPPED_LINES).match(text, end):
                lines = text[start : further_lines.end()].split()
                if decoded_lines := _decode_base64("".join(lines)):
                    decoded = decoded_lines
                    end = further_lines.end()
        position = end
        yield EncodedText((start, end), _with_password_named(decoded))


def _token_patterns(text: str, words: list[re.Match[str]]) -> list[str]:
    """Return the patterns of only those tokens that the text may hold."""
    patterns = [pattern for marker, pattern in _SHAPES_BY_MARKER.items() if marker in text]
    # A log is full of hashes and UUIDs, which hold no prefix and would only slow the search.
    distinct_words = {word[0] for word in words}
    candidates = " ".join(word for word in distinct_words if not _is_hash_or_uuid(word))
    for tail, prefixes in _PREFIXES_BY_TAIL.items():
        for prefix in prefixes.split():
            if prefix in candidates:
                patterns.append(_prefix_pattern(prefix) + tail)
    return patterns


def _is_hash_or_uuid(word: str) -> bool:
    return not word.strip("0123456789abcdef-")


def _prefix_pattern(prefix: str) -> str:
    r"""Return a pattern for the prefix where it begins a word, or follows an escape such as `\n` or `%20`."""
    escaped = re.escape(prefix)
    stands_inside_token = prefix.startswith(".")
    if stands_inside_token:
        return escaped
    # The prefix comes first and the boundary is checked behind it, which lets `re` scan for the prefix quickly.
    return rf"{escaped}(?:(?<![\w-]{escaped})|(?<=\\[nt]{escaped})|(?<=%..{escaped}))"


def _is_slug(value: str) -> bool:
    """Return whether words follow what only looks like a service's prefix, as in `sk-learn-vs-xgboost-2026`."""
    after_prefix = re.split(r"[_.-]+", value)[1:]
    pieces = [piece for piece in after_prefix if not piece.isdigit()]
    words = [piece for piece in pieces if _is_plain_word(piece)]
    if len(words) < _FEWEST_WORDS_IN_SLUG:
        return False
    # A long key has a few words in it by chance.
    is_mostly_words = len("".join(words)) > len("".join(pieces)) / 2
    has_short_pieces = all(len(piece) <= _LONGEST_PIECE_OF_SLUG for piece in pieces)
    return is_mostly_words or (value.islower() and has_short_pieces)


def _is_plain_word(piece: str) -> bool:
    is_hexadecimal = not piece.strip("abcdef")
    return not is_hexadecimal and re.fullmatch(_PLAIN_WORD, piece) is not None


def _decode_base64(word: str) -> str:
    """Return the text that the word encodes, with or without its padding, or "" if it encodes no text."""
    unpadded = word.rstrip("=")
    padding = "=" * (-len(unpadded) % 4)
    try:
        return binascii.a2b_base64(unpadded + padding, strict_mode=True).decode()
    except ValueError:
        return ""


def _with_password_named(decoded: str) -> str:
    """Turn `bob:hunter2` into `password=hunter2`, which the other finders know. Any other text stays as it is."""
    login = re.fullmatch(_USER_AND_PASSWORD, decoded)
    if login and is_unlike_words(login["password"]):
        return f"password={login['password']}"
    return decoded
