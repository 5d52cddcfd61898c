"""Parser rules that show a formula, and a backslash that may be part of a path, as they were written.

An inline rule returns whether its construct starts at `state.pos`. If it does, the rule moves `state.pos` past it, and
unless `silent` is set, it also adds a token.
"""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from ask_google.citations.links import OUR_ESCAPE
from ask_google.markdown.emphasis import cautious_emphasis
from ask_google.markdown.formulas import formula_end

_MARKDOWN_SYNTAX = r"[*_`$\[\]\#~>|]"
# This matches a whole word that has a backslash in it, such as `src\lib` or `\*two`.
_WORD_WITH_BACKSLASH = re.compile(
    r"""
    (?<!\S) [^\s\\]*+ \\ \S*+
    (?: [ ] [A-Z(] [^\s\\]*+ \\ \S*+ )*+    # A path may go on after a space, as in C:\Program Files\Heron.
    """,
    re.VERBOSE,
)
# This matches a drive such as `C:\`, or a backslash before a character that needs no escaping, as in `src\lib`.
_SIGN_OF_PATH = re.compile(rf"\b[A-Za-z]:\\|(?!{OUR_ESCAPE})\\(?!{_MARKDOWN_SYNTAX})")
# This matches an escape that we wrote, or a backslash before Markdown's syntax, such as `\*`.
_POSSIBLE_ESCAPE = re.compile(
    rf"""
      {OUR_ESCAPE}
    | (?P<after_name> (?<=[^\W_]|[.%~>}}]) )?       # This empty group takes part if a path's name could end here.
      \\ (?P<character>{_MARKDOWN_SYNTAX})
    """,
    re.VERBOSE,
)
# This matches any ASCII punctuation except the asterisks that close bold text, as in `**C:\Temp\**`.
_PUNCTUATION = re.compile(r"(?!\*\*(?!\*))[!-/:-@\[-`{-~]")


def add_inline_rules(parser: MarkdownIt) -> None:
    """Make a parser leave formulas, paths and globs as they were written."""
    parser.inline.ruler.before("escape", "formula", formula)
    parser.inline.ruler.at("escape", backslash)
    parser.inline.ruler.at("emphasis", cautious_emphasis)


def formula(state: StateInline, silent: bool) -> bool:
    """Read a formula as one token, so that its `*`, `_` and backslashes are not taken for Markdown."""
    if state.src[state.pos] not in ("$", "\\"):
        return False
    end = formula_end(state.src, state.pos, state.posMax)
    if end is None:
        return False

    if not silent:
        token = state.push("formula", "", 0)
        token.content = state.src[state.pos : end]
    state.pos = end
    return True


def backslash(state: StateInline, silent: bool) -> bool:
    """Read a backslash. It is hidden only if it is certainly an escape, but punctuation after it is always text."""
    start = state.pos
    if state.src[start] != "\\":
        return False

    is_escape = start in _certain_escapes(state.src)
    takes_next_character = is_escape or _PUNCTUATION.match(state.src, start + 1)
    length = 2 if takes_next_character else 1
    state.pos = min(start + length, state.posMax)
    if silent:
        return True

    text = state.src[start : state.pos]
    token = state.push("text_special", "", 0)
    token.content = text.removeprefix("\\") if is_escape else text
    if state.src.startswith("\\\n", start):
        state.push("hardbreak", "br", 0)
    return True


# The parser asks about each backslash of a paragraph in turn, so remembering one paragraph is enough.
@lru_cache(maxsize=1)
def _certain_escapes(paragraph: str) -> set[int]:
    r"""Return the positions of the backslashes that are certainly Markdown's escapes.

    The first backslash of a word decides for the whole word. In `\*two` it is an escape, since no name comes before
    it. In `words\*` it could end a folder's name, so it is an escape only if an earlier word has opened with `\*`.
    """
    positions: set[int] = set()
    expected_closers: set[str] = set()
    for word in _WORD_WITH_BACKSLASH.finditer(paragraph):
        if _SIGN_OF_PATH.search(word[0]):
            continue
        escapes = list(_POSSIBLE_ESCAPE.finditer(paragraph, word.start(), word.end()))
        if not escapes:
            continue

        character = escapes[0]["character"]
        follows_name = escapes[0]["after_name"] is not None
        if follows_name and character not in expected_closers:
            continue
        positions.update(escape.start() for escape in escapes)
        expected_closers.add("]" if character == "[" else character)
    return positions
