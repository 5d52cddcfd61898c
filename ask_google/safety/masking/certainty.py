"""Whether a value beside a telling name is certainly a secret, as it must be in text that a person typed."""

import re

from ask_google.safety.masking.literals import SecretSpan, could_be_password, is_code, is_random, is_unlike_words
from ask_google.safety.masking.mentions import Mention
from ask_google.safety.masking.names import Hint


def is_certain(mention: Mention, span: SecretSpan) -> bool:
    value, gap = mention.text[span[0] : span[1]], mention.source[mention.end : span[0]]
    is_quoted = mention.text[span[0] - 1] in "\"'`>"
    is_assigned = re.search(r"=|%3|\n", gap) or (gap.strip() and not mention.is_label)
    if " " in value or "\x1f" in value:
        is_sentence = not mention.name.isupper() and mention.source[span[1] - 1] in ".?!。？！"
        return bool(is_assigned) and (is_quoted or "\n" in gap) and not is_sentence
    if mention.hint == Hint.WEAK:  # 16 or 40 digits in capitals identify a public GPG key
        return bool(is_assigned) and not re.fullmatch(r"(?:0x)?(?:[\dA-F]{16}|[\dA-F]{40})", value)
    if is_assigned or (is_quoted and ":" in gap and mention.hint == Hint.PASSWORD):
        return not (value.isdigit() and len(value) < 4)
    is_option = mention.name.startswith("-") and is_unlike_words(value)
    return not is_code(value) and (is_option or _is_certain_in_sentence(mention, value, gap.strip(), span[1]))


def _is_certain_in_sentence(mention: Mention, value: str, link: str, end: int) -> bool:
    if len(value) >= 16 and is_random(value):
        return bool(link) or mention.name.lower() != "token"  # a coin, and its public address
    is_too_short = mention.hint == Hint.TOKEN and len(value) < 12 and mention.name != "pass"
    if is_too_short or not (could_be_password(value) or value.isdigit()):
        return False
    goes_on = mention.at(r" ?\x1f| +[^\s#]", end)
    # These may also introduce a topic, such as a product and its version.
    is_product = re.fullmatch(r"[A-Za-z]+\d\d(?:\.\d+)*", value)
    if link in (":", "：", "は", "는", "은"):
        return not (goes_on and is_product)
    if not is_product and mention.lead.lower().endswith(("my ", "мой ")):
        return True
    is_directive = not goes_on and (not mention.is_label or re.search(r"\w(?:pw|pass)$", mention.name))
    return bool(link or is_directive or re.search(r"\blogin \S+\s+$", mention.lead) or re.search(r"[!@#$%^&*]", value))
