"""Where words begin and end, in any script."""

import re
import unicodedata

# Scripts written without spaces, where any gap between characters may end a word.
UNSPACED_SCRIPTS = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_LETTER = rf"[^\W{UNSPACED_SCRIPTS}]"
_INSIDE_WORD = re.compile(
    rf"(?<={_LETTER})(?:{_LETTER}|[.'’/@:-]{_LETTER}|[+#%])|(?<={_LETTER}[.'’/@:-]){_LETTER}|(?<=\+)\+"
    r"|(?<=[\w:%.*])\\[^\s<]|(?<=\w):\\|(?<=\\\.)\w"  # a Windows path
    r"|(?<=\d),\d|(?<=\d,)\d|(?<=[$€£])\d"
    r"|(?<=[\u200c\u200d])\S|[\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"
    r"|(?<=[\U0001f1e6-\U0001f1ff])[\U0001f1e6-\U0001f1ff]"
)


def splits_word(text: str, position: int) -> bool:
    if not 0 < position < len(text):
        return False
    before, after = text[position - 1], text[position]
    if _is_accent(after) or (_is_accent(before) and re.match(_LETTER, after)):
        return True
    return _INSIDE_WORD.match(text, position) is not None


def _is_accent(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"
