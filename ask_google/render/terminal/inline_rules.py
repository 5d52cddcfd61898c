"""Parser rules that show a formula, and a backslash that may be part of a path, as they were written."""

import re
from functools import lru_cache

from markdown_it.rules_inline import StateInline

from ask_google.citations.links import OUR_ESCAPE
from ask_google.markdown.formulas import formula_end

_WORD_WITH_BACKSLASH = re.compile(r"(?<!\S)[^\s\\]*+\\\S*+(?: [A-Z(][^\s\\]*+\\\S*+)*+")  # with `Program Files\`
_SYNTAX = r"[*_`$\[\]#~>|]"
_NO_ESCAPE = re.compile(rf"\b[A-Za-z]:\\|(?!{OUR_ESCAPE})\\(?!{_SYNTAX})")
_BACKSLASH = re.compile(rf"(?P<ours>{OUR_ESCAPE})|(?P<in_word>(?<=[^\W_]|[.%~>}}]))?\\(?P<escaped>{_SYNTAX})")
_PUNCTUATION = re.compile(r"(?!\*\*(?!\*))[!-/:-@\[-`{-~]")  # but not the end of `**C:\Temp\**`


def formula(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or not (end := formula_end(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "", 0).content = state.src[state.pos : end]
    state.pos = end
    return True


def backslash(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if state.src[start] != "\\":
        return False
    is_escape = start in _escapes(state.src)
    state.pos = min(start + (2 if is_escape or _PUNCTUATION.match(state.src, start + 1) else 1), state.posMax)
    if not silent:
        state.push("text_special", "", 0).content = state.src[start + is_escape : state.pos]
        if state.src.startswith("\\\n", start):
            state.push("hardbreak", "br", 0)
    return True


@lru_cache(maxsize=1)
def _escapes(paragraph: str) -> set[int]:
    """The backslashes that are certainly Markdown's: those before a word, and those that pair with one."""
    escapes: set[int] = set()
    opened: set[str] = set()
    for word in _WORD_WITH_BACKSLASH.finditer(paragraph):
        found = [] if _NO_ESCAPE.search(word[0]) else list(_BACKSLASH.finditer(paragraph, *word.span()))
        if found and (found[0]["in_word"] is None or found[0]["escaped"] in opened):
            escapes.update(each.start() for each in found)
            opened.add("]" if found[0]["escaped"] == "[" else found[0]["escaped"])
    return escapes
