"""Adds our entry to a client, or removes it, and changes nothing else."""

import json
import re
import shutil
import subprocess
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import webencodings

from ask_google.errors import ConfigError
from ask_google.install.catalog import SERVER_NAME, Client, Entry, server_command
from ask_google.system.files import replace_file

_COMMAND_TIMEOUT_S = 60


class NeedsHandEdit(ConfigError):
    def __init__(self, message: str) -> None:
        super().__init__(message, f"Nothing was changed. Edit the {SERVER_NAME} entry yourself.")


def new_entry(client: Client) -> Entry:
    command, *arguments = server_command()
    return {"command": command, "args": arguments} | dict(client.extras)


def snippet(client: Client) -> str:
    entry = new_entry(client)
    if client.file.suffix == ".toml":
        fields = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entry.items())
        return "\n".join([f"[{client.section}.{SERVER_NAME}]", *fields])
    return json.dumps({client.section: {SERVER_NAME: entry}}, indent=2, ensure_ascii=False)


def register(client: Client) -> tuple[Entry, bool]:
    """The entry as it now stands, and whether anything changed."""
    program = _program(client)
    document, text = _read(client)
    old, entry = document.get(client.section, {}).get(SERVER_NAME), new_entry(client)
    # What the user added to the entry, such as an env block, stays.
    kept = {name: value for name, value in (old or {}).items() if value not in ({}, [], None)}
    if "env" in entry:
        entry["env"] = entry["env"] | kept.get("env", {})
    merged = (old or {}) | entry
    if merged == old:
        return merged, False
    # A client's own command would refuse an existing entry, or replace it and drop what the user added.
    can_replace = client.file.suffix == ".toml" and set(kept) <= {"command", "args"}
    arguments = client.add_arguments(entry) if client.add_arguments else []
    if program and (not old or can_replace) and _passes_as_text(program, arguments):
        _run(program, arguments)
    else:
        document.setdefault(client.section, {})[SERVER_NAME] = merged
        _write(client, document, text)
    return merged, True


def unregister(client: Client) -> bool:
    """Whether there was anything to remove."""
    program = _program(client) if client.remove_arguments else None
    is_listed = False
    if program:
        # The client knows best where its servers are; its complaint matters only if we can see the entry.
        with suppress(NeedsHandEdit):
            is_listed = SERVER_NAME in _read(client)[0].get(client.section, {})
        return _run(program, client.remove_arguments, must_succeed=is_listed)
    document, text = _read(client)
    if is_listed := SERVER_NAME in document.get(client.section, {}):
        del document[client.section][SERVER_NAME]
        _write(client, document, text)
    return is_listed


def _passes_as_text(program: str, arguments: list[str]) -> bool:
    """Windows runs a batch file through cmd.exe, which would interpret these characters."""
    return not (program.lower().endswith((".cmd", ".bat")) and re.search(r'["%&|<>^()]', "".join(arguments)))


def _program(client: Client) -> str | None:
    return shutil.which(client.program) if client.program else None


def _read(client: Client) -> tuple[dict[str, Any], str]:
    try:
        text = webencodings.decode(client.file.read_bytes(), "utf-8", errors="strict")[0]
        if not text.strip():
            return {}, text
        is_toml = client.file.suffix == ".toml"
        document = tomllib.loads(text) if is_toml else json.loads(text, object_pairs_hook=_without_repeats)
        entry = document.get(client.section, {}).get(SERVER_NAME, {})
        dict(entry.get("env") or {})  # each level must be an object
    except FileNotFoundError:
        return {}, ""
    except (OSError, ValueError, AttributeError, TypeError) as error:
        cause = error if isinstance(error, OSError | ValueError) else "it does not have the expected shape"
        raise NeedsHandEdit(f"{client.file} cannot be parsed: {cause}.") from None
    return document, text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError("a key appears twice, and rewriting the file would drop one")
    return mapping


def _write(client: Client, document: dict[str, Any], old_text: str) -> None:
    if client.file.suffix != ".json":
        why = "has settings of yours that its command would drop" if _program(client) else "needs its command"
        raise NeedsHandEdit(f"The entry in {client.file} {why}, `{client.program}`.")
    indent = re.search(r'^[ \t]+(?=")', old_text, re.MULTILINE)
    text = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    text = text.replace("\n", "\r\n") if "\r\n" in old_text else text
    try:
        replace_file(client.file, [text.encode(errors="backslashreplace")])
    except OSError as error:
        raise NeedsHandEdit(f"{client.file} cannot be written: {error.strerror}.") from error


def _run(program: str, arguments: Sequence[str], *, must_succeed: bool = True) -> bool:
    try:
        result = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_COMMAND_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ConfigError(f"{program} did not finish: {error}", "Check that it runs, then try again.") from error
    if result.returncode and must_succeed:
        raise ConfigError(
            f"{program} failed: {result.stderr or result.stdout}",
            "Fix that, or use --print and add it yourself.",
        )
    return not result.returncode
