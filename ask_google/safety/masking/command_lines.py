"""Passwords that common commands take by a short option or by position."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ask_google.safety.masking.literals import is_literal, is_prose
from ask_google.safety.masking.names import is_name_of_secret
from ask_google.safety.masking.randomness import is_error_code, is_unlike_words
from ask_google.safety.masking.spans import ARGUMENT, SecretSpan, value_span
from ask_google.safety.masking.unspaced import UNSPACED_MARK, unspaced_value


class _Syntax(NamedTuple):
    """How a group of commands takes a password."""

    commands: list[str]  # Each is a substring of the command line.
    before_password: str  # This pattern matches what stands just before the password.
    is_positional: bool = False  # No option of its own marks the password, so a plain word is not taken for one.


# Matches the `bob:` or `bob%` before a password. A port or the rest of a URL does not count as one.
_USER = r"""["']?[^\s:"']{1,100}[:%](?!\d+\s|//)"""

# These all need an option, so a text without " -" is not searched for them.
_SYNTAXES_WITH_OPTION = (
    _Syntax(["mariadb", "7z", "rar "], r" -p"),
    _Syntax([" login"], r" -p[ =]"),
    _Syntax(["mongo", "cqlsh", "cypher-shell", "twine "], r" -p "),
    _Syntax(["sqlcmd", "bcp "], r" -P ?"),
    _Syntax(["ldap"], r" -w "),
    _Syntax(["mosquitto_", "ipmitool", "zip "], r" -P "),
    _Syntax(["winrs"], r" -p:"),
    _Syntax(["snmp"], r" -[cAX] "),
    _Syntax(["smbclient"], rf" -U ?{_USER}"),
    _Syntax(["ssh-keygen"], r" -[NP] "),
    # htpasswd -b [file] bob …
    _Syntax(["htpasswd"], r" -\w*b\w* (?:\S{1,100} )?\S{1,100} (?=\S+\s*$)"),
    _Syntax(["secret create", "SecureString"], r" --value[ =]"),
    _Syntax(["secret set"], r" (?:-b|--body|--value)[ =]", is_positional=True),
    # curl -u bob:…
    _Syntax(["curl"], rf" (?:-[uU] ?|--(?:proxy-)?user[ =]){_USER}", is_positional=True),
    _Syntax(["http "], rf" (?:-a|--auth)[ =]{_USER}", is_positional=True),
)
_OTHER_SYNTAXES = (
    # mysql -p…, or mysqladmin password "…"
    _Syntax(["mysql"], r" -p| password (?=[\"'])"),
    # sshpass -p …, or ["sshpass", "-p", "…"]
    _Syntax(["sshpass"], r"(?<=sshpass)(?: -p ?|[\"'], ?[\"']-p[\"'], ?)"),
    _Syntax(["openssl"], r" -k | pass:"),
    _Syntax(["redis-cli", "valkey-cli"], r" (?:-a|AUTH) ", is_positional=True),
    # sqlplus bob/…@db
    _Syntax(["sqlplus"], r" \w{1,40}/(?=[^\s@]+(?:@|\s|$))", is_positional=True),
    # mc alias set name url bob …
    _Syntax(["mc alias set "], r"(?<=set)(?: \S{1,100}){3} ", is_positional=True),
    # net user bob …
    _Syntax(["net user "], r"(?<=user) [^\s/]{1,100} (?!/)", is_positional=True),
    _Syntax(["net use "], r" /user:\S{1,100} (?!/)", is_positional=True),
    _Syntax(["rabbitmqctl"], r" (?:add_user|change_password) \S{1,100} ", is_positional=True),
    _Syntax(["nmcli"], r" password ", is_positional=True),
    _Syntax(["vault login"], r"(?<=login) ", is_positional=True),
)

# A command ends with its line, unless a backslash continues that, or at a |, ; or & with a space beside it.
_REST_OF_COMMAND = r"(?:\\\r?\n|[^\n|;&]|[|;&](?<! .)(?! ))*+"
# Matches an argument that is no option, or the empty place before a word of an unspaced script.
_PASSWORD = rf"(?!-)(?:{ARGUMENT}|(?P<unspaced>)(?={UNSPACED_MARK}))"
# Matches the ports in `docker run --name mongo -p 27017:27017`.
_PORTS = r"[\d.]+:[\d:]+"

_READERS_OF_STDIN = ("--password-stdin", "chpasswd", "sudo -S", "passwd --stdin", "--with-token", "secret create")
# Matches the `echo …` of `echo … | docker login --password-stdin`.
_PIPED_PASSWORD = rf"(?:echo(?: -n)?|printf) {ARGUMENT}(?= ?\|[^|\n]{{0,400}}(?:{'|'.join(_READERS_OF_STDIN)}))"


def command_secrets(source: str, text: str, typed: bool) -> Iterator[SecretSpan]:
    """Yield the span of each password that is an argument of a well-known command, or is piped into one."""
    # A string of ASCII is quicker to search, and a shorter one more so. So the marks of unspaced scripts go too.
    ascii_text = text.encode("ascii", "ignore").translate(None, UNSPACED_MARK.encode()).decode()
    syntaxes = list(_OTHER_SYNTAXES)
    if " -" in ascii_text:
        syntaxes += _SYNTAXES_WITH_OPTION
    for syntax in syntaxes:
        for command in syntax.commands:
            if command in ascii_text:
                yield from _passwords_of(command, syntax, source, text, typed)

    if "|" in text and any(reader in text for reader in _READERS_OF_STDIN):
        for argument in re.finditer(_PIPED_PASSWORD, text):
            # The pipe makes it certain, even in typed text.
            if _is_password(argument, typed=False, is_positional=False):
                yield value_span(argument)


def _passwords_of(command: str, syntax: _Syntax, source: str, text: str, typed: bool) -> Iterator[SecretSpan]:
    """Yield the span of the password in each use of this one command."""
    for argument in _password_arguments(command, syntax, text):
        start, end = value_span(argument)
        # Words of an unspaced script count only where they touch the option, as in `mysql -p芝麻开门`. After a space or
        # in typed text, they are more likely the rest of a sentence.
        touches_option = text[start - 1] != " "
        if touches_option and not typed:
            yield from unspaced_value(source, text, start)
        if _is_password(argument, typed=typed, is_positional=syntax.is_positional):
            yield start, end


def _password_arguments(command: str, syntax: _Syntax, text: str) -> Iterator[re.Match[str]]:
    """Yield each argument that stands where this command takes its password."""
    pattern = re.compile(f"(?:{syntax.before_password}){_PASSWORD}")
    for command_line in re.finditer(re.escape(command) + _REST_OF_COMMAND, text):
        position = command_line.start()
        while argument := pattern.search(text, position, command_line.end()):
            position = argument.end()
            is_ports = re.fullmatch(_PORTS, argument["bare"] or "")
            if not is_ports:
                yield argument


def _is_password(argument: re.Match[str], *, typed: bool, is_positional: bool) -> bool:
    start, end = value_span(argument)
    value = argument.string[start:end]
    # An unquoted word after a space may be the rest of a sentence: "why does vault login fail".
    if argument["bare"] and argument.string[start - 1] == " ":
        if typed and is_error_code(value.rstrip("?.,")):
            return False
        is_plain_word = not is_unlike_words(value)
        if is_plain_word and (typed or is_positional or is_prose(value)):
            return False
    return is_literal(value) and not is_name_of_secret(value)
