"""Parser rules for emphasis.

CommonMark's own rule misses emphasis in Chinese, Japanese and Korean, and finds it in `2*3*4`. These rules run that
one, and then correct its verdict on whether each run of `*` or `_` may open or close emphasis.
"""

import re

from markdown_it.rules_inline import StateInline, emphasis

_CJK_CHARACTER = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")

# These two are matched at the start of a run of delimiters. Operators, globs and all underscores fail them.
_MAY_OPEN = re.compile(
    r"""
      (?<![A-Za-z0-9/\\)}])             # The run does not continue a name, a path or a sum, and it is
      (?: \*\* (?!/\S{0,200}?/\*\*)     # bold, unlike the glob **/node_modules/**,
        | \* (?![*./,])                 # or italic, unlike the glob *.py.
      )
    | \*++ [^\x00-\x7f]                 # The run stands before a character that is not ASCII: Python**很快**
    | (?<=[/)]) \*\* [A-Za-z]           # A bold word follows a slash or a parenthesis: **Redis**/**Valkey**
    """,
    re.VERBOSE,
)
_MAY_CLOSE = re.compile(
    r"""
      \*\*++ (?![0-9]|[/\\]\*(?!\*))            # Bold ends, unlike the power x**2 and the glob src/**/*.ts.
    | (?<![A-Za-z0-9)/\\]) \*\*                 # Bold ends, even before a digit, if no name or sum precedes: **版本**5
    | (?<![/\\]) \* (?![*A-Za-z0-9(]|\.\w)      # Italic ends, unlike in src/*, a*b and test*.py.
    """,
    re.VERBOSE,
)


def cjk_emphasis(state: StateInline, silent: bool) -> bool:
    """Read emphasis, also where CJK text has punctuation just inside the asterisks, as in `**注意：**最新`.

    CommonMark wants a space outside such asterisks, but these languages put no spaces between words.
    """
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False

    before = state.src[start - 1 : start]
    after = state.src[state.pos : state.pos + 1]
    if state.src[start] != "*" or not _CJK_CHARACTER.search(before + after):
        return True

    # A run may open or close if a letter is on its inner side, or if one is outside and punctuation is inside.
    may_open = after.isalnum() or (before.isalnum() and _is_visible(after))
    may_close = before.isalnum() or (after.isalnum() and _is_visible(before))
    run_length = state.pos - start
    for delimiter in state.delimiters[-run_length:]:
        if may_open:
            delimiter.open = True
        if may_close:
            delimiter.close = True
    return True


def cautious_emphasis(state: StateInline, silent: bool) -> bool:
    """Read emphasis as `cjk_emphasis` does, but leave as text what may be part of a name, a path or a sum."""
    start = state.pos
    if not cjk_emphasis(state, silent):
        return False

    may_open = _MAY_OPEN.match(state.src, start)
    may_close = _MAY_CLOSE.match(state.src, start)
    run_length = state.pos - start
    for delimiter in state.delimiters[-run_length:]:
        if not may_open:
            delimiter.open = False
        if not may_close:
            delimiter.close = False
    return True


def _is_visible(character: str) -> bool:
    return character != "" and not character.isspace()
