"""Parser rules for emphasis. CommonMark's own misses it in Chinese, Japanese and Korean, and finds it in `2*3*4`."""

import re

from markdown_it.rules_inline import StateInline, emphasis

_CJK = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
# Each is matched where a run of delimiters starts. Operators and globs fail them, and so does every underscore.
_MAY_OPEN = re.compile(
    r"(?<![A-Za-z0-9/\\)}])(?:\*\*(?!/\S{0,200}?/\*\*)|\*(?![*./,]))"
    r"|\*++[^\x00-\x7f]|(?<=[/)])\*\*[A-Za-z]"
)
_MAY_CLOSE = re.compile(
    r"\*\*++(?![0-9]|[/\\]\*(?!\*))|(?<![A-Za-z0-9)/\\])\*\*"
    r"|(?<![/\\])\*(?![*A-Za-z0-9(]|\.\w)"
)


def cjk_emphasis(state: StateInline, silent: bool) -> bool:
    """Where no spaces stand between words, punctuation inside the asterisks does not stop them: `**注意：**最新`."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and _CJK.search(before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open |= after.isalnum() or (before.isalnum() and bool(after.strip()))
            delimiter.close |= before.isalnum() or (after.isalnum() and bool(before.strip()))
    return True


def cautious_emphasis(state: StateInline, silent: bool) -> bool:
    """Also leaves as text the delimiters that may be part of a name, a path or a sum."""
    start = state.pos
    if not cjk_emphasis(state, silent):
        return False
    may_open, may_close = (bool(pattern.match(state.src, start)) for pattern in (_MAY_OPEN, _MAY_CLOSE))
    for delimiter in state.delimiters[start - state.pos :]:
        delimiter.open &= may_open
        delimiter.close &= may_close
    return True
