"""Finds each telling name, and the way in which a value is attached to it."""

import re
from collections.abc import Iterator
from functools import cache

from ask_google.safety.masking.assignments import after_sign, call_argument
from ask_google.safety.masking.literals import REACH, Span, value_span
from ask_google.safety.masking.mentions import Mention
from ask_google.safety.masking.names import STEMS, hint_of
from ask_google.safety.masking.sentences import after_space, is_in_plain_sentence

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_SIGN = (
    r"""(?:\\*["'`]\]?|\]|\*\*)?"""
    r"(?:(?:\??: ?[\w&.\[\]|' ]{1,30}?| string| As String|\[\d*\])(?= =))?"  # a type
    r"[ \t\xa0]*+(?P<sign>(?:[:?+]|\|\||\?\?)?=(?![=>~])|=>|:(?![:/])|:(?=/[^/])|<-|：|%3[Dd])"
    r"(?:\*\*(?= ))?[ \t\xa0]*+"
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


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    places = sorted(place for stem in STEMS if stem in lowered for place in _places_of(stem, lowered))
    done, hints = 0, cache(hint_of) if len(places) > 10 else hint_of
    for place in places:
        if place < done:
            continue
        before, after = lowered[max(place - 80, 0) : place], lowered[place : place + 80]
        start = place - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        name = text[start : place + len(after) - len(after.lstrip(_NAME_CHARACTERS))].rstrip(".-")
        done = start + len(name)
        if name in ("key", "Key") and before.endswith(" "):  # "API key", "cache key"
            name = f"{before[:-1].rpartition(' ')[2]} key"
        if hint := hints(name):
            for span in _secrets_of(Mention(text, start, done, hint)):
                yield span
                done = max(done, span[1])


def _places_of(stem: str, lowered: str) -> Iterator[int]:
    place = -1
    while (place := lowered.find(stem, place + 1)) >= 0:
        yield place


def _secrets_of(mention: Mention) -> list[Span]:
    ahead = mention.text[mention.end : mention.end + 60]
    words = ahead.split(None, 3)[:3]
    if not words or (mention.name == "PASS" and ahead[0] in ": "):  # nothing, or a test runner's verdict
        return []
    if ahead[0] == " " and is_in_plain_sentence(mention, words):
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
    if ">" in ahead and (element := mention.at(_ELEMENT, mention.end)):
        return mention.if_secret(value_span(element)) if "<" in mention.lead and mention.lead[-1] != "/" else []
    return mention.whole(after_space(mention)) if ahead[0] in " \t" else call_argument(mention)
