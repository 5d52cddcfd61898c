"""Tells a literal, which could be a secret, from a reference, a path, a placeholder, a message or code."""

import re

from ask_google.safety.masking.names import TRANSLATIONS, word_set
from ask_google.safety.masking.randomness import TERM_WITH_DIGITS, is_unlike_words
from ask_google.safety.masking.spans import REACH

_KEYWORDS = word_set(
    "none null nil true false undefined yes no on off str string bytes int bool boolean number any object unknown void "
    "text varchar self this await new async function lambda not typeof yield if required optional empty unset missing "
    "invalid expired incorrect wrong failed denied hidden redacted masked filtered include omit same-origin auto "
    "enabled disabled default inherit read write n/a todo value bearer basic ok"
)
# Programs log in English whatever the locale. These lists only keep more of a log, and typed text does without them.
_MESSAGE_WORDS = word_set(
    "must should cannot please enter required invalid incorrect wrong failed failure error denied expired missing "
    "found match matches characters changed updated unchanged successfully successful rejected refused unknown unable "
    "command password token string optional your empty short"
)
_PROSE_WORDS = _MESSAGE_WORDS | word_set(
    "the a an to of for is are was were be been not no or if in on at by with from that this it its can does has have "
    "will when used use too see how what why which vs best you and option flag"
)

# Matches a value that stands for one that is kept elsewhere.
_REFERENCE = (
    r"\$(?:\{.*|\(.*|[A-Z_][A-Z0-9_]*|env:\w+|\d)"  # ${X}, $(cat x), $X, $env:X or $1
    r"|\$[a-z_]+(?:[A-Z][a-z]+)*(?:(?:->|[\[.]).*)?"  # $dbPass or $this->x
    r"|.*(?:\$\{\w.*\}|\{\{.*\}\}|#\{.+\}|\{[a-z_][A-Za-z_.]*\}).*"  # a string with ${x}, {{ x }}, #{x} or {x} in it
    r"|\{\d?\}|%(?:\(\w+\))?[sdvr]"  # {}, {0}, %s or %(x)s
    r"|(?:\{\{|\{%|<%|<\?).*"  # the start of a template's tag
    r"|%\w+%|<[A-Za-z][^<>]*>|@\w+@|__\w+__"  # %X%, <x>, @X@ or __X__
    r"|!(?:Ref|Sub|GetAtt|vault|secret|env)\b.*"  # a YAML tag
    r"|.*\[(?:masked|redacted)\].*"  # what we have masked already
    r"|[(\[][A-Za-z ]+[)\]]"  # (not set) or [hidden]
)
# Matches what is written in place of a secret.
_PLACEHOLDER = (
    r"(?i)[\W_]{0,3}|[*/:-]+"  # nothing, or only punctuation
    r"|[\w-]{0,12}(?:[*•#]{3,}|x{4,}|\.\.\.|…)"  # sk-****, xxxx or abc...
    r"|(?:.*[ _-])?your[ _-]?[a-z _-]+"  # enter-your-key
    r"|[a-z _-]+[ _-](?:here|placeholder)"  # key_goes_here
    r"|\W+(?:redacted|hidden|filtered|deprecated)\W+"  # **REDACTED**
)
# Matches a value that says where something is.
_LOCATION = (
    r"(?:~|\.\.?)[/\\].*|[A-Za-z]:[\\/].*"  # ~/x, ./x or C:\x
    r"|(?:[a-z][a-z0-9+]*://|arn:|urn:|projects/).*"  # a URL, or the name of a cloud's resource
    r"|/[a-z_.-]+|/(?:[a-z_.-]+|Users|Volumes|Library)/.*"  # /run/secrets/db, but not base64 that begins with /
    r"|\.[a-z_.]+"  # .env
    r"|[\w./-]+\.(?:json|pem|key|txt|ya?ml|p12|pfx|crt|jks|env|conf|ini|toml|py|js|ts|html|gpg)"  # certs/a.pem
    r"|[\w.-]+@sha256:.*"  # an image's tag with its digest
)

# Matches a start that code has and a password seldom has.
_START_OF_EXPRESSION = (
    r"[(\[{]"  # a bracket
    r"|[!&*@:+-]{1,2}[a-z_]+(?:[A-Z][a-z]+)*(?:$|[.(\[,;)])"  # &password, *args or :token
    r"|/[\^\[(\\]"  # /^[a-z]/
    r"|[a-z_]+\?$"  # string?
    r"|[A-Za-z|]{3,}\)(?:[{:]|[=-]>)"  # `string){`, the type that ends a list of parameters
)
# Matches a name that is called, indexed or followed by an attribute.
_USE_OF_NAME = (
    r"(?P<name>[A-Za-z_$][\w$]*)"
    r"(?:[(\[]|!\("  # read(, env[ or env!(
    r"|<[A-Za-z]+[>,\[]"  # Option<String>
    r"|(?:[?!]?\.|->|::)#?(?P<attribute>[A-Za-z_$][\w$]*))"  # user.password, user->password or Token::new
)
# These match mixtures of letters and digits that a programmer would not choose, such as `hunter22` and `Zq7`.
_UNLIKELY_ATTRIBUTE = r"[a-z]\d{2,}$|\d[a-z]*\d[A-Za-z]+\d"
_UNLIKELY_NAME = r"[A-Z].*\d|\d.*[A-Z]|\d[a-z]+\d"
# Matches the digits that a programmer would choose, such as those of `sha256` or `key_2`.
_TERM_OR_LAST_DIGIT = TERM_WITH_DIGITS + r"|_\d$"


def is_literal(value: str) -> bool:
    """Return whether the value is written out here, and is no keyword, reference, placeholder or location."""
    lowered = value.lower()
    if lowered in _KEYWORDS:
        return False
    if value.isalnum():
        is_placeholder = value.isalpha() and lowered.startswith(("your", "xxx"))
        return not is_placeholder
    for pattern in (_REFERENCE, _PLACEHOLDER, _LOCATION):
        if re.fullmatch(pattern, value[:REACH]):
            return False
    return True


def is_message(value: str) -> bool:
    """Return whether a string is a label or an error message, and not a passphrase."""
    # In a script without spaces, a whole message can be a single run of letters.
    is_one_word = " " not in value and (value.isascii() or is_unlike_words(value))
    if is_one_word:
        return False
    lowered = value.lower()
    mentions_a_secret = any(word in lowered for word in TRANSLATIONS)
    is_label = value.rstrip().endswith((":", "："))
    return mentions_a_secret or is_label or _has_any_word(value, _MESSAGE_WORDS)


def is_prose(value: str) -> bool:
    """Return whether unquoted words are a part of a sentence."""
    return is_message(value) or value.endswith((".", "?", ",")) or _has_any_word(value, _PROSE_WORDS)


def is_expression(value: str) -> bool:
    """Return whether unquoted text is code, such as a call, a look-up or an attribute.

    `Zq7(x)` is not, because nobody gives a function such a name.
    """
    if value.isalnum():
        return False
    if value.endswith("(") or re.match(_START_OF_EXPRESSION, value):
        return True
    use = re.match(_USE_OF_NAME, value)
    if not use:
        return False

    # It has the shape of code. It is code unless the attribute or the name looks like a part of a password.
    if use["attribute"]:
        attribute = re.sub(TERM_WITH_DIGITS, "", use["attribute"])
        if re.search(_UNLIKELY_ATTRIBUTE, attribute):
            return False
    name = re.sub(_TERM_OR_LAST_DIGIT, "", use["name"])
    return not re.search(_UNLIKELY_NAME, name)


def _has_any_word(value: str, words: frozenset[str]) -> bool:
    return any(word.strip(".,:()") in words for word in value.lower().split())
