"""Tells a LaTeX formula from prices, shell variables and escaped brackets."""

import re
from collections.abc import Iterator

# No formula holds a backtick, so code spans are where a renderer that knows no formulas finds them.
_SAME_PARAGRAPH = r"\n(?![ \t>]*+\n)"
_FORMULA = re.compile(
    rf"\$\$(?P<display>(?:\\[^`]|[^$\\`\n]|{_SAME_PARAGRAPH})++)\$\$"
    rf"|\\\[(?P<brackets>(?:\\[^\[\]`]|[^\\`\n]|{_SAME_PARAGRAPH})++)\\\]"
    r"|(?<!\])\\\((?P<parentheses>(?:\\[^()`\n]|[^\\`\n])++)\\\)"
    r"|(?<!\$)\$(?P<inline>(?:\\[^`\n]|[^$\\`\n])++)\$(?!\d)"
)
_OPENER = re.compile(r"\$|\\[\[(\\$]")
_TEX = re.compile(r"\\[A-Za-z]|\^|_\{|\A_")
_PROSE = re.compile(r"\s[^\W\d_]{2}|[^\x00-\u036f\u0370-\u03ff\W]|\A\*|\A[\d,]+\Z")
_AMOUNT_OR_VARIABLE = re.compile(r"[\d*]|[A-Za-z_]{3}")
_WORD_CHARACTER = re.compile(r"[A-Za-z0-9\\]")


def formula_end(text: str, start: int, limit: int) -> int | None:
    """The end of the formula that starts here, if one does."""
    if not (formula := _FORMULA.match(text, start, limit)):
        return None
    body = formula[formula.lastindex or 0]
    if "](http" in body or (formula["inline"] and not _dollars_pair(formula)):
        return None
    if formula["parentheses"] or _TEX.search(body):
        return formula.end()
    if formula["inline"]:
        if body[0].isspace() or _touches_word(formula):
            return None
        if not _AMOUNT_OR_VARIABLE.match(body):
            return formula.end()
    # What remains may be `$5`, `$HOME`, the price range `$$` or an escaped bracket, with prose up to the next one.
    return None if _PROSE.search(body) else formula.end()


def _dollars_pair(formula: re.Match[str]) -> bool:
    """Not if the first ends a word, as in `10$ for`, or the second starts one, as in `$5 for **$x$**`."""
    body = formula["inline"]
    if body[0].isspace():
        return body[-1].isspace() and not _touches_word(formula)
    return not body.removesuffix("**").removesuffix("(")[-1:].isspace()


def _touches_word(formula: re.Match[str]) -> bool:
    text, (start, end) = formula.string, formula.span()
    return _WORD_CHARACTER.search(text[start - 1 : start] + text[end : end + 1]) is not None


def formula_openers(text: str) -> Iterator[int]:
    """Where a formula might start."""
    return (opener.start() for opener in _OPENER.finditer(text) if opener[0] not in ("\\\\", "\\$"))
