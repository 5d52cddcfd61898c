"""Values that follow their name after a space: in options, directives, tables and sentences."""

import re

from ask_google.safety.masking.literals import REACH, SecretSpan, could_be_password, is_expression, is_prose, is_random
from ask_google.safety.masking.mentions import WORD, Mention
from ask_google.safety.masking.names import TRANSLATIONS, Hint

_VERBS = ("is", "was", "ist", "lautet", "est", "es", "é", "è", "jest", "là", "adalah", "—", "это", "هي")
_PARTICLES = "是为為は는은"
_IS = rf"(?: (?:{'|'.join(_VERBS)})(?: ?:)? | ?[{_PARTICLES}][:：、]? ?)"
_WORDS = ("passphrase", "passwd", "passcode", "secret", *TRANSLATIONS)
_GAP = rf"(?: for [^\s:]{{1,80}}(?: [^\s:]{{1,80}})?(?::|(?= is)))?(?:{_IS}| to | \| | [05789] |[ \t])[ \t]*+"
# In nginx and Apache, an address follows these after a space. Assigned to, they hold a proxy's password.
_WEB_SERVER_DIRECTIVES = ("proxy_pass", "ProxyPass")
_NEXT_WORD = rf"(?![-(<>=&|]){WORD}"


def is_in_plain_sentence(mention: Mention) -> bool:
    """A shortcut that spares ordinary sentences the patterns: a plain word follows a plain name."""
    if mention.hint != Hint.WEAK and mention.name.lower() not in ("password", "token", "key", "secret"):
        return False
    line = mention.source[mention.end : mention.end + REACH].partition("\n")[0]
    word = line[1:].partition(" ")[0].rstrip("?.,")
    is_link = word in (*_VERBS, "to", "string", "value") or (word == "for" and (":" in line or " is " in line))
    is_unspaced = mention.text.startswith("\x1f", mention.end + 1) and line[1] not in _PARTICLES
    is_plain = is_unspaced or (word.isalpha() and word.islower() and len(word) < 16)
    return is_plain and not is_link and "login" not in mention.lead


def after_space(mention: Mention) -> list[SecretSpan]:
    """An option, a directive, a table's row or a sentence."""
    if mention.name in _WEB_SERVER_DIRECTIVES:
        return []
    if not (gap := re.compile(_GAP).match(mention.source, mention.end)):
        return []
    is_option = mention.name.startswith("-") and gap[0] == " "  # more spaces set off a column of help
    if quoted := mention.quoted(gap.end()):
        is_sql = mention.name == "PASSWORD" or re.search(r"(?i)\b(?:with|set) ", mention.lead)
        is_statement = (is_sql or mention.starts_line) and quoted.lastgroup != "ticks"
        is_secret = is_option or is_statement or _is_told(mention, quoted[0][:REACH].strip("\"'`"), gap[0])
        return mention.strings(quoted) if is_secret else []
    if (is_option or "login " in mention.lead) and (unspaced := mention.unspaced(gap.end(), " ")):
        return unspaced
    word = mention.at(_NEXT_WORD, gap.end())
    value = mention.trimmed(word[0]).rstrip("?") if word else ""
    if not value or (is_expression(value) and not is_option):
        return []
    span = gap.end(), gap.end() + len(value)
    is_directive = not gap[0].strip() and _is_directive(mention, value, span[1], is_option=is_option)
    return mention.if_secret(span) if is_directive or _is_told(mention, value, gap[0]) else []


def _is_told(mention: Mention, value: str, gap: str) -> bool:
    """Whether a sentence gives the secret away, and does not just go on."""
    if len(value) >= 16 and is_random(value) and not re.search(r"[:(]|=.*[^=]", value):
        return mention.name != "secret" or "-" not in value  # Kubernetes names its secrets
    fits = could_be_password(value) or (value.isdigit() and len(value) >= 6 and gap.strip() not in ("", "|"))
    return fits and mention.hint == Hint.PASSWORD and (mention.name.lower(), gap) != ("secret", " ")


def _is_directive(mention: Mention, value: str, end: int, *, is_option: bool) -> bool:
    if is_option:
        return not (value.isalpha() and is_prose(value)) and not value.startswith("id=")
    if re.search(r"\b(?:ENV|ARG|setenv|SetEnv|setx|set -g?x|(?i:config(?:ure)? set)) +$", mention.lead):
        return True
    if mention.name == "password":  # .netrc
        above = mention.text[max(mention.start - REACH, 0) : mention.start]
        return bool(re.search(r"(?:machine \S+|default)\s+login \S+\s+$", above))
    is_compound = mention.name.islower() and mention.name not in _WORDS
    ends_line = not mention.rest_of_line(end).strip(";")
    return is_compound and mention.hint == Hint.PASSWORD and mention.starts_line and ends_line
