"""Lets patterns that were written for ASCII read text in any script.

In Chinese, Korean, Arabic and other scripts without case, a word or a particle may touch a literal with no space
between them, as in `密码是hunter2为什么`. They are called unspaced scripts here.

So the finders work on two strings of the same length: `source` is the text as it was given, and `text` is the result
of `with_plain_signs`. A position means the same in both.
"""

import re

from ask_google.safety.masking.literals import is_literal
from ask_google.safety.masking.spans import SecretSpan

# This stands for each character of an unspaced script. `\s` matches it, so a literal ends where such a word begins.
UNSPACED_MARK = "\x1f"

_PLAIN_SIGNS = {
    **dict.fromkeys("\xa0\u202f\u3000", " "),
    **dict.fromkeys("“”„«»「」", '"'),
    "：": ":",
    "＝": "=",
}
# Matches a letter or a punctuation mark of an unspaced script.
_UNSPACED = "[\u0590-\u1dff\u2010-\u2015\u2e80-\ufefe\uff00-\uffef]"
# Matches a run of those, with any single spaces inside it. Its first character stands alone so that `re` scans fast.
_UNSPACED_RUN = f"{_UNSPACED}{_UNSPACED}*+(?: {_UNSPACED}++)*+"
# Matches a word that ends at a space or at ASCII syntax. It fails on one that ends at a sentence's punctuation.
_WORD_UP_TO_SYNTAX = r"""[^\s"'`<&;,()，。、？！；：（）،؟]{1,200}+(?=[\s"'`<&;,)]|$)"""


def with_plain_signs(source: str) -> str:
    """Return the text with ASCII spaces, quotes and signs, and with UNSPACED_MARK in place of unspaced scripts."""
    if source.isascii():
        return source
    text = source
    for sign, plain_sign in _PLAIN_SIGNS.items():
        text = text.replace(sign, plain_sign)
    return re.sub(_UNSPACED_RUN, lambda run: UNSPACED_MARK * len(run[0]), text)


def unspaced_value(source: str, text: str, start: int) -> list[SecretSpan]:
    """Return the span of the value at `start` if it has letters of an unspaced script, as `芝麻开门123` does."""
    word = re.compile(_WORD_UP_TO_SYNTAX).match(source, start)
    if not word:
        return []
    value = text[start : word.end()]
    if UNSPACED_MARK not in value:
        return []
    if value.endswith(UNSPACED_MARK):
        is_words_after_a_literal = not value.startswith(UNSPACED_MARK)
        is_start_of_a_sentence = text.startswith(UNSPACED_MARK, word.end())
        if is_words_after_a_literal or is_start_of_a_sentence:
            return []
    return [word.span()] if is_literal(word[0]) else []
