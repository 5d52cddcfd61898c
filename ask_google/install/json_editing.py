"""Changes one value in a JSON file that may have comments and trailing commas, and leaves all other text as it is.

The comments and trailing commas are first blanked out in a copy, which the standard parser can then read. Every
character keeps its position in that copy, so what is located there can be edited in the original.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pygments.lexers.data import JsonLexer
from pygments.token import Comment, Punctuation, Whitespace

_DEFAULT_INDENT = "  "
# This matches whatever stands between the names and values of an object.
_SEPARATORS = re.compile(r"[\s,:]*")
# This matches the rest of a line, if that is blank.
_BLANK_TO_LINE_END = re.compile(r"[ \t\r]*\n")
# This pattern matches the indentation of a line that begins with a string.
_INDENT_BEFORE_STRING = r'(?m)^[ \t]+(?=")'


class _Member(NamedTuple):
    """Where one `"name": value` stands in the text."""

    name: str
    start: int
    value_start: int
    end: int


class _Object(NamedTuple):
    """Where an object's braces and members stand in the text."""

    opening: int
    members: list[_Member]
    closing: int

    def find(self, name: str) -> _Member | None:
        matches = [member for member in self.members if member.name == name]
        # We could not be sure which of the two a client reads.
        if len(matches) > 1:
            raise ValueError(f'"{name}" appears twice')
        return matches[0] if matches else None


def load(text: str) -> Any:
    """Parse the text. A file that is empty, or has only comments, counts as an empty object."""
    plain_json = _as_plain_json(text)
    if not plain_json.strip():
        return {}
    return json.loads(plain_json)


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Return the text with the value at the path, adding any object that is missing on the way."""
    plain_json = _as_plain_json(text)
    if not plain_json.strip():
        with_empty_object = (text.rstrip() + "\n{}\n").lstrip()
        return put(with_empty_object, path, value)

    value_start = plain_json.index("{")
    for depth, name in enumerate(path):
        parent = _object_at(plain_json, value_start)
        member = parent.find(name)
        if member is None:
            for inner_name in reversed(path[depth + 1 :]):
                value = {inner_name: value}
            return _append_member(text, parent, name, value)
        value_start = member.value_start
        value_end = member.end
    return text[:value_start] + json.dumps(value, ensure_ascii=False) + text[value_end:]


def drop(text: str, path: Sequence[str]) -> str:
    """Return the text without the member at the path. If there is no such member, the text is unchanged."""
    plain_json = _as_plain_json(text)
    parent = _object_at(plain_json, plain_json.index("{"))
    for name in path[:-1]:
        ancestor = parent.find(name)
        if ancestor is None:
            return text
        parent = _object_at(plain_json, ancestor.value_start)

    member = parent.find(path[-1])
    if member is None:
        return text
    return _remove_member(text, parent, member)


def _remove_member(text: str, parent: _Object, member: _Member) -> str:
    before = text[: member.start]
    after = text[member.end :]

    # One comma goes too: the member's own, or for a last member that has none, the one before it.
    comma = _comma_after(text, parent, member)
    if comma is not None:
        after = text[member.end : comma] + text[comma + 1 :]
    elif len(parent.members) > 1:
        previous_comma = _comma_after(text, parent, parent.members[-2])
        if previous_comma is not None:
            before = before[:previous_comma] + before[previous_comma + 1 :]

    follows_opening_brace = len(before.rstrip()) == parent.opening + 1
    if follows_opening_brace and after.lstrip().startswith("}"):
        return before.rstrip() + after.lstrip()
    if _BLANK_TO_LINE_END.match(after):
        return before.rstrip() + after
    # The line goes on, so the break before it stays. Joining the two could pull the rest into a // comment.
    return before.rstrip(" \t") + after


def _append_member(text: str, parent: _Object, name: str, value: Any) -> str:
    """Add a member at the end of an object, following the file's indentation and its use of trailing commas."""
    before = text[: parent.closing].rstrip()
    space_before_brace = text[len(before) : parent.closing]
    after = text[parent.closing :]

    is_on_one_line = "\n" not in text[parent.opening : parent.closing]
    if parent.members and is_on_one_line:
        as_object = json.dumps({name: value}, ensure_ascii=False)
        new_member = " " + as_object.removeprefix("{").removesuffix("}")
    else:
        line_break = "\n" + _indent_of_line(text, parent.opening)
        as_object = json.dumps({name: value}, indent=_indent_step(text), ensure_ascii=False)
        new_member = as_object.removeprefix("{").removesuffix("\n}").replace("\n", line_break)
        if "\n" not in space_before_brace:
            space_before_brace = line_break

    if parent.members:
        last_member = parent.members[-1]
        has_trailing_comma = _comma_after(text, parent, last_member) is not None
        if has_trailing_comma:
            new_member += ","
        else:
            # The comma goes right after the value, since a comment may follow that.
            before = before[: last_member.end] + "," + before[last_member.end :]
    return before + new_member + space_before_brace + after


def _indent_step(text: str) -> str:
    """Return the white space that the file indents one level by."""
    first_indent = re.search(_INDENT_BEFORE_STRING, text)
    return first_indent[0] if first_indent else _DEFAULT_INDENT


def _indent_of_line(text: str, position: int) -> str:
    line_start = text.rfind("\n", 0, position) + 1
    line = text[line_start:position]
    return line.removesuffix(line.lstrip())


def _object_at(plain_json: str, opening: int) -> _Object:
    """Locate the members of the object whose opening brace is at this position."""
    decoder = json.JSONDecoder()
    members = []
    position = _skip_separators(plain_json, opening + 1)
    while plain_json[position] != "}":
        name, name_end = decoder.raw_decode(plain_json, position)
        value_start = _skip_separators(plain_json, name_end)
        _value, value_end = decoder.raw_decode(plain_json, value_start)
        members.append(_Member(name, start=position, value_start=value_start, end=value_end))
        position = _skip_separators(plain_json, value_end)
    return _Object(opening, members, closing=position)


def _skip_separators(plain_json: str, position: int) -> int:
    separators = _SEPARATORS.match(plain_json, position)
    return separators.end() if separators else position


def _comma_after(text: str, parent: _Object, member: _Member) -> int | None:
    """Return the position of the comma that follows a member, if one does. A comma in a comment does not count."""
    later_members = parent.members[parent.members.index(member) + 1 :]
    gap_end = later_members[0].start if later_members else parent.closing
    for offset, kind, _token in JsonLexer().get_tokens_unprocessed(text[member.end : gap_end]):
        if kind is Punctuation:
            return member.end + int(offset)
    return None


def _as_plain_json(text: str) -> str:
    """Return the text with spaces in place of its comments and trailing commas, so positions and lines still hold."""
    # Most files are plain JSON already. Claude Code's can be many megabytes, which the lexer would be slow to read.
    with suppress(ValueError):
        json.loads(text)
        return text

    characters = list(text)
    # These are the positions of each punctuation mark, and of the first character of each name or value.
    syntax_positions: list[int] = []
    for start, kind, token in JsonLexer().get_tokens_unprocessed(text):
        end = start + len(token)
        if kind in Comment:
            characters[start:end] = re.sub(r"[^\n]", " ", token)
        elif kind is Punctuation:
            # The lexer makes one token of several marks in a row, such as "],".
            syntax_positions.extend(range(start, end))
        elif kind is not Whitespace:
            syntax_positions.append(start)

    triples = zip(syntax_positions, syntax_positions[1:], syntax_positions[2:], strict=False)
    for previous, position, following in triples:
        # A comma that follows no value, as in "[,]", stays, so that the parser rejects it.
        is_trailing_comma = text[position] == "," and text[following] in "]}" and text[previous] not in "[{"
        if is_trailing_comma:
            characters[position] = " "
    return "".join(characters)
