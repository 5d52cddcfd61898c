"""Values that follow a telling name after a space: in options, directives, tables and sentences."""

import re

from ask_google.safety.masking.literals import is_expression, is_prose
from ask_google.safety.masking.mentions import WORD, NameMention
from ask_google.safety.masking.names import TRANSLATIONS, Hint
from ask_google.safety.masking.randomness import SHORTEST_KEY, SHORTEST_PASSWORD, could_be_password, is_random_key
from ask_google.safety.masking.spans import REACH, SecretSpan
from ask_google.safety.masking.unspaced import UNSPACED_MARK

# These verbs and particles mean "is".
_VERBS = ("is", "was", "ist", "lautet", "est", "es", "é", "è", "jest", "là", "adalah", "—", "это", "هي")
_PARTICLES = "是为為は는은"
_WORDS_BEFORE_A_VALUE = (*_VERBS, "to", "string", "value")
_COMMON_NAMES = ("password", "token", "key", "secret")
# These are words of a language, unlike a directive such as `requirepass`.
_ORDINARY_WORDS = ("passphrase", "passwd", "passcode", "secret", *TRANSLATIONS)
# In nginx and Apache, an address follows these after a space. Assigned to, they hold a proxy's password.
_WEB_SERVER_DIRECTIVES = ("proxy_pass", "ProxyPass")

# Matches what stands between a name and its value.
_GAP = (
    r"(?: for [^\s:]{1,80}(?: [^\s:]{1,80})?(?::|(?= is)))?"  # password for user bob: …
    rf"(?: (?:{'|'.join(_VERBS)})(?: ?:)? "  # password is …
    rf"| ?[{_PARTICLES}][:：、]? ?"  # 密码是…
    r"| to "  # set the password to …
    r"| \| "  # the next cell of a table
    r"| [05789] "  # the kind of encoding in Cisco's `password 7 …`
    r"|[ \t])[ \t]*+"
)
# Matches a word that does not begin as an option or an operator does.
_NEXT_WORD = rf"(?![-(<>=&|]){WORD}"
_SQL_KEYWORD = r"(?i)\b(?:with|set) "
# Matches a colon, a call or an assignment. The = that pads base64 is none of these.
_SYNTAX = r"[:(]|=.*[^=]"
# Matches a command that sets the variable after it, such as Docker's ENV or `npm config set`.
_SETS_VARIABLE = r"\b(?:ENV|ARG|setenv|SetEnv|setx|set -g?x|(?i:config(?:ure)? set)) +$"
# Matches what stands before `password` in a .netrc file.
_NETRC_LOGIN = r"(?:machine \S+|default)\s+login \S+\s+$"


def is_in_plain_sentence(mention: NameMention) -> bool:
    """Return whether a plain word follows a plain name. This shortcut spares ordinary sentences the patterns."""
    if mention.hint != Hint.WEAK and mention.name.lower() not in _COMMON_NAMES:
        return False
    line = mention.source[mention.end : mention.end + REACH].partition("\n")[0]
    after_space = line[1:]
    next_word = after_space.partition(" ")[0].rstrip("?.,")
    if next_word in _WORDS_BEFORE_A_VALUE:
        return False
    # A value may follow later, as in "password for bob: …".
    if next_word == "for" and (":" in line or " is " in line):
        return False

    is_unspaced_word = mention.text.startswith(UNSPACED_MARK, mention.end + 1) and after_space[0] not in _PARTICLES
    is_plain_word = next_word.isalpha() and next_word.islower() and len(next_word) < SHORTEST_KEY
    if not is_unspaced_word and not is_plain_word:
        return False
    # In a .netrc file, even a plain word is the password.
    return "login" not in mention.line_before


def secrets_after_space(mention: NameMention) -> list[SecretSpan]:
    """Return the value that follows the name in an option, a directive, a table or a sentence, if it is a secret."""
    if mention.name in _WEB_SERVER_DIRECTIVES:
        return []
    gap_match = re.compile(_GAP).match(mention.source, mention.end)
    if not gap_match:
        return []
    gap = gap_match[0]
    start = gap_match.end()
    # More spaces than one set off the description in a program's help.
    is_option = mention.name.startswith("-") and gap == " "

    if string := mention.string_at(start):
        value = string[0][:REACH].strip("\"'`")
        if is_option or _is_statement(mention, string) or _sentence_gives_away(mention, value, gap):
            return mention.secrets_in_string(string)
        return []
    if is_option or "login " in mention.line_before:
        if unspaced_secrets := mention.unspaced_secrets(start, " "):
            return unspaced_secrets

    word = mention.match_at(_NEXT_WORD, start)
    if not word:
        return []
    value = mention.trimmed_value(word[0]).rstrip("?")
    if not value:
        return []
    end = start + len(value)
    if is_option:
        is_value = _is_argument_of_option(value)
    elif is_expression(value):
        return []
    else:
        is_value = gap.isspace() and _is_directive(mention, end)
    if is_value or _sentence_gives_away(mention, value, gap):
        return mention.secrets_in_span((start, end))
    return []


def _is_statement(mention: NameMention, string: re.Match[str]) -> bool:
    """Return whether a name and the string after it are SQL or a line of settings, and not a part of a sentence."""
    is_markdown_code = string.lastgroup == "ticks"
    if is_markdown_code:
        return False
    is_sql = mention.name == "PASSWORD" or re.search(_SQL_KEYWORD, mention.line_before) is not None
    return is_sql or mention.starts_line


def _is_argument_of_option(value: str) -> bool:
    # A sentence may be about the option: "--password is ignored".
    if value.isalpha() and is_prose(value):
        return False
    # Docker's `--secret id=…` only names a secret.
    return not value.startswith("id=")


def _is_directive(mention: NameMention, value_end: int) -> bool:
    """Return whether the name is set by a command or a line of settings that needs no sign: `requirepass hunter`."""
    if re.search(_SETS_VARIABLE, mention.line_before):
        return True
    if mention.name == "password":
        text_before = mention.text[max(mention.start - REACH, 0) : mention.start]
        return re.search(_NETRC_LOGIN, text_before) is not None
    if mention.hint != Hint.PASSWORD:
        return False
    # A directive is a compound such as `requirepass`, on a line that holds nothing but its one value.
    is_compound = mention.name.islower() and mention.name not in _ORDINARY_WORDS
    ends_line = not mention.rest_of_line(value_end).strip(";")
    return is_compound and mention.starts_line and ends_line


def _sentence_gives_away(mention: NameMention, value: str, gap: str) -> bool:
    """Return whether the word after the name is the secret itself, and not just how the sentence goes on."""
    if is_random_key(value) and not re.search(_SYNTAX, value):
        # Kubernetes gives its secrets random names, such as `default-token-x7k2p`.
        is_name_in_kubernetes = mention.name == "secret" and "-" in value
        return not is_name_in_kubernetes
    if mention.hint != Hint.PASSWORD:
        return False
    # Straight before a word, "secret" is usually an adjective.
    if mention.name.lower() == "secret" and gap == " ":
        return False
    if could_be_password(value):
        return True
    has_linking_word = gap.strip() not in ("", "|")
    return has_linking_word and value.isdigit() and len(value) >= SHORTEST_PASSWORD
