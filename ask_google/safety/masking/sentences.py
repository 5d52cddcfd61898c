"""Values that follow their name after a space: in options, directives, tables and sentences."""

import re

from ask_google.safety.masking.literals import REACH, Span, could_be_password, is_expression, is_prose, is_random
from ask_google.safety.masking.mentions import WORD, Mention
from ask_google.safety.masking.names import TRANSLATIONS, Hint

IS = ("is", "was", "ist", "lautet", "est", "es", "é", "è", "jest", "là", "adalah", "—", "это", "هي")
_IS = rf"(?: (?:{'|'.join(IS)})(?: ?:)? | ?[是为為は는은][:：、]? ?)"
_WORDS = ("passphrase", "passwd", "passcode", "secret", *TRANSLATIONS)
_GAP = rf"(?: for [^\s:]{{1,80}}(?: [^\s:]{{1,80}})?(?::|(?= is)))?(?:{_IS}| to | \| | [05789] |[ \t])[ \t]*+"


def after_space(mention: Mention) -> list[Span]:
    """An option, a directive, a table's row or a sentence."""
    if not (gap := re.compile(_GAP).match(mention.source, mention.end)):
        return []
    is_option = mention.name.startswith("-") and gap[0] == " "  # more spaces set off a column of help
    if quoted := mention.quoted(gap.end()):
        is_sql = mention.name == "PASSWORD" or re.search(r"(?i)\b(?:with|set) ", mention.lead)
        is_statement = (is_sql or mention.starts_line) and quoted.lastgroup != "ticks"
        is_secret = is_option or is_statement or _is_told(mention, quoted[0][:REACH].strip("\"'`"), gap[0])
        return mention.strings(quoted) if is_secret else []
    word = mention.at(rf"(?![-(<>=&|]){WORD}", gap.end())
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
