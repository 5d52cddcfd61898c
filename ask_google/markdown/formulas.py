"""Tells a LaTeX formula from prices, shell variables and escaped brackets."""

import re
from collections.abc import Iterator

_BREAK_WITHIN_PARAGRAPH = r"\n(?![ \t>]*+\n)"

# This matches what has a formula's delimiters, and its group's name says which they are. No formula may hold a
# backtick, so that we find code spans in the same places as a renderer that knows no formulas.
_CANDIDATE = re.compile(
    rf"""
      \$\$ (?P<display> (?: \\[^`] | [^$\\`\n] | {_BREAK_WITHIN_PARAGRAPH} )++ ) \$\$           # $$a + b$$
    | \\\[ (?P<brackets> (?: \\[^\[\]`] | [^\\`\n] | {_BREAK_WITHIN_PARAGRAPH} )++ ) \\\]       # \[a + b\]
    | (?<!\]) \\\( (?P<parentheses> (?: \\[^()`\n] | [^\\`\n] )++ ) \\\)    # \(a + b\), but no escaped link: [a]\(b\)
    | (?<!\$) \$ (?P<inline> (?: \\[^`\n] | [^$\\`\n] )++ ) \$ (?!\d)       # $a + b$, but no prices: $5-$10
    """,
    re.VERBOSE,
)

# Escapes are matched too, so that the character after a backslash is never taken for an opener.
_OPENER_OR_ESCAPE = re.compile(r"\$|\\[\[(\\$]")
_ESCAPES = ("\\\\", "\\$")

# This matches a command such as `\pi`, a superscript or a subscript.
_TEX_SYNTAX = re.compile(r"\\[A-Za-z]|\^|_\{|\A_")
# This matches what is unlikely between a formula's delimiters.
_SIGN_OF_PROSE = re.compile(
    r"""
      \s [^\W\d_]{2}                    # a word after a space
    | [^\x00-\u036f\u0370-\u03ff\W]     # a letter that is neither Latin nor Greek
    | \A \*                             # the end of emphasis, as in **5$**
    | \A [\d,]+ \Z                      # nothing but numbers, as in the escaped marker \[1,2\]
    """,
    re.VERBOSE,
)
# This matches the start of what follows the dollar sign in `$5`, `$*` or `$HOME`.
_AMOUNT_OR_VARIABLE = re.compile(r"[\d*]|[A-Za-z_]{3}")
_WORD_OR_PATH_CHARACTER = re.compile(r"[A-Za-z0-9\\]")


def formula_openers(text: str) -> Iterator[int]:
    """Yield each position at which a formula might start."""
    for opener in _OPENER_OR_ESCAPE.finditer(text):
        if opener[0] not in _ESCAPES:
            yield opener.start()


def formula_end(text: str, start: int, limit: int) -> int | None:
    """Return the end of the formula that starts at `start` and ends by `limit`, or None if there is none."""
    candidate = _CANDIDATE.match(text, start, limit)
    if candidate and _is_formula(candidate):
        return candidate.end()
    return None


def _is_formula(candidate: re.Match[str]) -> bool:
    """Return whether what has a formula's delimiters is one. The surest signs are tried first."""
    delimiters = candidate.lastgroup
    assert delimiters is not None
    body = candidate[delimiters]

    holds_link = "](http" in body
    if holds_link:
        return False
    if delimiters == "parentheses":
        return True
    if delimiters == "inline" and not _dollars_are_a_pair(candidate):
        return False
    if _TEX_SYNTAX.search(body):
        return True

    if delimiters == "inline":
        if body[0].isspace() or _touches_word(candidate):
            return False
        if not _AMOUNT_OR_VARIABLE.match(body):
            return True

    # What remains may be `$5`, `$HOME`, the price range `$$` or an escaped bracket, with prose up to the next one.
    return not _SIGN_OF_PROSE.search(body)


def _dollars_are_a_pair(candidate: re.Match[str]) -> bool:
    """Return whether the two dollar signs belong to each other, and not to the words beside them."""
    body = candidate["inline"]
    if body[0].isspace():
        # `$ x $` is spaced at both ends, whereas in `10$ for 20$` each sign ends a word.
        return body[-1].isspace() and not _touches_word(candidate)

    # In `$5 for $x$`, `$5 for **$x$**` and `$5 for ($x$)`, the second sign starts a word.
    before_second_sign = body.removesuffix("**").removesuffix("(")
    return not before_second_sign[-1:].isspace()


def _touches_word(candidate: re.Match[str]) -> bool:
    text = candidate.string
    start, end = candidate.span()
    neighbours = text[start - 1 : start] + text[end : end + 1]
    return _WORD_OR_PATH_CHARACTER.search(neighbours) is not None
