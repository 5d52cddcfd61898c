"""Passwords that common commands take by a short option or by position."""

import re
from collections.abc import Iterator

from ask_google.safety.masking import literals
from ask_google.safety.masking.literals import ARGUMENT, SecretSpan
from ask_google.safety.masking.names import is_name_of_secret

_USER = r"""["']?[^\s:"']{1,100}[:%](?!\d+\s|//)"""
# For each group of commands, what stands just before the password.
_BEFORE_PASSWORD = {
    "mysql": r" -p| password (?=[\"'])",
    "mariadb|7z|rar ": r" -p",
    " login": r" -p[ =]",
    "sshpass": r"(?<=sshpass)(?: -p ?|[\"'], ?[\"']-p[\"'], ?)",
    "mongo|cqlsh|cypher-shell|twine ": r" -p ",
    "redis-cli|valkey-cli": r" (?:-a|AUTH) ",
    "sqlcmd|bcp ": r" -P ?",
    "sqlplus": r" \w{1,40}/(?=[^\s@]+(?:@|\s|$))",
    "ldap": r" -w ",
    "mosquitto_|ipmitool|zip ": r" -P ",
    "winrs": r" -p:",
    "mc alias set ": r"(?<=set)(?: \S{1,100}){3} ",
    "net user ": r"(?<=user) [^\s/]{1,100} (?!/)",
    "net use ": r" /user:\S{1,100} (?!/)",
    "snmp": r" -[cAX] ",
    "smbclient": rf" -U ?{_USER}",
    "curl": rf" (?:-[uU] ?|--(?:proxy-)?user[ =]){_USER}",
    "http ": rf" (?:-a|--auth)[ =]{_USER}",
    "openssl": r" -k | pass:",
    "ssh-keygen": r" -[NP] ",
    "htpasswd": r" -\w*b\w* (?:\S{1,100} )?\S{1,100} (?=\S+\s*$)",
    "rabbitmqctl": r" (?:add_user|change_password) \S{1,100} ",
    "secret set": r" (?:-b|--body|--value)[ =]",
    "secret create|SecureString": r" --value[ =]",
    "nmcli": r" password ",
    "vault login": r"(?<=login) ",
}
_READS_PASSWORD = ("--password-stdin", "chpasswd", "sudo -S", "passwd --stdin", "--with-token", "secret create")


def command_secrets(source: str, text: str, typed: bool) -> Iterator[SecretSpan]:
    ascii_part = text.encode("ascii", "ignore").translate(None, b"\x1f").decode()  # quicker to search
    has_options = " -" in ascii_part
    for commands, before in _BEFORE_PASSWORD.items():
        for command in commands.split("|") if has_options or not before.startswith(" -") or "|" in before else ():
            if command in ascii_part:
                for match in _arguments(text, command, before):
                    if not typed and text[(start := literals.value_span(match)[0]) - 1] != " ":
                        yield from literals.unspaced_value(source, text, start)
                    yield from _literal(match, typed, is_positional=" -" not in before)
    if "|" in text and any(reader in text for reader in _READS_PASSWORD):
        reader = rf"(?= ?\|[^|\n]{{0,400}}(?:{'|'.join(_READS_PASSWORD)}))"
        for match in re.finditer(rf"(?:echo(?: -n)?|printf) {ARGUMENT}{reader}", text):
            yield from _literal(match, typed=False)


def _arguments(text: str, command: str, before: str) -> Iterator[re.Match[str]]:
    # A command ends with its line, unless that is continued, or where the next one begins.
    rest = r"(?:\\\r?\n|[^\n|;&]|[|;&](?<! .)(?! ))*+"
    search = re.compile(rf"(?:{before})(?!-)(?:{ARGUMENT}|(?P<unspaced>)(?=\x1f))").search
    for line in re.finditer(re.escape(command) + rest, text):
        position = line.start()
        while match := search(text, position, line.end()):
            position = match.end()
            if not re.fullmatch(r"[\d.]+:[\d:]+", match["bare"] or ""):  # docker run --name mongo -p 27017:27017
                yield match


def _literal(match: re.Match[str], typed: bool, *, is_positional: bool = False) -> list[SecretSpan]:
    start, end = literals.value_span(match)
    value = match.string[start:end]
    if match["bare"] and match.string[start - 1] == " ":
        is_word = not literals.is_unlike_words(value) or (typed and literals.is_code(value.rstrip("?.,")))
        if is_word and (typed or is_positional or literals.is_prose(value)):
            return []  # "why does vault login fail"
    return [(start, end)] if literals.is_literal(value) and not is_name_of_secret(value) else []
