"""Every value of a Kubernetes Secret, whatever its name."""

import re
from collections.abc import Iterator

from ask_google.safety.masking.literals import ARGUMENT, QUOTED, SecretSpan, is_literal, value_span

_KIND = r"""kind\\?["']? ?:\s{0,40}\\?["']?(\w+)"""
_NEXT_OBJECT = r'(?m)^---|^[ -]*+apiVersion:|^ *+"apiVersion":|\{"apiVersion"'
_YAML_DATA = r"(?m)^( *+)(?:data|stringData):[ \t]*+\r?\n((?:\1[ \t][^\n]*+\n?|\r?\n)++)"
_YAML_ENTRY = (
    rf"(?m)^([ \t]++)[\w.\"'-]++:[ \t\xa0]++(?:[|>][+-]?\s++(?P<block>[^\r\n]++(?:(?:\r?\n)++\1 [^\r\n]++)*+)|{QUOTED}"
    r"|(?P<bare>[^\s#](?:\S| (?![#\s]))*+))"
)
_JSON_DATA = r'"(?:data|stringData)": ?\{((?:\s*+"[\w.-]++": ?"(?:[^"\\]|\\.)*+",?)++)'
_JSON_ENTRY = rf'"[\w.-]++": ?(?:{QUOTED})'


def manifest_secrets(text: str) -> Iterator[SecretSpan]:
    for match in _entries(text):
        start, end = value_span(match)
        if is_literal(text[start:end].partition("\n")[0].rstrip()) or match.lastgroup == "block":
            yield start, end


def _entries(text: str) -> Iterator[re.Match[str]]:
    if "--from-literal" in text:
        for command in re.finditer(r"create secret (?:\\\r?\n|[^\n])*+", text):
            yield from re.compile(rf"""--from-literal[= ]["']?[\w.-]++={ARGUMENT}""").finditer(text, *command.span())
    if "Secret" not in text or "kind" not in text:
        return
    # `data` may stand before or after `kind`, so the text is cut where one object ends and the next begins.
    starts = [0, *(match.start() for match in re.finditer(_NEXT_OBJECT, text))]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        kind = re.compile(_KIND).search(text, start, end)
        if kind and kind[1] == "Secret":
            for data, entry in ((_YAML_DATA, _YAML_ENTRY), (_JSON_DATA, _JSON_ENTRY)):
                for block in re.compile(data).finditer(text, start, end):
                    yield from re.compile(entry).finditer(text, *block.span(block.lastindex or 0))
