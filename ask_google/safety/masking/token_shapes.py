"""Secrets that show what they are: private keys, tokens with a known prefix, and base64 that may hold either."""

import binascii
import re
from collections.abc import Iterator

from ask_google.safety.masking.literals import SecretSpan, is_literal, is_unlike_words

_KEY_FOOTER = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
_KEY_LINE = r"[A-Za-z0-9+/=]"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
    # Code that names both the header and the footer has a quote straight after the first.
    rf"""(?:(?!["'`/])(?:[^-]++|-(?!----))*+{_KEY_FOOTER}|(?:(?:\s|\\n){{0,20}}{_KEY_LINE}{{16,}})+)"""
)
# `tail` may have cut off the header. The run is consumed with or without a footer, to stay linear.
_HEADLESS_KEY = rf"(?m)^(?:{_KEY_LINE}{{1,80}}\r?\n)+(?P<footer>{_KEY_FOOTER})?"
_WRAPPED = rf"(?:\r?\n *+{_KEY_LINE}{{4,80}}+(?=\r?\n|$)){{1,200}}+"

# What follows each group of prefixes.
_TOKENS = {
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
# Shapes with no prefix to go by, each behind a substring that it must hold.
_OTHER_SHAPES = {
    ":AA": r"AA(?<=\d{6}:AA)[\w-]{32,}",  # Telegram
    "Q~": r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{31,}",  # Microsoft Entra
    "-us": r"\b[a-f0-9]{32}-us\d\d?\b",  # Mailchimp
    "re_": r"re_(?<!\wre_)[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b",  # Resend
    "$": r"\$(?:2[aby]|apr1|[156y]|argon2id?)\$[\w./$=,+]{20,}",  # password hashes
}


def private_keys(text: str) -> Iterator[SecretSpan]:
    if "PRIVATE KEY" in text:
        yield from (match.span() for match in re.finditer(_PRIVATE_KEY, text))
        yield from (match.span() for match in re.finditer(_HEADLESS_KEY, text) if match["footer"])
    if "Private-Lines:" in text:
        for match in re.finditer(rf"Private-Lines: \d+\s++((?:\s*+{_KEY_LINE}++(?=\r?\n|$))++)", text):
            yield match.span(1)


def long_words(text: str) -> list[re.Match[str]]:
    """The only places where a token or encoded text can be."""
    if len(text) < 1000 and all(len(word) < 20 for word in text.split()):
        return []
    return list(re.finditer(r"[A-Za-z0-9_.+/~-]{16,}={0,2}", text))


def prefixed_tokens(text: str, words: list[re.Match[str]]) -> Iterator[SecretSpan]:
    candidates = " ".join({word[0] for word in words if word[0].strip("0123456789abcdef-")})  # no hashes or IDs
    patterns = [pattern for gate, pattern in _OTHER_SHAPES.items() if gate in text]
    for rest, prefixes in _TOKENS.items():
        for prefix in prefixes.split():
            if prefix in candidates:
                # The boundary is checked after the prefix, which lets `re` scan for that quickly.
                start = re.escape(prefix)
                boundary = rf"(?:(?<![\w-]{start})|(?<=\\[nt]{start})|(?<=%..{start}))" if prefix[0] != "." else ""
                patterns.append(start + boundary + rest)
    for pattern in patterns:
        for match in re.finditer(pattern, text):
            if is_literal(match[0]) and not _is_slug(match[0]):
                yield match.span()


def _is_slug(value: str) -> bool:
    """Whether words follow what only looks like an issuer's prefix: `sk-learn-vs-xgboost-2026`."""
    pieces = [piece for piece in re.split(r"[_.-]+", value)[1:] if not piece.isdigit()]
    words = [piece for piece in pieces if re.fullmatch(r"[A-Za-z][a-z]{1,19}", piece) and piece.strip("abcdef")]
    is_mostly_words = len("".join(words)) > len("".join(pieces)) / 2  # a long key has a few by chance
    return len(words) > 1 and (is_mostly_words or (value.islower() and max(map(len, pieces)) <= 12))


def encoded_texts(text: str, words: list[re.Match[str]]) -> Iterator[tuple[SecretSpan, str]]:
    """Each run of base64 that decodes to text, with that text."""
    done = 0
    for word in words:
        start, end = word.span()
        if start < done or word[0].islower() or not (decoded := _decoded(word[0])):
            continue
        more = re.compile(_WRAPPED).match(text, end) if end - start >= 60 else None
        if more and (joined := _decoded("".join(text[start : more.end()].split()))):
            decoded, end = joined, more.end()
        done = end
        is_login = re.fullmatch(r"[A-Za-z][\w.@-]{1,60}:(?=\S*[A-Za-z])([^\s:/]{6,})\n?", decoded)
        yield (start, end), f"password={is_login[1]}" if is_login and is_unlike_words(is_login[1]) else decoded


def _decoded(word: str) -> str:
    try:
        return binascii.a2b_base64(word.rstrip("=") + "=" * (-len(word.rstrip("=")) % 4), strict_mode=True).decode()
    except ValueError:
        return ""
