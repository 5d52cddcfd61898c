"""How the finders say where a secret is, and the patterns with which they all read a value."""

import re
from typing import NamedTuple

# The start and the end of a secret, as `re.Match.span` gives them.
SecretSpan = tuple[int, int]

# Whether something is a secret is decided from at most this many characters in each direction. Only a value that is
# masked is read to its end, so the time stays linear.
REACH = 200

# Matches a string on one line. The last group that took part holds its content.
QUOTED = (
    r'\\++"(?P<escaped>(?:[^"\\\n]|\\[^"\\\n])*+)\\+"'  # \"abc\", as in JSON inside a string
    r'|"(?P<double>(?:[^"\\\n]|\\.)*+)"'  # "abc"
    r"|'(?P<single>(?:[^'\\\n]|\\.|'')*+)'"  # 'abc', or SQL's 'it''s'
)
# Matches one argument of a shell command. The last group that took part holds its value.
ARGUMENT = (
    rf"(?:{QUOTED}"
    r"|\\'(?P<nested>[^'\\\n]++)\\'"  # \'abc\', as in a command inside a string
    r"""|(?P<bare>[^\s"'`;|<>\\][^\s"'`]*+(?<!;)"""  # abc, or a;b|c
    r"""|[^\s"'`;|<>\\]++))"""  # the abc of `abc;`
)


class Secret(NamedTuple):
    """Where a secret is in a text, and the name that it was found under, if any."""

    start: int
    end: int
    name: str = ""


def value_span(match: re.Match[str]) -> SecretSpan:
    """Return the span of the match's last group. For a pattern that ends in QUOTED or ARGUMENT, that is the value."""
    return match.span(match.lastgroup or 0)
