"""A telling name in its surroundings, and whether a value next to it is a secret."""

import re
from dataclasses import dataclass
from functools import cache

from ask_google.safety.masking import literals
from ask_google.safety.masking.literals import (
    QUOTED,
    REACH,
    SecretSpan,
    is_literal,
    is_random,
    is_unlike_words,
    value_span,
)
from ask_google.safety.masking.names import Hint, is_name_of_secret

_TYPE_ENDINGS = ("Str", "String", "Type", "Field", "Bytes", "PrivateKey", "PublicKey", "Token", "Credentials")
_compiled = cache(re.compile)
BARE = r"""(?:[^\s"'`\\]|\\(?![nrt"'])|["'](?=\w))"""
WORD = rf"{BARE}{{1,{REACH}}}+"


@dataclass(slots=True)
class Mention:
    source: str
    text: str  # the source, delimited
    name: str
    start: int
    end: int
    hint: Hint
    typed: bool

    @property
    def lead(self) -> str:
        return self.text[max(self.start - REACH, 0) : self.start].rpartition("\n")[2]

    @property
    def starts_line(self) -> bool:
        return not self.lead.strip(" \t-+#>\ufeff")

    @property
    def is_label(self) -> bool:
        """Whether the name could be a word of a sentence, unlike an identifier, a quoted name or an indented one."""
        is_word = not re.search(r"[_.]|[a-z][A-Z]|^-", self.name) and self.text[self.end] not in "\"'\\"
        return is_word and not re.fullmatch("[ \t]+", self.lead)

    def at(self, pattern: str, position: int) -> re.Match[str] | None:
        return _compiled(pattern).match(self.text, position)

    def rest_of_line(self, position: int) -> str:
        return self.text[position : position + REACH].partition("\n")[0].rstrip()

    def quoted(self, position: int) -> re.Match[str] | None:
        fenced = r'"""\s*+(?P<long>[^"]{1,4000}?)"""|`(?P<ticks>[^`\s]++)`'
        return self.at(rf"(?:[bruf@N]|\$(?='))?(?:{fenced}|{QUOTED})", position)

    def strings(self, quoted: re.Match[str]) -> list[SecretSpan]:
        """A string, and its new value if this is a change."""
        start, end = value_span(quoted)
        quote = self.text[start - 1]
        if quoted[0][0] == "f" and "{" in quoted[0]:
            return []
        if self.text[start] in " ,.;)]}+" and (self.lead + self.text[self.start : start - 1]).count(quote) % 2:
            return []  # the quote closes the string that holds the name: "token=" + token + "&"
        arrow = self.at(r" [-=]> ", quoted.end())
        new = self.quoted(arrow.end()) if arrow else None
        return self.if_secret((start, end)) + (self.if_secret(value_span(new)) if new else [])

    def if_secret(self, span: SecretSpan) -> list[SecretSpan]:
        """For text that is known to be no code: a string, an element's content or an option's argument."""
        value = self.source[span[0] : min(span[1], span[0] + REACH)]
        is_type = value[:1].isupper() and value.isalnum() and value.endswith(_TYPE_ENDINGS)
        is_sentence = self.text[self.end] == '"' and value.endswith((".", "。"))  # an error about a field of JSON
        is_message = literals.is_message(value) or (is_sentence and not is_unlike_words(value[:-1]))
        if is_type or is_message or not is_literal(value):
            return []
        tests = {Hint.WEAK: self.is_key, Hint.TOKEN: self._is_token, Hint.PASSWORD: self._is_password}
        return [span] if tests[self.hint](value) else []

    def unspaced(self, start: int, sign: str) -> list[SecretSpan]:
        """Never in typed text, where nothing tells such a value from the rest of the question."""
        if self.typed or self.hint == Hint.WEAK or "\x1f" not in self.text[start : start + 40]:
            return []
        spans = literals.unspaced_value(self.source, self.text, start)
        if not spans or self.text[spans[0][1] - 1] != "\x1f" or (self.hint == Hint.PASSWORD and sign == "="):
            return spans
        is_setting = self.hint == Hint.PASSWORD and (sign != ":" or not self.is_label or self.name == "password")
        return self.if_secret(spans[0]) if is_setting else []  # letters alone may also be a message

    def trimmed(self, word: str) -> str:
        """Without the next field, or the punctuation of the text around it."""
        if self.name.isupper() and self.starts_line and not word.endswith((",", ";")):
            return word
        ends = r"[&#]|[;,][\w ]+[=:]|</|%26" if self.lead.endswith(("?", "&", "&amp;")) else r"[;,&][\w.-]+=|</"
        word = re.split(ends, word, maxsplit=1)[0]
        if self.lead.endswith((";", "; ")):
            word = word if word.startswith("{") else word.partition(";")[0]
        unopened = sum(map(word.count, ")]}")) - sum(map(word.count, "([{"))
        while word and (word[-1] in ",;:." or (word[-1] in ")]}" and unopened > 0)):
            word, unopened = word[:-1], unopened - (word[-1] in ")]}")
        return word

    def extended(self, spans: list[SecretSpan]) -> list[SecretSpan]:
        """Follow a value that was judged by its start to its end."""
        if len(spans) != 1 or spans[0][1] - spans[0][0] < REACH - 2:
            return spans
        start, end = spans[0]
        rest = self.at(r"[^\r\n]*+" if " " in self.text[start:end] else rf"{BARE}*+", end)
        return [(start, rest.end() if rest else end)]

    def _is_password(self, value: str) -> bool:
        """Anything is, unless it only repeats the name, or names a variable."""
        letters, name = (text.lower().replace("_", "").replace("-", "") for text in (value, self.name))
        is_variable = "_" in value and is_name_of_secret(value) and (value.isupper() or letters in name)
        return letters != name and not is_variable

    def _is_token(self, value: str) -> bool:
        may_be_error = self.text[self.end] != "=" and self.name.lower() not in ("pass", "pw") and self.is_label
        if len(value) < 6 or is_name_of_secret(value) or (may_be_error and literals.is_code(value)):
            return False
        if " " in value:
            return len(value) >= 32 and is_random(value)
        is_long_word = (self.name.isupper() or len(value) >= 16) and value.isascii() and not re.search(r"[/.]", value)
        return is_long_word or is_unlike_words(value)

    def is_key(self, value: str) -> bool:
        """Under a weak name, only a random value counts; a shorter one will do in an environment variable."""
        if self.name.isupper() and self.name.endswith(("_AUTH", "_SALT", "_KEY")) and len(value) >= 8:
            return is_random(value) or (is_unlike_words(value) and value.isalnum())
        return len(value) >= 16 and not re.search(r" |/.*\.|:.*:|\]|\\", value) and is_random(value)
