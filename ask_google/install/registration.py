"""Adds our entry to a client's file, or removes it, and changes nothing else."""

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
from ask_google.install.catalog import SERVER_NAME, McpClient, Section, ServerEntry
from ask_google.system.files import replace_file


class NeedsHandEdit(ConfigError):
    def __init__(self, message: str) -> None:
        super().__init__(message, f"The file is as it was. Fix it, or edit the {SERVER_NAME} entry yourself.")


@dataclass(frozen=True)
class Registration:
    environment: dict[str, str]  # what the entry sets for the server
    is_changed: bool


class _Editor(Protocol):
    def load(self, text: str) -> Any: ...
    def put(self, text: str, path: Sequence[str], value: Any) -> str: ...
    def drop(self, text: str, path: Sequence[str]) -> str: ...


def snippet(client: McpClient) -> str:
    return _editor(client.file).put("", (*client.sections[-1], SERVER_NAME), client.entry).rstrip()


def register(client: McpClient) -> Registration:
    with _explaining_failures(client.file):
        places = [_ServersFile(client.file, section, client) for section in client.sections]
        file = next((each for each in places if each.entry is not None), places[-1])
        old = file.entry or {}
        if old.keys() & {"url", "httpUrl", "serverUrl"}:
            raise ValueError(f"its {SERVER_NAME} entry is for a remote server")
        # What the user set in the entry stays, except how the server is started.
        start = {name: value for name, value in client.entry.items() if name in ("type", "command", "args")}
        entry = client.entry | old | start
        if "env" in client.entry:
            entry["env"] = client.entry["env"] | (old.get("env") or {})
        if entry != old:
            file.save(entry)
    environment = entry.get(client.environment_field) or {}
    return Registration({name: str(value) for name, value in environment.items() if value is not None}, entry != old)


def unregister(client: McpClient) -> bool:
    """Whether there was anything to remove."""
    was_registered = False
    for path, section in product(client.files, client.sections):
        with _explaining_failures(path):
            file = _ServersFile(path, section, client)
            if file.entry is not None:
                file.save(None)
                was_registered = True
    return was_registered


class _ServersFile:
    def __init__(self, path: Path, section: Section, client: McpClient) -> None:
        self._path, self._section, self._editor = path, section, _editor(path)
        self._content = _read(path)
        text: str = webencodings.decode(self._content, "utf-8", errors="strict")[0]
        self._newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self._text = text.replace(self._newline, "\n")
        load = self._editor.load if client.allows_comments or not text.strip() else json.loads
        self._document = servers = _as_object(load(self._text))
        for name in section:
            servers = _as_object(servers.get(name, {}))
        _as_object(_as_object(servers.get(SERVER_NAME, {})).get(client.environment_field) or {})
        self.entry: ServerEntry | None = servers.get(SERVER_NAME)

    def save(self, entry: ServerEntry | None) -> None:
        path, text = (*self._section, SERVER_NAME), self._text
        if entry is None:
            text = self._editor.drop(text, path)
        else:
            for place, value in _differences(path, self.entry, entry):
                text = self._editor.put(text, place, value)
        if _with_value(self._document, path, entry) != {path[0]: {}} | self._editor.load(text):
            raise ValueError("its layout is one that cannot be edited safely")
        # A running client writes to its file too; Claude Code does so all the time.
        if _read(self._path) != self._content:
            raise ConfigError(f"Another program changed {self._path} just now.", "Run the command again.")
        replace_file(self._path, [text.replace("\n", self._newline).encode(errors="backslashreplace")])


def _with_value(document: dict[str, Any], path: Sequence[str], value: Any) -> dict[str, Any]:
    """A copy that has the value at the path, or nothing there if it is None."""
    name, *rest = path
    value = _with_value(document.get(name, {}), rest, value) if rest else value
    others = {other: each for other, each in document.items() if other != name}
    return others if value is None else others | {name: value}


def _differences(path: tuple[str, ...], old: Any, new: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The smallest values to set, so that comments inside the entry survive."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in new.items():
            yield from _differences((*path, name), old.get(name), value)
    elif old != new:
        yield path, new


def _editor(path: Path) -> _Editor:
    return toml_editing if path.suffix == ".toml" else json_editing


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("it does not have the expected shape")
    return value


@contextmanager
def _explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise NeedsHandEdit(f"{path} cannot be changed: {cause}.") from None
