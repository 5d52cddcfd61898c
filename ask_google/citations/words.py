"""Says where words begin and end, in any script."""

import re
import unicodedata

# These are the character ranges of Thai, Lao, Burmese, Khmer, Japanese and Chinese. They are written without spaces,
# so any gap between two of their characters may end a word.
UNSPACED_SCRIPTS = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)

_LETTER = rf"[^\W{UNSPACED_SCRIPTS}]"  # Digits and the underscore count as letters here.
_JOINING_PUNCTUATION = r"[.'’/@:-]"
_ZERO_WIDTH_JOINERS = r"\u200c\u200d"
_EMOJI_MODIFIERS = r"\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"  # These are skin tones and the tags of regional flags.
_HALF_OF_FLAG = r"[\U0001f1e6-\U0001f1ff]"

# This matches at a position that is inside a word. In the examples, ^ marks the position.
_INSIDE_WORD = re.compile(
    rf"""
      (?<={_LETTER}) (?: {_LETTER} | {_JOINING_PUNCTUATION}{_LETTER} | [+\#%] )     # wo^rd, Node^.js, C^#
    | (?<={_LETTER}{_JOINING_PUNCTUATION}) {_LETTER}                                # Node.^js
    | (?<=\+) \+                                                                    # C+^+
    | (?<=[\w:%.*]) \\ [^\s<]                                                       # Users^\me
    | (?<=\w) : \\                                                                  # C^:\Users
    | (?<=\\\.) \w                                                                  # me\.^config
    | (?<=\d) , \d                                                                  # 1^,000
    | (?<=\d,) \d                                                                   # 1,^000
    | (?<=[$€£]) \d                                                                 # $^5
    | (?<=[{_ZERO_WIDTH_JOINERS}]) \S
    | [{_ZERO_WIDTH_JOINERS}{_EMOJI_MODIFIERS}]
    | (?<={_HALF_OF_FLAG}) {_HALF_OF_FLAG}
    """,
    re.VERBOSE,
)


def splits_word(text: str, position: int) -> bool:
    """Return whether inserting text at this position would split a word, a number, a path or an emoji."""
    if not 0 < position < len(text):
        return False

    # The `\w` of a regular expression leaves out combining marks, such as accents and the vowel signs of Hindi.
    before = text[position - 1]
    after = text[position]
    if _is_combining_mark(after):
        return True
    if _is_combining_mark(before) and re.match(_LETTER, after):
        return True
    return _INSIDE_WORD.match(text, position) is not None


def _is_combining_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
