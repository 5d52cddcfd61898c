"""Finds each telling name, and the way in which a value is attached to it.

1. The text is searched for *stems*, such as `pass` or `token`, and each is widened to the whole name around it.
2. names.py says how strongly that name suggests a secret. If it does at all, it becomes a `NameMention` (mentions.py).
3. A value after a sign such as `=` is read by assignments.py, and one after a space by sentences.py.
4. In typed text, certainty.py then drops each value that might not be a secret.
"""

import re
from collections.abc import Iterator
from functools import cache

from ask_google.safety.masking.assignments import FIELD_SIGN, secrets_after_sign, secrets_in_call
from ask_google.safety.masking.certainty import is_certain
from ask_google.safety.masking.mentions import NameMention
from ask_google.safety.masking.names import STEMS, Hint, hint_of
from ask_google.safety.masking.sentences import is_in_plain_sentence, secrets_after_space
from ask_google.safety.masking.spans import REACH, Secret, SecretSpan, value_span
from ask_google.safety.masking.unspaced import UNSPACED_MARK

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-ñ"
_NAME_REACH = 80  # A name is read this far on each side of its stem.
_LOOK_AHEAD = 60  # This many characters after a name decide which patterns are worth trying.
# One letter is found much faster than a word, so each stem is paired with a letter to look for first. That is its
# highest code point, which for a word of another language is usually a letter that English text lacks.
_LETTERS_OF_STEMS = {stem: max(stem) for stem in STEMS}

# Each of these patterns matches from the end of a name to the start of its value.
_SIGN = (
    r"""(?:\\*["'`]\]?|\]|\*\*)?"""  # what closes the name in "name", env["name"] or **name**
    r"(?:(?:\??: ?[\w&.\[\]|' ]{1,30}?| string| As String|\[\d*\])(?= =))?"  # a type, as in `name: str =` or `name[] =`
    r"[ \t]*+(?P<sign>"
    r"(?:[:?+]|\|\||\?\?)?=(?![=>~])"  # =, :=, ?=, +=, ||= or ??=, but no comparison
    r"|=>"
    r"|:(?![:/])|:(?=/[^/])"  # a colon, but not that of :: or ://
    r"|<-"
    r"|%3[Dd])"  # the = of an encoded URL
    r"(?:\*\*(?= ))?[ \t]*+"  # what closes **name:**
)
# Here the name is itself a value, and a field called `value` follows it.
_VALUE_FIELD = (
    # {"name": "DB_PASSWORD", "type": "text", "value": …}, or the same in YAML or a diff
    r""" ?\\*["']?,?\s{1,80}+(?:(?:type|Type)\W{1,5}\w+["',\s]{1,80})?"""
    r"""[+~]? ?\\*["']?(?:Parameter)?[Vv]alue\\*["']? *[:=] *"""
    # ParameterKey=DbPassword,ParameterValue=…
    r"""|\\*["']?,\\*["']?(?:Parameter)?[Vv]alue\\*["']?[:=] ?"""
    # variable "db_password" { default = … }
    r"""|" \{(?:[^{}]{0,300}?\s)(?:default|value) *= *"""
    # <input name="password" type="hidden" value=…
    r"""|" (?:[\w-]{1,30}="[^"]{0,80}" ){1,4}value="""
)
# A parameter of CloudFormation or ARM: "DbPassword": {"Type": "String", "Default": …}, in JSON or YAML.
_STARTS_OF_PARAMETER = (":\n", ":\r", '": {', '":{')
_PARAMETER = (
    r"""(?:":\s{0,80}\{|:(?=\r?\n))"""
    r"""(?:\s{0,80}+"?(?i:type|noecho|description|minlength|maxlength)"?: [^\n]{1,200}+){0,5}"""
    r"""\s{0,80}+"?(?:Default|defaultValue|value)"?: """
)

# Matches up to the name in {"value": "…", "name": "DB_PASSWORD"}.
_VALUE_BEFORE_NAME = r"""[{,]\s*"[Vv]alue": ?"(?P<value>[^"]+)",\s*"(?:[Nn]ame|[Kk]ey)": ?"$"""
# Matches from the end of a name in XML to the end of its value.
_ELEMENT = (
    r"(?:</\w+>\s{0,80}<(?:value|string)"  # <key>password</key><string>
    r"""|["']?(?: [\w:]{1,30}="[^"]{0,80}"){0,4})>"""  # <password>, or <entry key="password" a="b">
    r"(?:\s{0,80}<value>)?"
    r"\s{0,80}+(?:<!\[CDATA\[(?P<data>[^\n]{1,200}?)\]\]>|(?P<content>[^<>\n]+))\s{0,80}</"
)


def named_secrets(source: str, text: str, lowered_source: str, typed: bool) -> Iterator[Secret]:
    """Yield each secret that stands beside a telling name."""
    stem_spans = _stem_spans(lowered_source)
    if not stem_spans:
        return
    cached_hint_of = cache(hint_of)
    position = 0  # Every name and secret before this has been read.
    for stem_start, stem_end in stem_spans:
        if stem_start < position:
            continue

        # The name is the stem with all the characters of a name that touch it: `db_password` for `pass`.
        before = lowered_source[max(stem_start - _NAME_REACH, 0) : stem_start]
        after = lowered_source[stem_end : stem_end + _NAME_REACH]
        prefix_length = len(before) - len(before.rstrip(_NAME_CHARACTERS))
        suffix_length = len(after) - len(after.lstrip(_NAME_CHARACTERS))
        start = stem_start - prefix_length
        # After a letter of another alphabet, a hyphen joins a compound and does not begin an option.
        if text.startswith("-", start) and text[start - 1 : start].isalpha():
            start += 1
        name = source[start : stem_end + suffix_length].rstrip(".-")
        end = start + len(name)
        position = end

        if name in ("key", "Key") and before.endswith(" "):
            # The word before it tells "API key" from "cache key".
            previous_word = before[:-1].rpartition(" ")[2]
            hint = cached_hint_of(f"{previous_word} key")
        else:
            hint = cached_hint_of(name)
        if hint == Hint.NONE:
            continue

        mention = NameMention(source, text, name, start, end, hint, typed)
        for span in _secrets_of(mention):
            secret_start, secret_end = span
            if not typed or is_certain(mention, span):
                yield Secret(secret_start, secret_end, name)
            position = max(position, secret_end)


def _stem_spans(lowered: str) -> list[tuple[int, int]]:
    """Return the start and the end of every stem in the text, in order."""
    spans = []
    for stem, letter in _LETTERS_OF_STEMS.items():
        if letter not in lowered:
            continue
        start = lowered.find(stem)
        while start >= 0:
            spans.append((start, start + len(stem)))
            start = lowered.find(stem, start + 1)
    return sorted(spans)


def _secrets_of(mention: NameMention) -> list[SecretSpan]:
    """Return the secrets that are attached to this name, by the first syntax that fits what follows it."""
    ahead = mention.text[mention.end : mention.end + _LOOK_AHEAD]
    has_nothing_ahead = not ahead.lstrip(UNSPACED_MARK).strip(" \t\r\n")
    if has_nothing_ahead:
        return []
    next_character = ahead[0]
    # A test runner writes "PASS: test_name".
    is_verdict_of_test = mention.name == "PASS" and next_character in ": "
    if is_verdict_of_test:
        return []
    if next_character == " " and is_in_plain_sentence(mention):
        return []

    if ahead.startswith(_STARTS_OF_PARAMETER):
        if parameter := mention.match_at(_PARAMETER, mention.end):
            return secrets_after_sign(mention, parameter.end(), FIELD_SIGN)
    if sign := mention.match_at(_SIGN, mention.end):
        return secrets_after_sign(mention, sign.end(), sign["sign"])
    if field := mention.match_at(_VALUE_FIELD, mention.end):
        return secrets_after_sign(mention, field.end(), FIELD_SIGN)
    ends_json_object = next_character == '"' and ahead[1:].lstrip().startswith("}")
    if ends_json_object:
        return _secrets_before_name(mention)
    if ">" in ahead:
        if element := re.compile(_ELEMENT).match(mention.source, mention.end):
            return _secrets_in_element(mention, element)
    if next_character in (" ", "\t", UNSPACED_MARK):
        return mention.extended_to_end(secrets_after_space(mention))
    return secrets_in_call(mention)


def _secrets_before_name(mention: NameMention) -> list[SecretSpan]:
    """Return the value in `{"value": "…", "name": "DB_PASSWORD"}` if it is a secret."""
    field = re.compile(_VALUE_BEFORE_NAME).search(mention.text, max(mention.start - REACH, 0), mention.start)
    return mention.secrets_in_span(value_span(field)) if field else []


def _secrets_in_element(mention: NameMention, element: re.Match[str]) -> list[SecretSpan]:
    """Return the content of an XML element such as `<password>…</password>` if it is a secret."""
    line_before = mention.line_before
    is_closing_tag = line_before.endswith("/")
    if "<" not in line_before or is_closing_tag:
        return []
    return mention.secrets_in_span(value_span(element))
