"""Changes one value of a TOML file, and keeps its comments and layout."""

from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, InlineTable, Table, Whitespace


def load(text: str) -> dict[str, Any]:
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(error) from error


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Sets the value at the path, and makes any table that is missing on the way."""
    document = tomlkit.parse(text)
    parent: Any = document
    for name in path[:-1]:
        parent = parent.get(name, {})
    if isinstance(value, dict) and not isinstance(parent, InlineTable):
        # A new table goes last: tomlkit would put it between the next table and the comment above that.
        for name in reversed(path):
            value = {name: value}
        text = text.removesuffix("\n") + "\n\n" if text else ""
        return text + tomlkit.dumps(value)
    parent[path[-1]] = value
    return document.as_string()


def drop(text: str, path: Sequence[str]) -> str:
    document = tomlkit.parse(text)
    _drop_from(document, path)
    remainder = document.as_string()
    return remainder.removesuffix("\n") if remainder.endswith("\n\n") and not text.endswith("\n\n") else remainder


def _drop_from(container: Container, path: Sequence[str]) -> None:
    """A table may be spread over the file, so each of its parts is visited."""
    for index, (key, item) in enumerate(container.body):
        if key is None or key.key != path[0]:
            continue
        if len(path) == 1 and isinstance(item, Table):
            container.body[index] = (None, Whitespace(_closing_comments(item).lstrip("\n")))
        elif len(path) == 1:
            container.remove(key)
        elif len(path) == 2 and isinstance(item, InlineTable):
            item.pop(path[1], None)
        elif isinstance(item, Table):
            _drop_from(item.value, path[1:])


def _closing_comments(table: Table) -> str:
    """tomlkit counts the comments above the next table as part of this one."""
    comments = ""
    for _, item in reversed(table.value.body):
        if isinstance(item, Table):
            return _closing_comments(item) + comments
        if not isinstance(item, Comment | Whitespace):
            break
        comments = item.as_string() + comments
    return comments
