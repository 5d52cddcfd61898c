"""Values that follow their name after a space: in options, directives, tables and sentences."""

import re

from ask_google.safety.masking.literals import (
    REACH,
    Span,
    is_expression,
    is_random,
    is_unlike_words,
    is_word_of_sentence,
)
from ask_google.safety.masking.mentions import BARE, Mention
from ask_google.safety.masking.names import Hint


def is_in_plain_sentence(mention: Mention, words: list[str]) -> bool:
    """A shortcut that spares ordinary questions the patterns: plain words follow a plain name."""
    if words[0].lower() not in ("is", "was", "to", "for", "string", "as", "value"):
        words = words[:1]
    return (
        mention.name.lower() in ("password", "passwords", "token", "tokens", "key", "keys", "secret", "auth")
        and all(word.rstrip("?.,").isalpha() and word[1:] == word[1:].lower() and len(word) < 16 for word in words)
        and "login" not in mention.lead
    )


def after_space(mention: Mention) -> list[Span]:
    """An option, a directive, a table's row or a sentence."""
    gap = mention.at(
        r"(?: for [^\s:]{1,80}(?: [^\s:]{1,80})?(?::|(?= is)))?(?: is:?| was| to| \|| [05789](?= ))?[ \t]++",
        mention.end,
    )
    if not gap:
        return []
    is_option = mention.name.startswith("-") and not gap[0].strip()
    if quoted := mention.quoted(gap.end()):
        is_statement = (
            mention.name == "PASSWORD" or mention.starts_line or re.search(r"(?i)\b(?:with|set) ", mention.lead)
        )
        is_secret = is_option or (is_statement and quoted.lastgroup != "ticks")
        is_secret = is_secret or _is_told(mention, quoted[0].strip("\"'`"), gap[0])
        return mention.strings(quoted) if is_secret else []
    word = mention.at(rf"(?![-(<>=&|]){BARE}{{1,{REACH}}}+", gap.end())
    value = mention.trimmed(word[0]).rstrip("?") if word else ""
    if not value or (is_expression(value) and not is_option):
        return []
    span = gap.end(), gap.end() + len(value)
    if not gap[0].strip() and _is_directive(mention, span, is_option=is_option):
        return mention.if_secret(span)
    return mention.if_secret(span) if _is_told(mention, value, gap[0]) else []


def _is_told(mention: Mention, value: str, gap: str) -> bool:
    """Whether a sentence gives the secret away, and does not just go on."""
    if len(value) >= 16 and is_random(value) and not re.search(r"[:(]|=.*[^=]", value):
        return mention.name != "secret" or "-" not in value  # Kubernetes names its secrets
    if mention.hint < Hint.PASSWORD or len(value) < 6 or not is_unlike_words(value):
        return False
    if re.fullmatch(r"[\W\d]+|\d+-?[a-z]+|[\w.]+=.*|\*+[a-z]+\**|[A-Za-z]+[-/][\w./-]+|.*(?:\d\]|\]\(.*)", value):
        return False
    is_topic = re.search(r"(?i)\b(?:reset|change|forgot|recover|default|remove)\b", mention.lead)
    return bool(gap.strip()) or not (is_topic or mention.name.lower() == "secret")


def _is_directive(mention: Mention, span: Span, *, is_option: bool) -> bool:
    value = mention.text[span[0] : span[1]]
    if is_option:
        return not is_word_of_sentence(value, mention.lead) and not value.startswith("id=")
    if re.search(
        r"(?:\b(?:ENV|ARG|setenv|SetEnv|setx|set -g?x|(?:config|configure|CONFIG) (?:set|SET))) +$", mention.lead
    ):
        return True
    if mention.name == "password":  # .netrc
        above = mention.text[max(mention.start - REACH, 0) : mention.start]
        return bool(re.search(r"(?:machine \S+|default)\s+login \S+\s+$", above))
    is_compound = mention.name.islower() and mention.name not in ("passphrase", "passwd", "passcode", "secret")
    ends_line = not mention.rest_of_line(span[1]).strip(";")
    return is_compound and mention.hint == Hint.PASSWORD and mention.starts_line and ends_line
