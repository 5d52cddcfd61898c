"""Changes one member of a JSON file that may have comments and trailing commas. All other text stays as it is."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pygments.lexers.data import JsonLexer
from pygments.token import Comment, Punctuation, Whitespace

_SEPARATORS = re.compile(r"[\s,:]*")
_END_OF_LINE = re.compile(r"[ \t\r]*\n")


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


class _Object(NamedTuple):
    opening: int
    members: list[_Member]
    closing: int

    def find(self, name: str) -> _Member | None:
        found = [member for member in self.members if member.name == name]
        if len(found) > 1:
            raise ValueError(f'"{name}" appears twice')
        return found[0] if found else None


def load(text: str) -> Any:
    plain = _as_plain_json(text)
    return json.loads(plain) if plain.strip() else {}


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Sets the value at the path, and makes any object that is missing on the way."""
    plain = _as_plain_json(text)
    if not plain.strip():
        return put(f"{text.rstrip()}\n{{}}\n".lstrip(), path, value)
    position = plain.index("{")
    for depth, name in enumerate(path, start=1):
        parent = _object_at(plain, position)
        if not (member := parent.find(name)):
            for inner in reversed(path[depth:]):
                value = {inner: value}
            return _append(text, parent, name, value)
        position, end = member.value_start, member.end
    return text[:position] + json.dumps(value, ensure_ascii=False) + text[end:]


def drop(text: str, path: Sequence[str]) -> str:
    plain = _as_plain_json(text)
    position = plain.index("{")
    for name in path:
        parent = _object_at(plain, position)
        if not (member := parent.find(name)):
            return text
        position, found = member.value_start, member
    return _remove(text, parent, found)


def _remove(text: str, parent: _Object, member: _Member) -> str:
    before, after = text[: member.start], text[member.end :]
    if (comma := _comma_after(text, parent, member)) is not None:
        after = text[member.end : comma] + text[comma + 1 :]
    elif len(parent.members) > 1 and (comma := _comma_after(text, parent, parent.members[-2])):
        before = before[:comma] + before[comma + 1 :]
    if len(before.rstrip()) == parent.opening + 1 and after.lstrip().startswith("}"):
        return before.rstrip() + after.lstrip()
    # Joining lines could pull what follows into a // comment.
    return before.rstrip() + after if _END_OF_LINE.match(after) else before.rstrip(" \t") + after


def _append(text: str, parent: _Object, name: str, value: Any) -> str:
    """Follows the file's indentation, and its habit with trailing commas."""
    inside, tail = text[parent.opening : parent.closing], text[parent.closing :]
    head, padding = text[: parent.opening] + inside.rstrip(), inside[len(inside.rstrip()) :]
    if parent.members and "\n" not in inside:
        member = " " + json.dumps({name: value}, ensure_ascii=False)[1:-1]
    else:
        first_indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
        step = first_indent[0] if first_indent else "  "
        line = text[text.rfind("\n", 0, parent.opening) + 1 : parent.opening]
        newline = "\n" + line.removesuffix(line.lstrip())
        member = json.dumps({name: value}, indent=step, ensure_ascii=False)[1:-2].replace("\n", newline)
        padding = padding if "\n" in padding else newline
    if parent.members:
        last = parent.members[-1]
        if _comma_after(text, parent, last) is None:
            head = f"{head[: last.end]},{head[last.end :]}"
        else:
            member += ","
    return head + member + padding + tail


def _object_at(plain: str, opening: int) -> _Object:
    def next_token(position: int) -> int:
        separators = _SEPARATORS.match(plain, position)
        return separators.end() if separators else position

    decode = json.JSONDecoder().raw_decode
    members, start = [], next_token(opening + 1)
    while plain[start] != "}":
        name, name_end = decode(plain, start)
        value_start = next_token(name_end)
        end = decode(plain, value_start)[1]
        members.append(_Member(name, start, value_start, end))
        start = next_token(end)
    return _Object(opening, members, start)


def _comma_after(text: str, parent: _Object, member: _Member) -> int | None:
    gap_end = next((each.start for each in parent.members if each.start > member.start), parent.closing)
    tokens = JsonLexer().get_tokens_unprocessed(text[member.end : gap_end])
    return next((member.end + offset for offset, kind, _ in tokens if kind is Punctuation), None)


def _as_plain_json(text: str) -> str:
    """Comments and trailing commas become spaces, so every position and line number still holds."""
    with suppress(ValueError):
        json.loads(text)
        return text  # no lexing of Claude Code's file, which can be many megabytes
    characters = list(text)
    previous, comma = "[", None
    for start, kind, token in JsonLexer().get_tokens_unprocessed(text):
        if kind in Comment:
            characters[start : start + len(token)] = re.sub(r".", " ", token)
        elif kind is not Whitespace:
            for position, mark in enumerate(token if kind is Punctuation else token[:1], start):
                if comma is not None and mark in "]}":
                    characters[comma] = " "
                previous, comma = mark, position if mark == "," and previous not in "[{" else None
    return "".join(characters)
