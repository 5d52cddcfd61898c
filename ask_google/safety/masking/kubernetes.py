"""Every value of a Kubernetes Secret, whatever its name."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ask_google.safety.masking.literals import is_literal
from ask_google.safety.masking.spans import ARGUMENT, QUOTED, SecretSpan, value_span

# Matches the command to the end of its line, and any lines that continue it.
_CREATE_COMMAND = r"create secret (?:\\\r?\n|[^\n])*+"
# Matches `--from-literal=name=…`.
_LITERAL_OPTION = rf"""--from-literal[= ]["']?[\w.-]++={ARGUMENT}"""

# Matches where an object begins, in YAML or JSON.
_START_OF_OBJECT = r'(?m)^---|^[ -]*+apiVersion:|^ *+"apiVersion":|\{"apiVersion"'
# Matches `kind: Secret` or `"kind": "Secret"`, also inside a string.
_KIND = r"""kind\\?["']? ?:\s{0,40}\\?["']?(?P<kind>\w+)"""
# Matches `data:`, and the lines below it that are indented further.
_YAML_DATA = (
    r"(?m)^(?P<indent> *+)(?:data|stringData):[ \t]*+\r?\n"
    r"(?P<entries>(?:(?P=indent)[ \t][^\n]*+\n?|\r?\n)++)"
)
# Matches one `name: …` among those lines.
_YAML_ENTRY = (
    r"(?m)^(?P<indent>[ \t]++)[\w.\"'-]++:[ \t\xa0]++"
    r"(?:[|>][+-]?\s++(?P<block>[^\r\n]++(?:(?:\r?\n)++(?P=indent) [^\r\n]++)*+)"  # a block of lines after |
    rf"|{QUOTED}"
    r"|(?P<bare>[^\s#](?:\S| (?![#\s]))*+))"  # unquoted words, up to a comment
)
# Matches `"data": {`, and the pairs of strings after it.
_JSON_DATA = r'"(?:data|stringData)": ?\{(?P<entries>(?:\s*+"[\w.-]++": ?"(?:[^"\\]|\\.)*+",?)++)'
# Matches one `"name": "…"` among those pairs.
_JSON_ENTRY = rf'"[\w.-]++": ?(?:{QUOTED})'


def manifest_secrets(text: str) -> Iterator[SecretSpan]:
    """Yield the span of each value in a Secret's manifest, or in the `kubectl` command that creates one."""
    for entry in _entries(text):
        start, end = value_span(entry)
        first_line = text[start:end].partition("\n")[0].rstrip()
        if entry.lastgroup == "block" or is_literal(first_line):
            yield start, end


def _entries(text: str) -> Iterator[re.Match[str]]:
    """Yield a match for each entry of each Secret. Its last group holds the entry's value."""
    if "--from-literal" in text:
        for command in re.finditer(_CREATE_COMMAND, text):
            yield from re.compile(_LITERAL_OPTION).finditer(text, command.start(), command.end())
    if "Secret" in text and "kind" in text:
        # `data` may stand before or after `kind`, so the text is cut where one object ends and the next begins.
        object_starts = [match.start() for match in re.finditer(_START_OF_OBJECT, text)]
        for start, end in pairwise([0, *object_starts, len(text)]):
            yield from _entries_of_object(text, start, end)


def _entries_of_object(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    kind = re.compile(_KIND).search(text, start, end)
    if not kind or kind["kind"] != "Secret":
        return
    for data_pattern, entry_pattern in ((_YAML_DATA, _YAML_ENTRY), (_JSON_DATA, _JSON_ENTRY)):
        for data in re.compile(data_pattern).finditer(text, start, end):
            yield from re.compile(entry_pattern).finditer(text, data.start("entries"), data.end("entries"))
