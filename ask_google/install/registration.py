"""Adds our entry to a client's settings file, or removes it, and changes nothing else in the file."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Protocol

import webencodings

from ask_google.errors import ConfigError
from ask_google.install import json_editing, toml_editing
from ask_google.install.catalog import SERVER_NAME, KeyPath, McpClient, ServerEntry
from ask_google.system.files import replace_file

# These fields of an entry say how the server is started. They are the only ones that we overwrite.
_LAUNCH_FIELDS = ("type", "command", "args")
# An entry with one of these fields, whose name depends on the client, connects to a server that is running elsewhere.
_REMOTE_FIELDS = ("url", "httpUrl", "serverUrl")


class NeedsHandEdit(ConfigError):
    """A client's file cannot be read or safely edited, so it was left alone."""

    def __init__(self, message: str) -> None:
        super().__init__(message, f"The file is as it was. Fix it, or edit the {SERVER_NAME} entry yourself.")


@dataclass(frozen=True)
class Registration:
    """The outcome of registering the server with a client."""

    environment: dict[str, str]  # The entry sets these variables for the server.
    is_changed: bool  # It is false if the file had the right entry already.


class _Editor(Protocol):
    """The functions that the modules `json_editing` and `toml_editing` both have."""

    def load(self, text: str) -> Any: ...
    def put(self, text: str, path: Sequence[str], value: Any) -> str: ...
    def drop(self, text: str, path: Sequence[str]) -> str: ...


def snippet(client: McpClient) -> str:
    """Return the text of a settings file that has only our entry, for the user to copy from."""
    entry_path = (*client.sections[-1], SERVER_NAME)
    text = _editor_for(client.file).put("", entry_path, client.entry)
    return text.rstrip()


def register(client: McpClient) -> Registration:
    """Add our entry to the client's file, or bring the entry that is there up to date."""
    with _explaining_failures(client.file):
        table = _table_for_our_entry(client)
        old_entry = table.entry or {}
        if any(field in old_entry for field in _REMOTE_FIELDS):
            raise ValueError(f"its {SERVER_NAME} entry is for a remote server")
        new_entry = _updated_entry(old_entry, client.entry)
        is_changed = new_entry != old_entry
        if is_changed:
            table.save_entry(new_entry)

    variables = new_entry.get(client.environment_field) or {}
    environment = {name: str(value) for name, value in variables.items() if value is not None}
    return Registration(environment, is_changed)


def unregister(client: McpClient) -> bool:
    """Remove our entry from every place where the client may read it, and return whether there was any."""
    was_registered = False
    for file, section in product(client.files, client.sections):
        with _explaining_failures(file):
            table = _ServerTable(file, section, client)
            if table.entry is not None:
                table.remove_entry()
                was_registered = True
    return was_registered


class _ServerTable:
    """One table of servers in a client's file, as it was when this object read the file.

    Reading and saving both raise ValueError if the file is not one that can be edited safely.
    """

    def __init__(self, file: Path, section: KeyPath, client: McpClient) -> None:
        self._file = file
        self._entry_path = (*section, SERVER_NAME)
        self._editor = _editor_for(file)

        self._original_bytes = _read_if_present(file)
        text, _encoding = webencodings.decode(self._original_bytes, "utf-8", errors="strict")
        # The editors write "\n". A file that has "\r\n" throughout is converted for them, and back when it is saved.
        has_only_crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
        self._newline = "\r\n" if has_only_crlf else "\n"
        self._text: str = text.replace(self._newline, "\n")

        # If the client cannot read comments, a file that has some is broken, and the user should hear of it.
        if not client.allows_comments and text.strip():
            self._document = _require_object(json.loads(self._text))
        else:
            self._document = _require_object(self._editor.load(self._text))

        servers = self._document
        for name in section:
            servers = _require_object(servers.get(name, {}))
        self.entry: ServerEntry | None = None
        if SERVER_NAME in servers:
            self.entry = _require_object(servers[SERVER_NAME])
            # The variables are checked now, so that a file with bad ones is refused before it is changed.
            _require_object(self.entry.get(client.environment_field) or {})

    def save_entry(self, entry: ServerEntry) -> None:
        text = self._text
        # Setting only the values that differ keeps any comments inside the entry.
        for path, value in _differences(self._entry_path, self.entry, entry):
            text = self._editor.put(text, path, value)
        self._write(text, expected_document=_with_value(self._document, self._entry_path, entry))

    def remove_entry(self) -> None:
        text = self._editor.drop(self._text, self._entry_path)
        self._write(text, expected_document=_with_value(self._document, self._entry_path, None))

    def _write(self, text: str, expected_document: dict[str, Any]) -> None:
        """Replace the file with the edited text, if that text parses as exactly the document that was intended."""
        edited_document = self._editor.load(text)
        # In TOML, a table that has no header of its own disappears with its last entry.
        edited_document.setdefault(self._entry_path[0], {})
        if edited_document != expected_document:
            raise ValueError("its layout is one that cannot be edited safely")

        # A running client writes to its file too, and Claude Code does so all the time.
        if _read_if_present(self._file) != self._original_bytes:
            raise ConfigError(f"Another program changed {self._file} just now.", "Run the command again.")
        # A lone surrogate cannot be encoded, so it is written as the escape that JSON has for it.
        content = text.replace("\n", self._newline).encode(errors="backslashreplace")
        replace_file(self._file, [content])


def _table_for_our_entry(client: McpClient) -> _ServerTable:
    """Return the table from which the client reads our entry, or else the one in which a new entry goes."""
    tables = [_ServerTable(client.file, section, client) for section in client.sections]
    for table in tables:
        if table.entry is not None:
            return table
    return tables[-1]


def _updated_entry(old_entry: ServerEntry, our_entry: ServerEntry) -> ServerEntry:
    """Return our entry with everything that the user has set in the old one, except how the server is started."""
    entry = our_entry | old_entry
    for field in _LAUNCH_FIELDS:
        if field in our_entry:
            entry[field] = our_entry[field]
    if "env" in our_entry:
        user_variables = old_entry.get("env") or {}
        entry["env"] = our_entry["env"] | user_variables
    return entry


def _with_value(document: dict[str, Any], path: Sequence[str], value: Any) -> dict[str, Any]:
    """Return a copy of the document that has the value at the path, or that has nothing there if the value is None."""
    name, *inner_path = path
    copy = dict(document)
    if inner_path:
        copy[name] = _with_value(document.get(name, {}), inner_path, value)
    elif value is None:
        copy.pop(name, None)
    else:
        copy[name] = value
    return copy


def _differences(path: KeyPath, old: Any, new: Any) -> Iterator[tuple[KeyPath, Any]]:
    """Yield the path and the new value of each innermost part of `new` that differs from `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in new.items():
            yield from _differences((*path, name), old.get(name), value)
    elif old != new:
        yield path, new


def _editor_for(file: Path) -> _Editor:
    return toml_editing if file.suffix == ".toml" else json_editing


def _read_if_present(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return b""


def _require_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("it does not have the expected shape")
    return value


@contextmanager
def _explaining_failures(file: Path) -> Iterator[None]:
    """Turn any failure to read, parse or write the file into a `NeedsHandEdit` that names it."""
    try:
        yield
    except OSError as error:
        raise NeedsHandEdit(f"{file} cannot be changed: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise NeedsHandEdit(f"{file} cannot be changed: {error}.") from None
