"""Changes one value in a TOML file, and keeps the file's comments and layout."""

from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, InlineTable, Table, Whitespace


def load(text: str) -> dict[str, Any]:
    """Parse the text into plain values, or raise ValueError."""
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(error) from error


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Return the text with the value at the path. A dict must be new there, and gets any missing tables above it."""
    document = tomlkit.parse(text)
    parent: Any = document
    for name in path[:-1]:
        parent = parent.get(name, {})

    if isinstance(value, dict) and not isinstance(parent, InlineTable):
        return _append_table(text, path, value)
    parent[path[-1]] = value
    return document.as_string()


def drop(text: str, path: Sequence[str]) -> str:
    """Return the text without the value at the path."""
    document = tomlkit.parse(text)
    _drop_from(document, path)
    new_text = document.as_string()
    # Removing the file's last table leaves the blank line that stood above it.
    if new_text.endswith("\n\n") and not text.endswith("\n\n"):
        return new_text.removesuffix("\n")
    return new_text


def _append_table(text: str, path: Sequence[str], table: dict[str, Any]) -> str:
    """Write a new table at the end of the text. tomlkit would put it between another table and that one's comment."""
    for name in reversed(path):
        table = {name: table}
    table_text = tomlkit.dumps(table)
    if not text:
        return table_text
    return text.removesuffix("\n") + "\n\n" + table_text


def _drop_from(container: Container, path: Sequence[str]) -> None:
    name, *inner_path = path
    # The parts of one table may be spread over the file, so the loop goes on after a match.
    for index, (key, item) in enumerate(container.body):
        if key is None or key.key != name:
            continue

        if not inner_path and isinstance(item, Table):
            # The table gives way to the comments at its end, which are about whatever follows it.
            comments = _closing_comments(item).lstrip("\n")
            container.body[index] = (None, Whitespace(comments))
        elif not inner_path:
            container.remove(key)
        elif isinstance(item, Table):
            _drop_from(item.value, inner_path)
        elif isinstance(item, InlineTable) and len(inner_path) == 1:
            item.pop(inner_path[0], None)


def _closing_comments(table: Table) -> str:
    """Return the comments and blank lines above the next table, which tomlkit counts as the end of this one."""
    comments = ""
    for _key, item in reversed(table.value.body):
        if isinstance(item, Table):
            return _closing_comments(item) + comments
        if not isinstance(item, Comment | Whitespace):
            break
        comments = item.as_string() + comments
    return comments
