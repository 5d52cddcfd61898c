"""A telling name in its surroundings, and whether a value next to it is a secret."""

import re

from ask_google.safety.masking.literals import (
    QUOTED,
    REACH,
    Span,
    is_literal,
    is_message,
    is_random,
    is_unlike_words,
    lead_of,
    value_span,
)
from ask_google.safety.masking.names import Hint, is_name_of_secret, is_type_name

BARE = r"""(?:[^\s"'`\\]|\\(?![nrt"'])|["'](?=\w))"""


class Mention:
    """One telling name, and the text around it."""

    def __init__(self, text: str, start: int, end: int, hint: Hint) -> None:
        self.text, self.start, self.end, self.hint = text, start, end, hint
        self.name = text[start:end]

    @property
    def lead(self) -> str:
        return lead_of(self.text, self.start)

    @property
    def starts_line(self) -> bool:
        return not self.lead.strip(" \t-+#>\ufeff")

    def at(self, pattern: str, position: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, position)

    def rest_of_line(self, position: int) -> str:
        return self.text[position : position + REACH].partition("\n")[0].rstrip()

    def quoted(self, position: int) -> re.Match[str] | None:
        fenced = r'"""\s*+(?P<long>[^"]{1,4000}?)"""|`(?P<ticks>[^`\s]++)`|“(?P<curly>[^“”\n]++)”'
        return self.at(rf"(?:[bruf@N]|\$(?='))?(?:{fenced}|{QUOTED})", position)

    def strings(self, quoted: re.Match[str]) -> list[Span]:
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

    def if_secret(self, span: Span) -> list[Span]:
        """For text that is known to be no code: a string, an element's content or an option's argument."""
        value = self.text[span[0] : min(span[1], span[0] + REACH)]
        if not is_literal(value) or is_message(value) or is_type_name(value):
            return []
        if self.hint == Hint.WEAK:
            is_secret = self.is_key(value)
        elif self.hint == Hint.TOKEN:
            is_secret = self._is_token(value)
        else:
            is_secret = not self._is_echo(value)
        return [span] if is_secret else []

    def trimmed(self, word: str) -> str:
        """Without the next field, or the punctuation of the text around it."""
        if self.name.isupper() and self.starts_line and not word.endswith((",", ";")):
            return word
        ends = r"[&#]|[;,][\w ]+[=:]|</|%26" if self.lead.endswith(("?", "&", "&amp;")) else r"[;,&][\w.-]+=|</"
        word = re.split(ends, word, maxsplit=1)[0]
        if self.lead.endswith((";", "; ")):
            word = word if word.startswith("{") else word.partition(";")[0]
        while word and (
            word[-1] in ",;:." or (word[-1] in ")]}" and sum(map(word.count, ")]}")) > sum(map(word.count, "([{")))
        ):
            word = word[:-1]
        return word

    def whole(self, spans: list[Span]) -> list[Span]:
        """Follow a value that was judged by its start to its end."""
        if len(spans) != 1 or spans[0][1] - spans[0][0] < REACH - 2:
            return spans
        start, end = spans[0]
        rest = self.at(r"[^\r\n]*+" if " " in self.text[start:end] else rf"{BARE}*+", end)
        return [(start, rest.end() if rest else end)]

    def _is_echo(self, value: str) -> bool:
        """Whether the value only repeats the name, or names a variable."""
        letters, name = (text.lower().replace("_", "").replace("-", "") for text in (value, self.name))
        return letters == name or (is_name_of_secret(value) and "_" in value and (value.isupper() or letters in name))

    def _is_token(self, value: str) -> bool:
        if len(value) < 6 or is_name_of_secret(value):
            return False
        if " " in value:
            return len(value) >= 32 and is_random(value)
        return is_unlike_words(value) or ((self.name.isupper() or len(value) >= 16) and not re.search(r"[/.]", value))

    def is_key(self, value: str) -> bool:
        """Under a weak name, only a random value counts; a shorter one will do in an environment variable."""
        if self.name.isupper() and self.name.endswith(("_AUTH", "_SALT", "_KEY")) and len(value) >= 8:
            return is_random(value) or (is_unlike_words(value) and value.isalnum())
        return len(value) >= 16 and not re.search(r" |/.*\.|:.*:|\]|\\", value) and is_random(value)
