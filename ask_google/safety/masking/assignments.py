"""Values that are assigned or passed to a telling name, in settings, code and logs.

A quoted value is plainly a literal. Most of this file is about unquoted ones, which may also be code or a message:
compare `password=hunter` with `password = user_input` and `Password: too short`.

`touches_sign` is true where no space stands on either side of the sign, as in `password=hunter`. That is evidence of a
literal, because a shell allows no spaces there, and most code has them.
"""

import re
from enum import Enum, auto

from ask_google.safety.masking.literals import is_expression, is_literal, is_prose
from ask_google.safety.masking.mentions import WORD, NameMention
from ask_google.safety.masking.names import Hint, hint_of, is_name_of_secret
from ask_google.safety.masking.randomness import SHORTEST_KEY, SHORTEST_PIN, is_random, is_random_key, is_unlike_words
from ask_google.safety.masking.spans import SecretSpan
from ask_google.safety.masking.unspaced import UNSPACED_MARK

# This stands in for the sign when the value is in a field of its own: {"name": "DB_PASSWORD", "value": …}.
FIELD_SIGN = "field"
_FEWEST_WORDS_IN_PASSPHRASE = 4

# Matches a value of a .env file that runs over several lines, with its quotes.
_LINES_IN_QUOTES = r'(?<==)"([^"]{1,8000}+)"(?=\r?\n|$)'
# Matches the `|` or `>-` that opens a block of YAML.
_BLOCK_INDICATOR = r"[|>][+-]?[ \t]*(?=\r?\n)"
# Matches the lines of such a block, which are those that are indented as far as its first.
_BLOCK = r"\r?\n(?P<indent> ++)(?P<content>[^\r\n]++(?:(?:\r?\n)++(?P=indent)[^\r\n]++)*+)"
_END_OF_STATEMENT = r"[,;)]|\r?\n|$"
# Matches a variable with a default, such as ${DB_PW:-hunter2}.
_VARIABLE_WITH_DEFAULT = r"\$\{[\w.]{1,80}:[-=]?(?P<default>[^\s{}?]{1,200})\}"
# Matches the code that leads up to a string in `process.env.X || "…"` or `SecretStr("…")`.
_CODE_BEFORE_STRING = (
    r"""[\w.\[\]()"']{1,80} (?:\|\||\?\?|\?:|or) """
    r"|(?:SecretStr|Secret|String::from|[\w.]{0,20}quote(?:_plus)?|\[\]byte|Some)\("
)
# Matches a value that is code wherever it stands, such as `os.environ` or `read(path)`.
_PLAINLY_CODE = r"(?:process|os|self|this|settings|config|env|var)\.|[a-z_.]+[(\[](?:$|.*[)\]]$)"
_NUMBER = r"[\d.,+-]+"
# Matches where a comment begins after a value, as in `hunter # the old one`.
_COMMENT = r"\s[#;]"
# Matches a sign, a bracket, a quote or an operator, none of which an unquoted passphrase has.
_SYNTAX = r"[=(\[{|\"'`;,:]| [-+*/?&\\]"
_END_OF_ARGUMENT = r",|\s{0,80}\)"
# Matches after a word if the line goes on with anything but a comment.
_MORE_ON_THE_LINE = rf"[,;:]|\s{{0,80}}[)}}.]| *{UNSPACED_MARK}| +[^\s#]"
# Matches the `user: ` of a log's line.
_USER_LABEL = r"(?i)\b(?:user|username|login): "
# Matches from the end of a quoted name to the next argument, as in `getenv("NAME", default=`.
_NEXT_ARGUMENT = r"""["'],\s{0,40}(?:default=)?"""
# Matches the `e("` before the name in `define("NAME"`.
_START_OF_CALL = r"""\w\( ?["']$"""
# Matches `password`, `setPassword` or `with_password`.
_PASSWORD_SETTER = r"(?:set|with)?_?[Pp]assword"


class _Extent(Enum):
    """How much of the rest of a line is the value."""

    FIRST_WORD = auto()
    WHOLE_LINE = auto()  # It is a passphrase.
    NOTHING = auto()  # It is a sentence.


def secrets_after_sign(mention: NameMention, start: int, sign: str) -> list[SecretSpan]:
    """Return the secrets in the value at `start`, which follows a sign such as `=` or `:`."""
    opening = mention.text[start : start + 3]
    # Three letters or digits begin an unquoted value, which is the common case. A string such as b"…" has fewer.
    if opening.isalnum():
        return _secrets_in_unquoted(mention, start, sign)
    if not opening:
        return []

    if string := mention.string_at(start):
        return mention.secrets_in_string(string)
    is_line_of_env_file = mention.name.isupper() and not mention.line_before
    if is_line_of_env_file:
        if lines := mention.match_at(_LINES_IN_QUOTES, start):
            return mention.secrets_in_span(lines.span(1))
    if sign in (":", FIELD_SIGN):
        if indicator := mention.match_at(_BLOCK_INDICATOR, start):
            return _secrets_in_block(mention, indicator.end())
    if opening.startswith(("\r", "\n")):
        return _secrets_on_next_line(mention, start)
    # Of a list such as ["…"], only the first item is judged.
    if opening.startswith("["):
        if first_item := mention.string_at(start + 1):
            return mention.secrets_in_string(first_item) if is_unlike_words(first_item[0]) else []
    has_unclosed_quote = opening.startswith(('"', "'")) and opening[1:2].isalnum()
    if has_unclosed_quote:
        start += 1
    return _secrets_in_unquoted(mention, start, sign)


def secrets_in_call(mention: NameMention) -> list[SecretSpan]:
    """Return the string in `define("NAME", "…")` or `setPassword("…")` if it is a secret."""
    if comma := mention.match_at(_NEXT_ARGUMENT, mention.end):
        if string := mention.string_at(comma.end()):
            return mention.secrets_in_string(string) if _is_value_of_quoted_name(mention, string[0]) else []
    if mention.text.startswith("(", mention.end):
        if string := mention.string_at(mention.end + 1):
            return mention.secrets_in_string(string) if _is_secret_argument(mention, string[0]) else []
    return []


def _secrets_in_block(mention: NameMention, position: int) -> list[SecretSpan]:
    """Return the block of YAML that begins on the line after `position`, if its first line looks like a secret."""
    block = mention.match_at(_BLOCK, position)
    if not block:
        return []
    line_before = mention.line_before
    indent_of_name = len(line_before) - len(line_before.lstrip(" -"))
    if len(block["indent"]) <= indent_of_name:
        return []
    first_line = mention.rest_of_line(block.start("content"))
    is_secret = mention.is_key(first_line) if mention.hint == Hint.WEAK else is_literal(first_line)
    return [block.span("content")] if is_secret else []


def _secrets_on_next_line(mention: NameMention, position: int) -> list[SecretSpan]:
    """Return the string that a formatter has moved to the line below its name, if it is a secret."""
    spaces = mention.match_at(r"\s{1,80}", position)
    if not spaces:
        return []
    string = mention.string_at(spaces.end())
    if not string or not mention.match_at(_END_OF_STATEMENT, string.end()):
        return []
    return mention.secrets_in_string(string)


def _secrets_in_unquoted(mention: NameMention, start: int, sign: str) -> list[SecretSpan]:
    """Return the unquoted value at `start`, in any script and of any length, if it is a secret."""
    if unspaced_secrets := mention.unspaced_secrets(start, sign):
        return unspaced_secrets
    return mention.extended_to_end(_secrets_in_words(mention, start, sign))


def _secrets_in_words(mention: NameMention, start: int, sign: str) -> list[SecretSpan]:
    """Return the unquoted word at `start`, or the passphrase that it begins, if that is a secret."""
    word = mention.match_at(WORD, start)
    if not word:
        return []
    if word[0].isalnum() and is_random_key(word[0]):
        is_called = mention.text.startswith("(", word.end())
        return [] if is_called else [word.span()]

    value = mention.trimmed_value(word[0])
    if not value or not is_literal(value):
        variable = mention.match_at(_VARIABLE_WITH_DEFAULT, start)
        return mention.secrets_in_span(variable.span("default")) if variable else []

    touches_sign = start == mention.end + len(sign)
    if sign in (":", "=", FIELD_SIGN):
        line = re.split(_COMMENT, mention.rest_of_line(start))[0].rstrip()
        if " " in line:
            extent = _extent_of_value(mention, line, sign, touches_sign=touches_sign)
            if extent is _Extent.WHOLE_LINE:
                return [(start, start + len(line))]
            if extent is _Extent.NOTHING:
                return []
    return _secrets_in_word(mention, value, start, sign, touches_sign=touches_sign)


def _extent_of_value(mention: NameMention, line: str, sign: str, *, touches_sign: bool) -> _Extent:
    """Return how much of a line of several words is the value."""
    # A value with spaces needs a line to itself. After a `value` field, closing punctuation shows that it has none.
    fills_line = line[-1].isalnum() if sign == FIELD_SIGN else mention.starts_line
    if not fills_line:
        return _Extent.FIRST_WORD

    words = line.split(" ")
    if not _could_be_passphrase(mention, line, sign):
        first_stands_alone = touches_sign or sign == FIELD_SIGN or is_unlike_words(words[0]) or is_expression(words[0])
        return _Extent.FIRST_WORD if first_stands_alone else _Extent.NOTHING

    # In `PGPASSWORD=x psql`, the other words are a command.
    has_many_plain_words = len(words) >= _FEWEST_WORDS_IN_PASSPHRASE and line.replace(" ", "").isalpha()
    is_command = touches_sign and not has_many_plain_words and "PHRASE" not in mention.name
    return _Extent.FIRST_WORD if is_command else _Extent.WHOLE_LINE


def _could_be_passphrase(mention: NameMention, line: str, sign: str) -> bool:
    """Return whether several unquoted words could be one password, and are neither a sentence nor code."""
    if mention.typed or mention.hint != Hint.PASSWORD:
        return False
    # `passwd` is also a program, which begins its messages with its name.
    if mention.name == "passwd" or UNSPACED_MARK in line:
        return False
    # After a label, accents and capitals are those of a sentence.
    if mention.is_label:
        if not line.isascii():
            return False
        if sign == ":" and mention.name != "password" and not line.islower():
            return False
    return not re.search(_SYNTAX, line) and not is_prose(line)


def _secrets_in_word(
    mention: NameMention, value: str, start: int, sign: str, *, touches_sign: bool
) -> list[SecretSpan]:
    """Return the single unquoted word `value` if it is a secret. If it begins some code, a string there may be."""
    end = start + len(value)
    if touches_sign and _is_setting(mention, value, end):
        return mention.secrets_in_span((start, end))
    if is_expression(value):
        return _secrets_in_expression(mention, start)

    if sign == FIELD_SIGN:
        may_be_secret = True
    elif is_unlike_words(value):
        may_be_secret = not _is_count(mention, value)
    else:
        may_be_secret = _is_plain_word_a_value(mention, value, end, sign, touches_sign=touches_sign)
    return mention.secrets_in_span((start, end)) if may_be_secret else []


def _secrets_in_expression(mention: NameMention, start: int) -> list[SecretSpan]:
    """Return the string in code such as `process.env.X || "…"` or `SecretStr("…")` if it is a secret."""
    code = mention.match_at(_CODE_BEFORE_STRING, start)
    if not code:
        return []
    string = mention.string_at(code.end())
    return mention.secrets_in_string(string) if string else []


def _is_setting(mention: NameMention, value: str, end: int) -> bool:
    """Return whether the name is a shell variable, an option or a field of a URL, where no value is code."""
    is_argument = mention.text.startswith((",", ")"), end)
    if is_argument or re.match(_PLAINLY_CODE, value):
        return False
    if mention.name.isupper() or mention.name.startswith("-"):
        return True
    # These stand before a field of a URL's query or of a connection string, and before the name in `--env=name=…`.
    return mention.line_before.endswith(("?", "&", ";", "; ", "="))


def _is_count(mention: NameMention, value: str) -> bool:
    """Return whether the value is a number that is no PIN, as in `token: 1024`."""
    if not re.fullmatch(_NUMBER, value):
        return False
    return mention.hint != Hint.PASSWORD or len(value) < SHORTEST_PIN


def _is_plain_word_a_value(mention: NameMention, value: str, end: int, sign: str, *, touches_sign: bool) -> bool:
    """Return whether a plain word stands where a settings file would have it, and not in code or in a message."""
    if mention.hint != Hint.PASSWORD and not mention.name.isupper():
        return False
    line_before = mention.line_before
    if touches_sign and sign == "=":
        is_argument = mention.match_at(_END_OF_ARGUMENT, end) or line_before.endswith(("(", ", "))
        return not is_argument and not is_name_of_secret(value)
    if mention.match_at(_MORE_ON_THE_LINE, end):
        return False
    if sign == ":":
        # Besides YAML, there is the log's "user: bob password: hunter".
        return mention.starts_line or re.search(_USER_LABEL, line_before) is not None
    # A line of an INI file is not indented, and most code is.
    is_code = bool(line_before) or mention.name.startswith(("self.", "this."))
    return not is_code and not is_name_of_secret(value)


def _is_value_of_quoted_name(mention: NameMention, string: str) -> bool:
    """Return whether the string after `"NAME",` is that name's value, and not just the next item of a list."""
    value = string.strip("\"'")
    line_before = mention.line_before
    if mention.name.startswith("--"):
        # A command as a list has a value here. A call such as `add_argument("--password", "…")` has none.
        is_next_option = value.startswith("-")
        declares_option = line_before.endswith(('("', "('"))
        return not is_next_option and not declares_option
    is_first_argument = re.search(_START_OF_CALL, line_before)
    if is_first_argument and not is_name_of_secret(value):
        return True
    before_opening_quote = line_before[:-1]
    is_first_item = before_opening_quote.endswith(("(", "[", "{"))
    return is_first_item and is_unlike_words(value)


def _is_secret_argument(mention: NameMention, string: str) -> bool:
    """Return whether the string, with its quotes, may be a secret when the telling name is called with it."""
    function = mention.name.rpartition(".")[2]
    if hint_of(function) == Hint.PASSWORD:
        return re.fullmatch(_PASSWORD_SETTER, function) is not None or is_unlike_words(string)
    return len(string) >= SHORTEST_KEY + len('""') and is_random(string)
