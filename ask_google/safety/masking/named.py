"""Finds each telling name, and the way in which a value is attached to it."""

import re
from collections.abc import Iterator
from functools import cache

from ask_google.safety.masking.assignments import after_sign, call_argument
from ask_google.safety.masking.certainty import is_certain
from ask_google.safety.masking.literals import REACH, SecretSpan, value_span
from ask_google.safety.masking.mentions import Mention
from ask_google.safety.masking.names import STEMS, hint_of
from ask_google.safety.masking.sentences import after_space, is_in_plain_sentence

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-ñ"
_SIGN = (
    r"""(?:\\*["'`]\]?|\]|\*\*)?"""
    r"(?:(?:\??: ?[\w&.\[\]|' ]{1,30}?| string| As String|\[\d*\])(?= =))?"  # a type
    r"[ \t]*+(?P<sign>(?:[:?+]|\|\||\?\?)?=(?![=>~])|=>|:(?![:/])|:(?=/[^/])|<-|%3[Dd])"
    r"(?:\*\*(?= ))?[ \t]*+"
)
_VALUE_FIELD = (
    r""" ?\\*["']?,?\s{1,80}+(?:(?:type|Type)\W{1,5}\w+["',\s]{1,80})?"""
    r"""[+~]? ?\\*["']?(?:Parameter)?[Vv]alue\\*["']? *[:=] *"""
    r"""|\\*["']?,\\*["']?(?:Parameter)?[Vv]alue\\*["']?[:=] ?"""
    r"""|" \{(?:[^{}]{0,300}?\s)(?:default|value) *= *"""
    r"""|" (?:[\w-]{1,30}="[^"]{0,80}" ){1,4}value="""
)
# A parameter of CloudFormation or ARM.
_PARAMETER = (
    r"""(?:":\s{0,80}\{|:(?=\r?\n))"""
    r"""(?:\s{0,80}+"?(?i:type|noecho|description|minlength|maxlength)"?: [^\n]{1,200}+){0,5}"""
    r"""\s{0,80}+"?(?:Default|defaultValue|value)"?: """
)
_VALUE_THEN_NAME = r"""[{,]\s*"[Vv]alue": ?"(?P<value>[^"]+)",\s*"(?:[Nn]ame|[Kk]ey)": ?"$"""
_ELEMENT = (
    r"""(?:</\w+>\s{0,80}<(?:value|string)|["']?(?: [\w:]{1,30}="[^"]{0,80}"){0,4})>(?:\s{0,80}<value>)?"""
    r"\s{0,80}+(?:<!\[CDATA\[(?P<data>[^\n]{1,200}?)\]\]>|(?P<content>[^<>\n]+))\s{0,80}</"
)


def named_secrets(source: str, text: str, lowered: str, typed: bool) -> Iterator[tuple[int, int, str]]:
    done, hints = 0, cache(hint_of)
    stems = (stem for stem in STEMS if max(stem) in lowered)  # one letter is found much faster than a word
    for place, end in sorted(span for stem in stems for span in _spans_of(stem, lowered)):
        if place < done:
            continue
        before, after = lowered[max(place - 80, 0) : place], lowered[end : end + 80]
        start = place - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        start += text.startswith("-", start) and text[start - 1 : start].isalpha()  # a compound, not an option
        name = source[start : end + len(after) - len(after.lstrip(_NAME_CHARACTERS))].rstrip(".-")
        done = start + len(name)
        if name in ("key", "Key") and before.endswith(" "):  # "API key", "cache key"
            name = f"{before[:-1].rpartition(' ')[2]} key"
        if hint := hints(name):
            mention = Mention(source, text, source[start:done], start, done, hint, typed)
            for span in _secrets_of(mention):
                if not typed or is_certain(mention, span):
                    yield *span, mention.name
                done = max(done, span[1])


def _spans_of(stem: str, lowered: str) -> Iterator[SecretSpan]:
    place = -1
    while (place := lowered.find(stem, place + 1)) >= 0:
        yield place, place + len(stem)


def _secrets_of(mention: Mention) -> list[SecretSpan]:
    ahead = mention.text[mention.end : mention.end + 60]
    if not ahead.lstrip("\x1f").strip(" \t\r\n") or (mention.name == "PASS" and ahead[0] in ": "):  # a test's verdict
        return []
    if ahead[0] == " " and is_in_plain_sentence(mention):
        return []
    if ahead.startswith((":\n", ":\r", '": {', '":{')) and (parameter := mention.at(_PARAMETER, mention.end)):
        return after_sign(mention, parameter.end(), "field")
    if sign := mention.at(_SIGN, mention.end):
        return after_sign(mention, sign.end(), sign["sign"])
    if field := mention.at(_VALUE_FIELD, mention.end):
        return after_sign(mention, field.end(), "field")
    if ahead[0] == '"' and ahead[1:].lstrip().startswith("}"):
        earlier = re.compile(_VALUE_THEN_NAME).search(mention.text, max(mention.start - REACH, 0), mention.start)
        return mention.if_secret(value_span(earlier)) if earlier else []
    if ">" in ahead and (element := re.compile(_ELEMENT).match(mention.source, mention.end)):
        return mention.if_secret(value_span(element)) if "<" in mention.lead and mention.lead[-1] != "/" else []
    return mention.extended(after_space(mention)) if ahead[0] in " \t\x1f" else call_argument(mention)
