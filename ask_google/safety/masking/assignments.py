"""Values that are assigned or passed to a name, in settings, code and logs."""

import re

from ask_google.safety.masking.literals import (
    SecretSpan,
    is_expression,
    is_literal,
    is_prose,
    is_random,
    is_unlike_words,
)
from ask_google.safety.masking.mentions import WORD, Mention
from ask_google.safety.masking.names import Hint, hint_of, is_name_of_secret

_LINES_IN_QUOTES = r'(?<==)"([^"]{1,8000}+)"(?=\r?\n|$)'
# As in `process.env.X || "…"` or `SecretStr("…")`.
_BEFORE_STRING = (
    r"""[\w.\[\]()"']{1,80} (?:\|\||\?\?|\?:|or) """
    r"|(?:SecretStr|Secret|String::from|[\w.]{0,20}quote(?:_plus)?|\[\]byte|Some)\("
)


def after_sign(mention: Mention, position: int, sign: str) -> list[SecretSpan]:
    first = mention.text[position : position + 3]
    if not first.isalnum():
        if quoted := mention.quoted(position):
            return mention.strings(quoted)
        if mention.name.isupper() and not mention.lead and (lines := mention.at(_LINES_IN_QUOTES, position)):
            return mention.if_secret(lines.span(1))
        if sign in (":", "field") and (block := mention.at(r"[|>][+-]?[ \t]*(?=\r?\n)", position)):
            return _block(mention, block.end())
        if first[:1] in "\r\n":
            below = mention.at(r"\s{1,80}", position)
            quoted = mention.quoted(below.end()) if below else None
            return mention.strings(quoted) if quoted and mention.at(r"[,;)]|\r?\n|$", quoted.end()) else []
        if first[0] == "[" and (quoted := mention.quoted(position + 1)):
            return mention.strings(quoted) if is_unlike_words(quoted[0]) else []
        position += first[0] in "\"'" and first[1:2].isalnum()  # a quote that is never closed
    return mention.unspaced(position, sign) or mention.extended(_bare(mention, position, sign))


def _block(mention: Mention, position: int) -> list[SecretSpan]:
    """A YAML block: the lines that are indented as far as its first."""
    block = mention.at(r"\r?\n( ++)([^\r\n]++(?:(?:\r?\n)++\1[^\r\n]++)*+)", position)
    if not block or len(block[1]) <= len(mention.lead) - len(mention.lead.lstrip(" -")):
        return []
    fits = mention.is_key if mention.hint == Hint.WEAK else is_literal
    return [block.span(2)] if fits(mention.rest_of_line(block.start(2))) else []


def _bare(mention: Mention, start: int, sign: str) -> list[SecretSpan]:
    if not (word := mention.at(WORD, start)):
        return []
    value = word[0]
    if len(value) >= 16 and value.isalnum() and is_random(value):
        return [word.span()] if mention.at(r"[^(]|$", word.end()) else []
    is_tight = start == mention.end + len(sign)
    value = mention.trimmed(value)
    if not value or not is_literal(value):
        default = mention.at(r"\$\{[\w.]{1,80}:[-=]?([^\s{}?]{1,200})\}", start)
        return mention.if_secret(default.span(1)) if default else []
    span = start, start + len(value)
    if sign in (":", "field", "=") and (phrase := _phrase(mention, start, sign, is_tight=is_tight)) is not None:
        return phrase
    is_setting = is_tight and _is_setting(mention, value, span[1])
    if is_expression(value) and not is_setting:
        before = mention.at(_BEFORE_STRING, start)
        return mention.strings(quoted) if before and (quoted := mention.quoted(before.end())) else []
    if is_setting or sign == "field":
        return mention.if_secret(span)
    if is_unlike_words(value):
        is_count = not re.search(r"[^\d.,+-]", value) and (mention.hint < Hint.PASSWORD or len(value) < 4)
        return [] if is_count else mention.if_secret(span)
    return mention.if_secret(span) if _is_word_as_setting(mention, span, sign, is_tight=is_tight) else []


def _is_setting(mention: Mention, value: str, end: int) -> bool:
    """Whether this is a shell variable, an option or a field of a URL, where no value is code."""
    code = r"(?:process|os|self|this|settings|config|env|var)\.|[a-z_.]+[(\[](?:$|.*[)\]]$)"
    if mention.text.startswith((",", ")"), end) or re.match(code, value):
        return False
    return mention.name.isupper() or mention.name.startswith("-") or mention.lead.endswith(("?", "&", ";", "; ", "="))


def _phrase(mention: Mention, start: int, sign: str, *, is_tight: bool) -> list[SecretSpan] | None:
    """Several words that fill the line of a settings file. None if the value is one word."""
    line = re.split(r"\s[#;]", mention.rest_of_line(start))[0].rstrip()
    words = line.split(" ")
    if len(words) < 2 or not (line[-1].isalnum() if sign == "field" else mention.starts_line):
        return None
    # `passwd` is also a program. After a label, capitals and accents are those of a sentence.
    is_sentence = mention.name == "passwd" or (mention.is_label and not line.isascii()) or "\x1f" in line
    is_sentence |= sign == ":" and mention.is_label and mention.name != "password" and not line.islower()
    has_syntax = re.search(r"[=(\[{|\"'`;,:]| [-+*/?&\\]", line)
    if mention.typed or mention.hint < Hint.PASSWORD or is_sentence or has_syntax or is_prose(line):
        first_stands_alone = is_tight or sign == "field" or is_unlike_words(words[0]) or is_expression(words[0])
        return None if first_stands_alone else []
    is_command = is_tight and not (len(words) >= 4 and line.replace(" ", "").isalpha()) and "PHRASE" not in mention.name
    return None if is_command else [(start, start + len(line))]  # PGPASSWORD=x psql


def _is_word_as_setting(mention: Mention, span: SecretSpan, sign: str, *, is_tight: bool) -> bool:
    """Whether a plain word stands where a settings file would have it, and not code or a message."""
    if mention.hint < Hint.PASSWORD and not mention.name.isupper():
        return False
    value, lead = mention.text[span[0] : span[1]], mention.lead
    if is_tight and sign == "=":
        in_call = mention.at(r",|\s{0,80}\)", span[1]) or lead.endswith(("(", ", "))
        return not in_call and not is_name_of_secret(value)
    if mention.at(r"[,;:]|\s{0,80}[)}.]| *\x1f| +[^\s#]", span[1]):
        return False
    if sign == ":":
        return mention.starts_line or bool(re.search(r"(?i)\b(?:user|username|login): ", lead))
    return not lead and not mention.name.startswith(("self.", "this.")) and not is_name_of_secret(value)


def call_argument(mention: Mention) -> list[SecretSpan]:
    """The string in `define("NAME", "…")` or `setPassword("…")`."""
    comma = mention.at(r"""["'],\s{0,40}(?:default=)?""", mention.end)
    if comma and (quoted := mention.quoted(comma.end())):
        value = quoted[0].strip("\"'")
        if mention.name.startswith("--"):  # a command as a list
            return [] if value.startswith("-") or mention.lead.endswith(('("', "('")) else mention.strings(quoted)
        is_pair = re.search(r"""\w\( ?["']$""", mention.lead) and not is_name_of_secret(value)
        is_first = mention.lead[:-1].endswith(("(", "[", "{"))
        return mention.strings(quoted) if is_pair or (is_first and is_unlike_words(value)) else []
    if mention.text.startswith("(", mention.end) and (quoted := mention.quoted(mention.end + 1)):
        function = mention.name.rpartition(".")[2]
        if hint_of(function) == Hint.PASSWORD:
            is_secret = re.fullmatch(r"(?:set|with)?_?[Pp]assword", function) or is_unlike_words(quoted[0])
            return mention.strings(quoted) if is_secret else []
        return mention.strings(quoted) if len(quoted[0]) >= 18 and is_random(quoted[0]) else []
    return []
