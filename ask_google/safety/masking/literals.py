"""What a value is: a literal that could be a secret, or a reference, a path, a placeholder or a message."""

import re

from ask_google.safety.masking.names import TRANSLATIONS

SecretSpan = tuple[int, int]
MASK = "[masked]"
# How far a judgement looks in each direction. Only a value that is masked is read to its end, so time stays linear.
REACH = 200
# Scripts without case, whose words or particles may touch a literal, and their punctuation.
_UNSPACED = "[\u0590-\u1dff\u2010-\u2015\u2e80-\ufefe\uff00-\uffef]"
_UP_TO_SYNTAX = r"""[^\s"'`<&;,()，。、？！；：（）،؟]{1,200}+(?=[\s"'`<&;,)]|$)"""

QUOTED = (
    r'\\++"(?P<escaped>(?:[^"\\\n]|\\[^"\\\n])*+)\\+"'
    r'|"(?P<double>(?:[^"\\\n]|\\.)*+)"'
    r"|'(?P<single>(?:[^'\\\n]|\\.|'')*+)'"
)
ARGUMENT = rf"""(?:{QUOTED}|\\'(?P<nested>[^'\\\n]++)\\'|(?P<bare>[^\s"'`;|<>\\][^\s"'`]*+(?<!;)|[^\s"'`;|<>\\]++))"""

_KEYWORDS = (
    "none null nil true false undefined yes no on off str string bytes int bool boolean number any object unknown void "
    "text varchar self this await new async function lambda not typeof yield if required optional empty unset missing "
    "invalid expired incorrect wrong failed denied hidden redacted masked filtered include omit same-origin auto "
    "enabled disabled default inherit read write n/a todo value bearer basic ok"
)
# Programs log in English whatever the locale. These lists only keep more of a log, and typed text does without them.
_MESSAGE = (
    "must should cannot please enter required invalid incorrect wrong failed failure error denied expired missing "
    "found match matches characters changed updated unchanged successfully successful rejected refused unknown unable "
    "command password token string optional your empty short"
)
_GRAMMAR = (
    "the a an to of for is are was were be been not no or if in on at by with from that this it its can does has have "
    "will when used use too see how what why which vs best you and option flag"
)
_REFERENCE = (
    r"\$(?:\{.*|\(.*|[A-Z_][A-Z0-9_]*|env:\w+|[a-z_]+(?:[A-Z][a-z]+)*(?:(?:->|[\[.]).*)?|\d)"
    r"|.*(?:\$\{\w.*\}|\{\{.*\}\}|#\{.+\}|\{[a-z_][A-Za-z_.]*\}).*|\{\d?\}|(?:\{\{|\{%|<%|<\?).*"
    r"|%\w+%|%(?:\(\w+\))?[sdvr]|<[A-Za-z][^<>]*>|@\w+@|__\w+__|!(?:Ref|Sub|GetAtt|vault|secret|env)\b.*"
    r"|.*\[(?:masked|redacted)\].*|[(\[][A-Za-z ]+[)\]]"
)
_PLACEHOLDER = (
    r"(?i)[\W_]{0,3}|[\w-]{0,12}(?:[*•#]{3,}|x{4,}|\.\.\.|…)|(?:.*[ _-])?your[ _-]?[a-z _-]+"
    r"|[a-z _-]+[ _-](?:here|placeholder)|\W+(?:redacted|hidden|filtered|deprecated)\W+|[*/:-]+"
)
_LOCATION = (
    r"(?:~|\.\.?)[/\\].*|[A-Za-z]:[\\/].*|(?:[a-z][a-z0-9+]*://|arn:|urn:|projects/).*|/[a-z_.-]+|/(?:[a-z_.-]+|Users|Volumes|Library)/.*"
    r"|\.[a-z_.]+|[\w./-]+\.(?:json|pem|key|txt|ya?ml|p12|pfx|crt|jks|env|conf|ini|toml|py|js|ts|html|gpg)"
    r"|[\w.-]+@sha256:.*"
)
_CODE = r"0x[\da-fA-F]{1,40}|[A-Z][A-Z_-]*(?:-\d+|\d{4,})[A-Z]?|\d\d[A-Z\d]{3}|[\W\d]{1,5}"
_ORDINARY = r"[\W\d]+|0x\w+|.+@.+\.[a-z]+|\d{1,3}-?[^\W\d]+|[\w.]+=.*|\*+\w+\**|[^\W\d]+[-/][\w./-]+|.*(?:\d\]|\]\().*"
_WORD_AND_YEAR = r"[A-Za-z]{4,}-?(?:19|20)\d\d"
_TERM_WITH_DIGITS = (
    r"(?i)(?:sha|md|base|utf|oauth|uuid|u?int|aes|rsa|[rhep]s|pkcs|argon|pbkdf|ed|x|gpt|boto|http|ipv|urllib)-?\d+"
    r"|(?<![a-z0-9])(?:b64|s3|ec2|k8s|v\d|2fa|1password)"
)


def delimited(text: str) -> str:
    """The text at the same length, with ASCII signs, and unspaced scripts as a separator that `\\s` matches."""
    if text.isascii():
        return text
    for sign, plain in zip("\xa0\u202f\u3000：＝“”„«»「」", '   :="""""""', strict=True):
        text = text.replace(sign, plain)
    return re.sub(f"{_UNSPACED}{_UNSPACED}*+(?: {_UNSPACED}++)*+", lambda run: "\x1f" * len(run[0]), text)


def unspaced_value(source: str, text: str, start: int) -> list[SecretSpan]:
    """A value in an unspaced script, unless it reads as a sentence or as the words that follow a literal."""
    word = re.compile(_UP_TO_SYNTAX).match(source, start)
    value = text[start : word.end()] if word else ""
    is_sentence = value.endswith("\x1f") and (value[0] != "\x1f" or text.startswith("\x1f", start + len(value)))
    return [word.span()] if word and "\x1f" in value and not is_sentence and is_literal(word[0]) else []


def value_span(match: re.Match[str]) -> SecretSpan:
    """The value of a match that ends in QUOTED or ARGUMENT, without its quotes."""
    return match.span(match.lastgroup or 0)


def is_literal(value: str) -> bool:
    """Whether the value is written out here, and not a placeholder for one that is kept elsewhere."""
    if value.lower() in _KEYWORDS.split():
        return False
    if value.isalnum():
        return not (value.isalpha() and value.lower().startswith(("your", "xxx")))
    return not any(re.fullmatch(pattern, value[:REACH]) for pattern in (_REFERENCE, _PLACEHOLDER, _LOCATION))


def is_message(value: str) -> bool:
    """Whether a string is a label or an error, and not a passphrase."""
    if " " not in value and (value.isascii() or is_unlike_words(value)):
        return False
    names_secret = any(word in value.lower() for word in TRANSLATIONS)
    return names_secret or value.rstrip().endswith((":", "：")) or _has_word_of(_MESSAGE, value)


def is_prose(value: str) -> bool:
    """Whether unquoted words are part of a sentence."""
    return is_message(value) or value[-1] in ".?," or _has_word_of(f"{_GRAMMAR} {_MESSAGE}", value)


def _has_word_of(words: str, value: str) -> bool:
    return any(f" {word.strip('.,:()')} " in f" {words} " for word in value.lower().split())


def is_code(value: str) -> bool:
    """Whether the value has the shape of an error code, an address or a number: `ORA-01017`, `0x80070056`."""
    return bool(re.fullmatch(_CODE, value)) and not re.fullmatch(_WORD_AND_YEAR, value)


def could_be_password(value: str) -> bool:
    """Whether a word of a sentence is none of a language, and no number, quantity or hyphenated name."""
    is_ordinary = re.fullmatch(_ORDINARY, value[:REACH]) and not re.fullmatch(_WORD_AND_YEAR, value)
    return len(value) >= 6 and is_unlike_words(value) and not is_ordinary


def is_random(value: str) -> bool:
    """Whether a machine made the value up: little of it reads as words."""
    if len(value) < 8 or not value.isascii():
        return False
    value = value[:100]
    if re.search(r"\d[A-Za-z]+\d+[A-Za-z]+\d", value):
        return True
    terms = re.sub(_TERM_WITH_DIGITS + r"|(?<=[_.-])\d{1,4}(?![a-z0-9])", "word", value)
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", terms)
    length, words = len("".join(pieces)), [piece for piece in pieces if _is_word(piece)]
    is_choppy = value.isalnum() and length >= 16 and len(pieces) * 3 > length and len(words) < 0.8 * len(pieces)
    return is_choppy or (not value.isdigit() and len("".join(words)) < 0.6 * length)


def _is_word(piece: str) -> bool:
    if len(piece) < 3:
        return piece in ("id", "Id", "ID", "db", "DB", "to", "To", "by", "By", "is", "my", "os", "in", "of")
    return not re.search(r"(?i)^[^aeiouy]{4}|[^aeiouy]{6}|\d|q[^ul]|.{26}", piece)


def is_unlike_words(value: str) -> bool:
    """Whether the value has the digits, symbols or jumble that neither a word nor a variable's name has."""
    if value.isalpha():
        return not value.islower() and is_random(value)
    return bool(re.search(r"[\d@#$%^&*+=~]|!.|\w!", re.sub(_TERM_WITH_DIGITS, "", value))) or is_random(value)


def is_expression(value: str) -> bool:
    """Whether unquoted text is a call, a look-up or an attribute. `Zq7(x)` is not: no one names a function so."""
    if value.isalnum():
        return False
    operator = r"[(\[{]|[!&*@:+-]{1,2}[a-z_]+(?:[A-Z][a-z]+)*(?:$|[.(\[,;)])|/[\^\[(\\]|[a-z_]+\?$"
    end_of_parameters = r"[A-Za-z|]{3,}\)(?:[{:]|[=-]>)"
    if value.endswith("(") or re.match(f"{operator}|{end_of_parameters}", value):
        return True
    call = re.match(r"([A-Za-z_$][\w$]*)(?:[(\[]|<[A-Za-z]+[>,\[]|!\(|(?:[?!]?\.|->|::)#?([A-Za-z_$][\w$]*))", value)
    if not call:
        return False
    head, attribute = call.groups()
    if attribute and re.search(r"[a-z]\d{2,}$|\d[a-z]*\d[A-Za-z]+\d", re.sub(_TERM_WITH_DIGITS, "", attribute)):
        return False
    return not re.search(r"[A-Z].*\d|\d.*[A-Z]|\d[a-z]+\d", re.sub(_TERM_WITH_DIGITS + r"|_\d$", "", head))
