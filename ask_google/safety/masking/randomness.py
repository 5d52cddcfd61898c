"""How little a value reads as words, which is what sets a secret apart from a name or a part of a sentence.

There are three tests. `is_random` takes only what a machine made, such as `7xK2m9Lp`. `is_unlike_words` also takes what
a person chose, such as `hunter2`. `could_be_password` is that test for a sentence, where `12-digit` is ordinary.
"""

import re

from ask_google.safety.masking.names import word_set
from ask_google.safety.masking.spans import REACH

# A random value of this length is taken for a key even where its name or its place says little.
SHORTEST_KEY = 16
SHORTEST_TYPED_TOKEN = 12
SHORTEST_PASSWORD = 6
SHORTEST_PIN = 4
_SHORTEST_RANDOM_VALUE = 8
_SAMPLE_LENGTH = 100
_SHORTEST_ORDINARY_WORD = 3
# A value is random if less than this share of its length is words.
_LEAST_SHARE_IN_WORDS = 0.6
# In a jumble of cases, many short pieces are pronounceable by chance. So there, this share of the pieces must be words.
_LEAST_SHARE_OF_SHORT_PIECES = 0.8

# Matches a technical term whose digits say nothing about randomness, such as `sha256`, `utf-8` or `k8s`.
TERM_WITH_DIGITS = (
    r"(?i)(?:sha|md|base|utf|oauth|uuid|u?int|aes|rsa|[rhep]s|pkcs|argon|pbkdf|ed|x|gpt|boto|http|ipv|urllib)-?\d+"
    r"|(?<![a-z0-9])(?:b64|s3|ec2|k8s|v\d|2fa|1password)"
)
# Matches such a term, or a number that is a part of a name, like the 2024 of `backup-2024`.
_TERM_OR_NUMBER = TERM_WITH_DIGITS + r"|(?<=[_.-])\d{1,4}(?![a-z0-9])"
# Matches digits and letters that take turns twice, as in `7xK2m9`.
_ALTERNATING = r"\d[A-Za-z]+\d+[A-Za-z]+\d"
# Matches each piece of an identifier: `get`, `URL`, `Path` and `2` in `getURLPath2`.
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_SHORT_WORDS = word_set("id Id ID db DB to To by By is my os in of")
_UNPRONOUNCEABLE = (
    r"(?i)^[^aeiouy]{4}"  # four consonants at the start
    r"|[^aeiouy]{6}"  # six consonants in a row
    r"|\d"
    r"|q[^ul]"  # a q that is not that of `query` or `sql`
    r"|.{26}"  # more letters than a word has
)
# Matches a digit or a symbol that no word has. An exclamation mark counts unless it stands alone.
_DIGIT_OR_SYMBOL = r"[\d@#$%^&*+=~]|!.|\w!"

# `SUMMER2024` and `Summer-2024` have the shapes of an error code and a hyphenated name, but are common passwords.
_WORD_AND_YEAR = r"[A-Za-z]{4,}-?(?:19|20)\d\d"
_ERROR_CODE = (
    r"0x[\da-fA-F]{1,40}"  # 0x80070056
    r"|[A-Z][A-Z_-]*(?:-\d+|\d{4,})[A-Z]?"  # ORA-01017 or AADSTS50126
    r"|\d\d[A-Z\d]{3}"  # 28P01, an SQLSTATE
    r"|[\W\d]{1,5}"  # 401
)
_ORDINARY_IN_A_SENTENCE = (
    r"[\W\d]+"  # 1.2.3
    r"|0x\w+"  # 0x1F
    r"|.+@.+\.[a-z]+"  # me@example.com
    r"|\d{1,3}-?[^\W\d]+"  # 12-digit
    r"|[\w.]+=.*"  # length=12
    r"|\*+\w+\**"  # **bold**
    r"|[^\W\d]+[-/][\w./-]+"  # Wi-Fi6 or TCP/IPv4
    r"|.*(?:\d\]|\]\().*"  # a citation such as word[1], or a Markdown link
)


def is_random(value: str) -> bool:
    """Return whether a machine seems to have made the value up, because little of it reads as words."""
    if len(value) < _SHORTEST_RANDOM_VALUE or not value.isascii():
        return False
    sample = value[:_SAMPLE_LENGTH]
    if re.search(_ALTERNATING, sample):
        return True

    with_terms_as_words = re.sub(_TERM_OR_NUMBER, "word", sample)
    pieces = re.findall(_PIECE, with_terms_as_words)
    words = [piece for piece in pieces if _is_word(piece)]
    length = len("".join(pieces))
    if sample.isalnum() and length >= SHORTEST_KEY:
        has_short_pieces = length < _SHORTEST_ORDINARY_WORD * len(pieces)
        if has_short_pieces and len(words) < _LEAST_SHARE_OF_SHORT_PIECES * len(pieces):
            return True
    length_in_words = len("".join(words))
    return not sample.isdigit() and length_in_words < _LEAST_SHARE_IN_WORDS * length


def is_random_key(value: str) -> bool:
    """Return whether the value is both random and as long as a key."""
    return len(value) >= SHORTEST_KEY and is_random(value)


def is_unlike_words(value: str) -> bool:
    """Return whether the value has the digits, symbols or jumble that neither a word nor a variable's name has."""
    if value.isalpha():
        return not value.islower() and is_random(value)
    without_terms = re.sub(TERM_WITH_DIGITS, "", value)
    if re.search(_DIGIT_OR_SYMBOL, without_terms):
        return True
    return is_random(value)


def is_error_code(value: str) -> bool:
    """Return whether the value has the shape of an error code, an address or a short number, as `ORA-01017` has."""
    return re.fullmatch(_ERROR_CODE, value) is not None and not re.fullmatch(_WORD_AND_YEAR, value)


def could_be_password(value: str) -> bool:
    """Return whether a part of a sentence is no word of a language, and no number, quantity or hyphenated name."""
    if len(value) < SHORTEST_PASSWORD:
        return False
    if re.fullmatch(_ORDINARY_IN_A_SENTENCE, value[:REACH]) and not re.fullmatch(_WORD_AND_YEAR, value):
        return False
    return is_unlike_words(value)


def _is_word(piece: str) -> bool:
    if len(piece) < _SHORTEST_ORDINARY_WORD:
        return piece in _SHORT_WORDS
    return not re.search(_UNPRONOUNCEABLE, piece)
