"""Passwords that common commands take by a short option or by position."""

import re
from collections.abc import Iterator

from ask_google.safety.masking.literals import (
    ARGUMENT,
    Span,
    is_literal,
    is_unlike_words,
    is_word_of_sentence,
    lead_of,
    value_span,
)
from ask_google.safety.masking.names import is_name_of_secret

_USER = r"""["']?[^\s:"']{1,100}[:%](?!\d+\s|//)"""
# For each command, what stands just before the password.
_BEFORE_PASSWORD = {
    "mysql": r" -p| password (?=[\"'])",
    "mariadb": r" -p",
    " login": r" -p[ =]",
    "sshpass": r"(?<=sshpass)(?: -p ?|[\"'], ?[\"']-p[\"'], ?)",
    "mongo": r" -p ",
    "redis-cli": r" (?:-a|AUTH) ",
    "valkey-cli": r" (?:-a|AUTH) ",
    "sqlcmd": r" -P ?",
    "bcp ": r" -P ?",
    "sqlplus": r" \w{1,40}/(?=[^\s@]+(?:@|\s|$))",
    "ldap": r" -w ",
    "mosquitto_": r" -P ",
    "ipmitool": r" -P ",
    "cqlsh": r" -p ",
    "cypher-shell": r" -p ",
    "zip ": r" -P ",
    "winrs": r" -p:",
    "mc alias set ": r"(?<=set)(?: \S{1,100}){3} ",
    "twine ": r" -p ",
    "net user ": r"(?<=user) [^\s/]{1,100} (?!/)",
    "net use ": r" /user:\S{1,100} (?!/)",
    "7z": r" -p",
    "rar ": r" -p",
    "snmp": r" -[cAX] ",
    "smbclient": rf" -U ?{_USER}",
    "curl": rf" (?:-[uU] ?|--(?:proxy-)?user[ =]){_USER}",
    "http ": rf" (?:-a|--auth)[ =]{_USER}",
    "openssl": r" -k | pass:",
    "ssh-keygen": r" -[NP] ",
    "htpasswd": r" -\w*b\w* (?:\S{1,100} )?\S{1,100} (?=\S+\s*$)",
    "rabbitmqctl": r" (?:add_user|change_password) \S{1,100} ",
    "secret set": r" (?:-b|--body|--value)[ =]",
    "secret create": r" --value[ =]",
    "SecureString": r" --value[ =]",
    "vault login": r"(?<=login) ",
}
_READS_PASSWORD = ("--password-stdin", "chpasswd", "sudo -S", "passwd --stdin", "--with-token", "secret create")
_REACH = 400


def command_secrets(text: str) -> Iterator[Span]:
    for command, before in _BEFORE_PASSWORD.items():
        if command in text and ("-" in text or " -" not in before):
            yield from _literals(_arguments(text, command, before), is_positional=" -" not in before)
    if "|" in text and any(reader in text for reader in _READS_PASSWORD):
        reader = rf"(?= ?\|[^|\n]{{0,{_REACH}}}(?:{'|'.join(_READS_PASSWORD)}))"
        yield from _literals(re.finditer(rf"(?:echo(?: -n)?|printf) {ARGUMENT}{reader}", text))


def _arguments(text: str, command: str, before: str) -> Iterator[re.Match[str]]:
    # A command ends with its line, unless that is continued, or where the next one begins.
    rest = r"(?:\\\r?\n|[^\n|;&]|[|;&](?<! .)(?! ))*+"
    search = re.compile(rf"(?:{before})(?!-){ARGUMENT}").search
    for line in re.finditer(re.escape(command) + rest, text):
        position = line.start()
        while match := search(text, position, line.end()):
            position = match.end()
            if not re.fullmatch(r"[\d.]+:[\d:]+", match["bare"] or ""):  # docker run --name mongo -p 27017:27017
                yield match


def _literals(matches: Iterator[re.Match[str]], *, is_positional: bool = False) -> Iterator[Span]:
    for match in matches:
        start, end = value_span(match)
        value = match.string[start:end]
        if is_positional and match["bare"] and not is_unlike_words(value):
            continue  # "why does vault login fail"
        if (
            match["bare"]
            and match.string[start - 1] == " "
            and is_word_of_sentence(value, lead_of(match.string, start))
        ):
            continue
        if is_literal(value) and not is_name_of_secret(value):
            yield start, end
