"""Values that their place gives away: in a URL, a header, an SQL statement or a well-known call."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ask_google.safety.masking.literals import is_expression, is_literal
from ask_google.safety.masking.names import is_name_of_secret
from ask_google.safety.masking.randomness import (
    SHORTEST_KEY,
    SHORTEST_PASSWORD,
    SHORTEST_TYPED_TOKEN,
    is_error_code,
    is_random,
    is_unlike_words,
)
from ask_google.safety.masking.spans import QUOTED, SecretSpan, value_span
from ask_google.safety.masking.unspaced import UNSPACED_MARK


class _Place(NamedTuple):
    """A pattern for lower-cased text, whose last group is the value. It is tried only if the text has both markers."""

    marker: str
    pattern: str
    second_marker: str = ""


# Matches the `://bob:…@` of a URL.
_URL_PASSWORD = (
    r"""://[^\s/:"'?\[]{0,100}+:"""
    # A port and a path are no password: https://host:8080/a@b
    r"""(?!\d{1,5}(?:[?;"',]|/[a-z@?_]))"""
    r"""(?P<value>(?:(?!://)[^ \t\r\n"<>]){1,300}?)@"""
    # A password may hold an @ of its own, so the last one counts, unless a host plainly follows.
    r"""(?:(?=[\w-]{1,63}[.:][\w.:-]{1,200}+(?:[/?]|$))|(?![^\s"',=]{0,100}@))"""
)
# Matches one cookie, such as `sid=abc`.
_COOKIE_PAIR = (
    r"""[\w.-]{1,80}=(?:"[^\s"]*+"|"""
    # A value has spaces in it only if another pair follows; otherwise they begin the rest of a sentence.
    rf"""[^;:\r\n{UNSPACED_MARK}"'`\\]{{0,200}}+(?=; ?[\w.-]{{1,80}}=)"""
    r"""|[^;\s"'`\\]*+)"""
)
# Matches `Cookie: sid=abc; other=1`. All its cookies together are the value.
_COOKIE_HEADER = (
    r"""cookie(?:["']?:|["'],)[ \t]*+["']?"""
    # An attribute at the start shows that the text is about cookies, and holds none.
    r"(?!(?:samesite|secure|httponly|partitioned|path|domain|expires|max-age)=)"
    rf"(?P<value>{_COOKIE_PAIR}(?:;(?: ?(?:secure|httponly|partitioned);)* ?{_COOKIE_PAIR})*+)"
)
# Matches SQL's `IDENTIFIED BY '…'`, but not the sentence "it is identified by …".
_IDENTIFIED_BY = (
    # In a sentence a verb comes before it, and in SQL none does. Each `.{10}` steps back over the word itself.
    "identified(?<! (?:is|be) .{10})(?<! (?:are|get|was) .{10})(?<! (?:gets|were) .{10})"
    rf" (?:with \w{{1,40}} )?(?:by|as) (?:password )?(?:{QUOTED}|(?P<bare>\w++)(?=;))"
)
# Matches the arguments ("bob", "…") or (user, "…").
_USER_AND_PASSWORD = rf"""\(\s?(?:["'][^"'\n]{{1,100}}["']|\w{{1,40}}), ?(?:{QUOTED})\s?\)"""

# In these places, any literal is a secret.
_PLACES_OF_ANY_LITERAL = (
    # postgres://bob:…@db
    _Place("://", _URL_PASSWORD, second_marker="@"),
    # bob:…@tcp(db:3306), as Go's MySQL driver takes it
    _Place("@tcp(", r"(?<![\w.-])[\w.-]{1,80}+:(?P<value>[^\s\"']{1,200}?)@tcp\("),
    # jdbc:oracle:thin:bob/…@db
    _Place("jdbc:oracle", r"jdbc:oracle:\w{1,10}:\w{1,80}/(?P<value>[^\s@]{1,200})@"),
    # Cookie: sid=…; other=…
    _Place("cookie", _COOKIE_HEADER),
    # curl -b 'sid=…; other=…'
    _Place("curl", r""" (?:-b|--cookie) ["']?(?P<value>[\w.-]{1,80}=(?:[^\s"']|(?<=;) )++)"""),
    # CREATE USER bob IDENTIFIED BY '…'
    _Place("identified ", _IDENTIFIED_BY),
    # SET PASSWORD FOR bob = '…'
    _Place("password for ", rf"set password for \S{{1,100}} ?= ?(?:password\()?(?:{QUOTED})"),
    # auth=("bob", "…") or HTTPBasicAuth("bob", "…")
    _Place("auth", rf"auth(?: ?= ?|(?<=basicauth)|(?<=basic_auth)|(?<=digestauth)){_USER_AND_PASSWORD}"),
    # smtp.login("bob", "…")
    _Place("login(", rf"login{_USER_AND_PASSWORD}"),
    # NetworkCredential("bob", "…")
    _Place("credential", rf"credentials?{_USER_AND_PASSWORD}"),
    # getConnection(url, "bob", "…")
    _Place("getconnection(", rf"getconnection\([^\s,]{{1,200}}, ?[^\s,]{{1,80}}, ?(?:{QUOTED})"),
    # "auth": "…" in Docker's config.json
    _Place('"auths"', r'"auth": ?"(?P<value>[\w+/=]++)'),
    # ConvertTo-SecureString "…"
    _Place("securestring ", rf"convertto-securestring (?:-string )?(?:{QUOTED})"),
)
# In these places, a literal is a secret unless it reads as words.
_PLACES_OF_NON_WORDS = (
    # Bearer …
    _Place("bearer ", r"bearer ++(?P<value>[\w.~+/=|:-]{8,}+)"),
    # host:port:database:user:… is a line of .pgpass, which the file's name or the usual port gives away.
    _Place("pgpass", r"(?m)^[\w.*-]{1,100}:(?:\d{4,5}|\*):[\w*-]{1,64}:[\w*-]{1,64}:(?P<value>\S++)"),
    _Place(":5432:", r":5432:[\w*-]{1,64}:[\w*-]{1,64}:(?P<value>[^\s\"']++)"),
)
# In these places, a literal is a secret only if it is random.
_PLACES_OF_RANDOM_VALUES = (
    # https://…@github.com, with a token for a user name
    _Place("://", r"://(?P<value>[\w.~%-]{16,}+)(?::x-oauth-basic|:)?@", second_marker="@"),
    # The webhooks of Discord, Slack and Teams
    _Place("/webhook", r"/webhooks/\d{10,30}/(?P<value>[\w-]{30,}+)"),
    _Place("hooks.slack.", r"hooks\.slack\.\w{1,20}/(?:services|workflows|triggers)/(?P<value>[\w/]{20,}+)"),
    _Place("/incomingwebhook/", r"/incomingwebhook/(?P<value>[\w/-]{20,}+)"),
    # ?code=…, as in an OAuth redirect
    _Place("code=", r"[?&]code=(?P<value>[\w.~%/=-]{20,}+)"),
)

# Matches `Authorization: Bearer …` in lower-cased text, also as code writes it.
_AUTHORIZATION_HEADER = (
    r"""authorization(?:\\?["']\]?)?"""  # the name, perhaps as headers["Authorization"]
    r"""(?:[ \t]*+(?:=>|[:=])|(?<=["']),(?= ?["'])| (?="))"""  # a sign, or a comma or a space before a string
    r"""[ \t]*+\[?(?:\\?["'])?"""
    r"(?P<scheme>[a-z][\w-]{1,30} ++)?"
    r"""(?P<value>(?:[\w-]{1,40}=(?:"[^"\n]*+"|[^\s"',=]++), ?)*+"""  # any parameters, as in Digest's a="b", c=d,
    r"""(?:[\w-]{1,40}="[^\s"]++"|[^\s"'`\\,\]}]++\]?))"""  # the last parameter, or the token
)


def placed_secrets(text: str, lowered: str, typed: bool) -> Iterator[SecretSpan]:
    """Yield the span of each value that its place gives away. `lowered` is the text in lower case."""
    yield from _literals_in(_PLACES_OF_ANY_LITERAL, text, lowered)
    for start, end in _literals_in(_PLACES_OF_NON_WORDS, text, lowered):
        if _is_token(text[start:end], typed):
            yield start, end
    for start, end in _literals_in(_PLACES_OF_RANDOM_VALUES, text, lowered):
        if is_random(text[start:end]):
            yield start, end
    if "authorization" in lowered:
        for header in re.finditer(_AUTHORIZATION_HEADER, lowered):
            start, end = header.span("value")
            scheme = header["scheme"] or ""
            if _is_credential(text[start:end], scheme.strip(), typed):
                yield start, end


def _literals_in(places: Sequence[_Place], text: str, lowered: str) -> Iterator[SecretSpan]:
    """Yield the span of each value in these places that is written out, and is not just the name of a secret."""
    for place in places:
        if place.marker in lowered and place.second_marker in lowered:
            for match in re.finditer(place.pattern, lowered):
                start, end = value_span(match)
                value = text[start:end]
                if is_literal(value) and not is_name_of_secret(value):
                    yield start, end


def _is_token(value: str, typed: bool) -> bool:
    # A question may go on with a code or a short term, as "Bearer AADSTS50126" does.
    if typed and (len(value) < SHORTEST_TYPED_TOKEN or is_error_code(value)):
        return False
    return is_unlike_words(value)


def _is_credential(value: str, scheme: str, typed: bool) -> bool:
    """Return whether the value of an Authorization header is a secret."""
    if len(value) < SHORTEST_PASSWORD or not is_literal(value) or is_expression(value):
        return False
    if scheme in ("basic", "bearer") and not is_name_of_secret(value):
        return len(value) >= SHORTEST_KEY or is_unlike_words(value)
    return _is_token(value, typed)
