"""Whether a value beside a telling name is certainly a secret, as it must be in text that a person typed."""

import re

from ask_google.safety.masking.mentions import NameMention
from ask_google.safety.masking.names import Hint
from ask_google.safety.masking.randomness import (
    SHORTEST_PIN,
    SHORTEST_TYPED_TOKEN,
    could_be_password,
    is_error_code,
    is_random_key,
    is_unlike_words,
)
from ask_google.safety.masking.spans import SecretSpan
from ask_google.safety.masking.unspaced import UNSPACED_MARK

# Matches what no sentence has between a word and the next: an equals sign, an encoded one, or a line break.
_SIGN_OF_ASSIGNMENT = r"=|%3|\n"
# Matches the 16 or 40 hexadecimal digits, in capitals, that identify a public GPG key.
_GPG_KEY_ID = r"(?:0x)?(?:[\dA-F]{16}|[\dA-F]{40})"
# Matches after a word if the sentence goes on. A comment that begins with `#` does not count.
_MORE_WORDS = rf" ?{UNSPACED_MARK}| +[^\s#]"
# Matches a product with its version, such as `Windows11` or `Ubuntu24.04`.
_PRODUCT = r"[A-Za-z]+\d\d(?:\.\d+)*"
# Matches the end of a directive such as `rootpw` or `requirepass`.
_DIRECTIVE = r"\w(?:pw|pass)$"
# Matches the `login bob ` that comes before a password.
_LOGIN = r"\blogin \S+\s+$"
_PASSWORD_SYMBOL = r"[!@#$%^&*]"
_OPENERS_OF_VALUE = "\"'`>"  # These are the quotes, and the end of an XML tag.
# Besides a value, these may introduce a topic: "Password: Windows11 keeps asking for it".
_TOPIC_MARKERS = (":", "：", "は", "는", "은")


def is_certain(mention: NameMention, span: SecretSpan) -> bool:
    """Return whether a value that would be masked in a log is so surely a secret that a question loses it too."""
    start, end = span
    value = mention.text[start:end]
    gap = mention.source[mention.end : start]
    is_quoted = mention.text[start - 1] in _OPENERS_OF_VALUE
    is_assigned = _is_assignment(mention, gap)

    # Several words may be the rest of the question, unless quotes or a line break set them off.
    is_phrase = " " in value or UNSPACED_MARK in value
    if is_phrase:
        is_set_off = is_quoted or "\n" in gap
        is_sentence = not mention.name.isupper() and mention.source[end - 1] in ".?!。？！"
        return is_assigned and is_set_off and not is_sentence
    if mention.hint == Hint.WEAK:
        return is_assigned and not re.fullmatch(_GPG_KEY_ID, value)
    is_quoted_password = is_quoted and ":" in gap and mention.hint == Hint.PASSWORD
    if is_assigned or is_quoted_password:
        is_count = value.isdigit() and len(value) < SHORTEST_PIN
        return not is_count
    if is_error_code(value):
        return False
    is_option = mention.name.startswith("-")
    if is_option and is_unlike_words(value):
        return True
    return _is_certain_in_sentence(mention, value, gap.strip(), end)


def _is_assignment(mention: NameMention, gap: str) -> bool:
    """Return whether `gap`, the text between a name and its value, is that of a setting and not of a sentence."""
    if re.search(_SIGN_OF_ASSIGNMENT, gap):
        return True
    # After an identifier, any sign or word assigns. After a label, a colon may only be punctuation.
    return bool(gap.strip()) and not mention.is_label


def _is_certain_in_sentence(mention: NameMention, value: str, connector: str, end: int) -> bool:
    """Return whether a word of a sentence, which ends at `end`, is certainly a secret.

    `connector` is what joins the word to the name, such as "is" or a colon. It may be empty.
    """
    if is_random_key(value):
        # A coin is called a token too, and its address is public.
        may_be_coin = not connector and mention.name.lower() == "token"
        return not may_be_coin
    # `pass` has only the hint of a token, but what it names is a password, which may be short.
    names_a_token = mention.hint == Hint.TOKEN and mention.name != "pass"
    if names_a_token and len(value) < SHORTEST_TYPED_TOKEN:
        return False
    if not could_be_password(value) and not value.isdigit():
        return False

    sentence_goes_on = mention.match_at(_MORE_WORDS, end)
    is_product = re.fullmatch(_PRODUCT, value)
    if connector in _TOPIC_MARKERS:
        is_topic = sentence_goes_on and is_product
        return not is_topic
    if connector:
        return True

    # With only a space between the name and the value, something else has to show that it is a password.
    line_before = mention.line_before
    follows_my = line_before.lower().endswith(("my ", "мой "))
    if follows_my and not is_product:
        return True
    is_directive = not mention.is_label or re.search(_DIRECTIVE, mention.name)
    if is_directive and not sentence_goes_on:
        return True
    if re.search(_LOGIN, line_before):
        return True
    return re.search(_PASSWORD_SYMBOL, value) is not None
