"""A telling name in its surroundings, and whether a value next to it is a secret."""

import re
from dataclasses import dataclass
from functools import cache

from ask_google.safety.masking.literals import is_literal, is_message
from ask_google.safety.masking.names import Hint, is_name_of_secret
from ask_google.safety.masking.randomness import (
    SHORTEST_KEY,
    SHORTEST_PASSWORD,
    is_error_code,
    is_random,
    is_unlike_words,
)
from ask_google.safety.masking.spans import QUOTED, REACH, SecretSpan, value_span
from ask_google.safety.masking.unspaced import UNSPACED_MARK, unspaced_value

_CHARACTER_OF_WORD = (
    r"""(?:[^\s"'`\\]"""
    r"""|\\(?![nrt"'])"""  # a backslash, unless it begins an escape such as \n
    r"""|["'](?=\w))"""  # a quote inside a word, as in it's
)
# Matches an unquoted value, up to REACH characters of it.
WORD = rf"{_CHARACTER_OF_WORD}{{1,{REACH}}}+"
_REST_OF_WORD = rf"{_CHARACTER_OF_WORD}*+"
_REST_OF_LINE = r"[^\r\n]*+"
# Matches a string of any programming language. The last group that took part holds its content.
_STRING = (
    r"(?:[bruf@N]|\$(?='))?"  # a prefix, as in b"…", N'…' or $'…'
    r'(?:"""\s*+(?P<long>[^"]{1,4000}?)"""'
    r"|`(?P<ticks>[^`\s]++)`"
    rf"|{QUOTED})"
)
# Matches the arrow of a change, as Terraform prints one: "old" -> "new".
_ARROW = r" [-=]> "
# These match where the next field begins: `&next`, `; Encrypt=` or an XML tag.
_END_OF_QUERY_FIELD = r"[&#]|[;,][\w ]+[=:]|</|%26"
_END_OF_FIELD = r"[;,&][\w.-]+=|</"
# Matches what an identifier or an option has and a word has not: `db_pw`, `db.pw`, `dbPw` or `--pw`.
_SIGN_OF_IDENTIFIER = r"[_.]|[a-z][A-Z]|^-"
# Matches what a phrase, a path, an IPv6 or MAC address or an index has, and a key has not.
_NOT_IN_A_KEY = r" |/.*\.|:.*:|\]|\\"

_TYPE_ENDINGS = ("Str", "String", "Type", "Field", "Bytes", "PrivateKey", "PublicKey", "Token", "Credentials")
_KEY_VARIABLE_ENDINGS = ("_AUTH", "_SALT", "_KEY")
_SHORTEST_KEY_IN_VARIABLE = 8
_SHORTEST_TOKEN_WITH_SPACES = 32
_UNSPACED_REACH = 40  # A value counts as one of an unspaced script only if such a letter comes this early in it.
# After a string's closing quote, code goes on with one of these.
_AFTER_CLOSING_QUOTE = " ,.;)]}+"

# A pattern is matched at a position many times in a long log, and this look-up is quicker than that of `re` itself.
_compiled = cache(re.compile)


@dataclass(slots=True)
class NameMention:
    """One occurrence of a telling name, such as `DB_PASSWORD` or `--token`, in a text.

    The methods that return a list give the spans to mask, so an empty list means that the value is no secret.
    """

    source: str  # This is the whole text, as it was given.
    text: str  # This is the same text after `with_plain_signs`.
    name: str
    start: int  # These two are the positions of the name, and not of its value.
    end: int
    hint: Hint
    typed: bool  # A person typed the text.

    @property
    def line_before(self) -> str:
        """What stands before the name on its line."""
        return self.text[max(self.start - REACH, 0) : self.start].rpartition("\n")[2]

    @property
    def starts_line(self) -> bool:
        """Whether only indentation, or the marks of a list, a diff, a comment or a quotation, come before the name."""
        return not self.line_before.strip(" \t-+#>\ufeff")

    @property
    def is_label(self) -> bool:
        """Whether the name could be a word of a sentence, unlike an identifier, a quoted name or an indented one."""
        if re.search(_SIGN_OF_IDENTIFIER, self.name):
            return False
        is_quoted = self.text[self.end] in "\"'\\"
        if is_quoted:
            return False
        is_indented = re.fullmatch("[ \t]+", self.line_before)
        return not is_indented

    def match_at(self, pattern: str, position: int) -> re.Match[str] | None:
        """Match the pattern at this position of the text."""
        return _compiled(pattern).match(self.text, position)

    def string_at(self, position: int) -> re.Match[str] | None:
        """Match the quoted string that begins at this position."""
        return self.match_at(_STRING, position)

    def rest_of_line(self, position: int) -> str:
        """Return the text from this position to the end of its line, up to REACH characters of it."""
        return self.text[position : position + REACH].partition("\n")[0].rstrip()

    def secrets_in_string(self, string: re.Match[str]) -> list[SecretSpan]:
        """Return the string's content if it is a secret. In a change such as `"old" -> "new"`, both are judged."""
        is_f_string = string[0].startswith("f") and "{" in string[0]
        if is_f_string:
            return []
        start, end = value_span(string)
        if self.text[start] in _AFTER_CLOSING_QUOTE and self._is_closing_quote(start - 1):
            return []
        secrets = self.secrets_in_span((start, end))
        if arrow := self.match_at(_ARROW, string.end()):
            if new_string := self.string_at(arrow.end()):
                secrets += self.secrets_in_span(value_span(new_string))
        return secrets

    def secrets_in_span(self, span: SecretSpan) -> list[SecretSpan]:
        """Return the span in a list if its value is a secret under this name, and otherwise an empty list.

        The caller knows that the value is not code: it is a string, an element's content or an option's argument.
        """
        start, end = span
        value = self.source[start : min(end, start + REACH)]
        if _is_name_of_type(value) or self._is_message(value) or not is_literal(value):
            return []
        if self.hint == Hint.PASSWORD:
            is_secret = self._is_password(value)
        elif self.hint == Hint.TOKEN:
            is_secret = self._is_token(value)
        else:
            is_secret = self.is_key(value)
        return [span] if is_secret else []

    def is_key(self, value: str) -> bool:
        """Return whether the value is random enough to be a secret under a weak name."""
        is_key_variable = self.name.isupper() and self.name.endswith(_KEY_VARIABLE_ENDINGS)
        if is_key_variable and len(value) >= _SHORTEST_KEY_IN_VARIABLE:
            return is_random(value) or (value.isalnum() and is_unlike_words(value))
        if len(value) < SHORTEST_KEY or re.search(_NOT_IN_A_KEY, value):
            return False
        return is_random(value)

    def unspaced_secrets(self, start: int, sign: str) -> list[SecretSpan]:
        """Return the unquoted value at `start`, which follows `sign`, if it is a secret in an unspaced script."""
        # In typed text, nothing tells such a value from the rest of the question.
        if self.typed or self.hint == Hint.WEAK:
            return []
        if UNSPACED_MARK not in self.text[start : start + _UNSPACED_REACH]:
            return []
        spans = unspaced_value(self.source, self.text, start)
        if not spans:
            return []
        _, end = spans[0]
        ends_in_unspaced_letter = self.text[end - 1] == UNSPACED_MARK
        if not ends_in_unspaced_letter:
            return spans

        # A value that ends in letters may also be a message, so it counts only as the setting of a password.
        if self.hint != Hint.PASSWORD:
            return []
        if sign == "=":
            return spans
        if sign == ":" and self.is_label and self.name != "password":
            return []
        return self.secrets_in_span(spans[0])

    def trimmed_value(self, word: str) -> str:
        """Return an unquoted value without the next field, and without the punctuation of the text around it."""
        # In a .env file, every character up to the space belongs to the value.
        if self.name.isupper() and self.starts_line and not word.endswith((",", ";")):
            return word
        line_before = self.line_before
        is_in_query = line_before.endswith(("?", "&", "&amp;"))
        end_of_field = _END_OF_QUERY_FIELD if is_in_query else _END_OF_FIELD
        word = re.split(end_of_field, word, maxsplit=1)[0]
        # In a connection string a semicolon ends the value, unless that is in braces.
        is_in_connection_string = line_before.endswith((";", "; "))
        if is_in_connection_string and not word.startswith("{"):
            word = word.partition(";")[0]
        return _without_closing_punctuation(word)

    def extended_to_end(self, spans: list[SecretSpan]) -> list[SecretSpan]:
        """Return the spans as they are, unless they are the start of one secret that was too long to judge whole."""
        if len(spans) != 1:
            return spans
        start, end = spans[0]
        was_cut_off = end - start >= REACH - 2  # Trimming may have taken a little off what was read.
        if not was_cut_off:
            return spans
        is_phrase = " " in self.text[start:end]
        rest = self.match_at(_REST_OF_LINE if is_phrase else _REST_OF_WORD, end)
        return [(start, rest.end())] if rest else spans

    def _is_closing_quote(self, position: int) -> bool:
        """Return whether the quote here closes the string that holds the name, as in `"token=" + token + "&"`."""
        line_so_far = self.line_before + self.text[self.start : position]
        return line_so_far.count(self.text[position]) % 2 == 1

    def _is_message(self, value: str) -> bool:
        if is_message(value):
            return True
        # An API reports an error about a field under that field's name: {"password": "Trop court."}.
        is_json_field = self.text[self.end] == '"'
        return is_json_field and value.endswith((".", "。")) and not is_unlike_words(value[:-1])

    def _is_password(self, value: str) -> bool:
        """Return whether the value could be a password. Anything could, but the name itself or that of a variable."""
        value_letters = _without_separators(value)
        name_letters = _without_separators(self.name)
        if value_letters == name_letters:
            return False
        if "_" in value and is_name_of_secret(value):
            is_variable = value.isupper() or value_letters in name_letters
            return not is_variable
        return True

    def _is_token(self, value: str) -> bool:
        """Return whether the value could be one that a machine issued."""
        if len(value) < SHORTEST_PASSWORD or is_name_of_secret(value):
            return False
        # A message such as "invalid token: AADSTS50126" has an error code after its label.
        is_assigned = self.text[self.end] == "="
        may_be_message = not is_assigned and self.name.lower() not in ("pass", "pw") and self.is_label
        if may_be_message and is_error_code(value):
            return False
        if " " in value:
            return len(value) >= _SHORTEST_TOKEN_WITH_SPACES and is_random(value)
        # Even a plain word counts if it is as long as a key or is in an environment variable, unless it is a path.
        if self.name.isupper() or len(value) >= SHORTEST_KEY:
            if value.isascii() and "/" not in value and "." not in value:
                return True
        return is_unlike_words(value)


def _is_name_of_type(value: str) -> bool:
    return value[:1].isupper() and value.isalnum() and value.endswith(_TYPE_ENDINGS)


def _without_separators(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _without_closing_punctuation(word: str) -> str:
    """Strip punctuation from the end of a word, and also each closing bracket that the word did not open."""
    unopened_brackets = sum(map(word.count, ")]}")) - sum(map(word.count, "([{"))
    word = word.rstrip(",;:.")
    while unopened_brackets > 0 and word.endswith((")", "]", "}")):
        word = word[:-1].rstrip(",;:.")
        unopened_brackets -= 1
    return word
