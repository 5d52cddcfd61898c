"""Values that their place gives away: in a URL, a header, an SQL statement or a well-known call."""

import re
from collections.abc import Iterator

from ask_google.safety.masking import literals
from ask_google.safety.masking.literals import QUOTED, SecretSpan, is_literal, is_random, is_unlike_words, value_span
from ask_google.safety.masking.names import is_name_of_secret

_USER_THEN_PASSWORD = rf"""\(\s?(?:["'][^"'\n]{{1,100}}["']|\w{{1,40}}), ?(?:{QUOTED})\s?\)"""
# In SQL, no verb comes before it.
_IDENTIFIED = "identified(?<! (?:is|be) .{10})(?<! (?:are|get|was) .{10})(?<! (?:gets|were) .{10})"
_COOKIE_ATTRIBUTES = "samesite|secure|httponly|partitioned|path|domain|expires|max-age"
# A value has spaces in it only if another pair follows; otherwise they begin the rest of a sentence.
_COOKIE = r"""[\w.-]{1,80}=(?:"[^\s"]*+"|[^;:\r\n\x1f"'`\\]{0,200}+(?=; ?[\w.-]{1,80}=)|[^;\s"'`\\]*+)"""
_COOKIES = rf"{_COOKIE}(?:;(?: ?(?:secure|httponly|partitioned);)* ?{_COOKIE})*+"
# Each row is a substring and a pattern for lower-cased text, whose last group is the value.
_ANY_LITERAL = (
    # A port and a path are no password: https://host:8080/a@b
    (
        "://",
        r"""://[^\s/:"'?\[]{0,100}+:(?!\d{1,5}(?:[?;"',]|/[a-z@?_]))"""
        r"""(?P<value>(?:(?!://)[^ \t\r\n"<>]){1,300}?)@"""
        # A password may hold an @ of its own, so the last one counts, unless a host plainly follows.
        r"""(?:(?=[\w-]{1,63}[.:][\w.:-]{1,200}+(?:[/?]|$))|(?![^\s"',=]{0,100}@))""",
    ),
    ("@tcp(", r"(?<![\w.-])[\w.-]{1,80}+:(?P<value>[^\s\"']{1,200}?)@tcp\("),
    ("jdbc:oracle", r"jdbc:oracle:\w{1,10}:\w{1,80}/(?P<value>[^\s@]{1,200})@"),
    ("cookie", rf"""cookie(?:["']?:|["'],)[ \t]*+["']?(?!(?:{_COOKIE_ATTRIBUTES})=)(?P<value>{_COOKIES})"""),
    ("curl", r""" (?:-b|--cookie) ["']?(?P<value>[\w.-]{1,80}=(?:[^\s"']|(?<=;) )++)"""),
    ("identified ", rf"{_IDENTIFIED} (?:with \w{{1,40}} )?(?:by|as) (?:password )?(?:{QUOTED}|(?P<bare>\w++)(?=;))"),
    ("password for ", rf"set password for \S{{1,100}} ?= ?(?:password\()?(?:{QUOTED})"),
    ("auth", rf"auth(?: ?= ?|(?<=basicauth)|(?<=basic_auth)|(?<=digestauth)){_USER_THEN_PASSWORD}"),
    ("login(", rf"login{_USER_THEN_PASSWORD}"),
    ("credential", rf"credentials?{_USER_THEN_PASSWORD}"),
    ("getconnection(", rf"getconnection\([^\s,]{{1,200}}, ?[^\s,]{{1,80}}, ?(?:{QUOTED})"),
    ('"auths"', r'"auth": ?"(?P<value>[\w+/=]++)'),  # Docker's config.json
    ("securestring ", rf"convertto-securestring (?:-string )?(?:{QUOTED})"),
)
_UNLIKE_WORDS = (
    ("bearer ", r"bearer ++(?P<value>[\w.~+/=|:-]{8,}+)"),
    ("pgpass", r"(?m)^[\w.*-]{1,100}:(?:\d{4,5}|\*):[\w*-]{1,64}:[\w*-]{1,64}:(?P<value>\S++)"),
    (":5432:", r":5432:[\w*-]{1,64}:[\w*-]{1,64}:(?P<value>[^\s\"']++)"),
)
_RANDOM = (
    ("://", r"://(?P<value>[\w.~%-]{16,}+)(?::x-oauth-basic|:)?@"),
    ("/webhook", r"/webhooks/\d{10,30}/(?P<value>[\w-]{30,}+)"),
    ("hooks.slack.", r"hooks\.slack\.\w{1,20}/(?:services|workflows|triggers)/(?P<value>[\w/]{20,}+)"),
    ("/incomingwebhook/", r"/incomingwebhook/(?P<value>[\w/-]{20,}+)"),
    ("code=", r"[?&]code=(?P<value>[\w.~%/=-]{20,}+)"),
)
_AUTHORIZATION = (
    r"""authorization(?:\\?["']\]?)?(?:[ \t]*+(?:=>|[:=])|(?<=["']),(?= ?["'])| (?="))[ \t]*+\[?(?P<quote>\\?["'])?"""
    r"""(?P<scheme>[a-z][\w-]{1,30} ++)?"""
    r"""(?P<value>(?:[\w-]{1,40}=(?:"[^"\n]*+"|[^\s"',=]++), ?)*+(?:[\w-]{1,40}="[^\s"]++"|[^\s"'`\\,\]}]++\]?))"""
)


def placed_secrets(text: str, lowered: str, typed: bool) -> Iterator[SecretSpan]:
    def is_no_word(value: str) -> bool:
        return is_unlike_words(value) and not (typed and (literals.is_code(value) or len(value) < 12))

    for rows, fits in ((_ANY_LITERAL, is_literal), (_UNLIKE_WORDS, is_no_word), (_RANDOM, is_random)):
        for gate, pattern in rows:
            if gate in lowered and (gate != "://" or "@" in text):
                for start, end in map(value_span, re.finditer(pattern, lowered)):
                    if is_literal(value := text[start:end]) and fits(value) and not is_name_of_secret(value):
                        yield start, end
    for match in re.finditer(_AUTHORIZATION, lowered) if "authorization" in lowered else ():
        value = text[match.start("value") : match.end("value")]
        is_known_scheme = (match["scheme"] or "").strip() in ("basic", "bearer") and not is_name_of_secret(value)
        is_secret = len(value) >= 16 or is_unlike_words(value) if is_known_scheme else is_no_word(value)
        if len(value) >= 6 and is_secret and is_literal(value) and not literals.is_expression(value):
            yield match.span("value")
